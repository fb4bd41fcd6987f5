#include "kernel/text/printer.h"

#include "kernel/container/json.h"
#include "kernel/number/float_text.h"
#include "kernel/number/numeric.h"
#include "kernel/time/calendar.h"
#include "kernel/time/format.h"

namespace domino::kernel::text {

namespace {

bool isPrintable(const Type& type, const Settings& settings) {
  const bool isoDates = settings.valueOr("DateStyle", "ISO").starts_with("ISO");
  switch (type.base) {
    case oid::Float4:
    case oid::Float8: {
      const std::string_view digits = settings.valueOr("extra_float_digits", "1");
      return digits != "0" && !digits.starts_with('-');
    }
    case oid::Date:
    case oid::Timestamp:
      return isoDates;
    case oid::Timestamptz:
      return isoDates && time::Zone::ofSession(settings);
    case oid::Interval:
      return settings.valueOr("IntervalStyle", "postgres") == "postgres";
    case oid::Uuid:
    case oid::Jsonb:
      return true;
    default:
      return type.family == Family::Scalar || type.family == Family::Text || type.family == Family::Bpchar ||
             type.family == Family::Citext || type.family == Family::Enum;
  }
}

void appendUuid(std::string& text, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += {kDigits[bytes[i] >> 4 & 15], kDigits[bytes[i] & 15]};
  }
}

}  // namespace

std::optional<Printer> Printer::of(const Type& type, const Settings& settings) {
  if (!isPrintable(type, settings)) return std::nullopt;
  Printer printer;
  printer.type_ = type.base;
  if (type.base == oid::Timestamptz) printer.zone_ = *time::Zone::ofSession(settings);
  printer.hasInfiniteIntervals_ = settings.serverVersion >= time::kFirstVersionWithInfiniteIntervals;
  return printer;
}

void Printer::append(std::string& text, Datum value) const {
  switch (type_) {
    case oid::Bool:
      return text.push_back(value.boolean ? 't' : 'f');
    case oid::Int2:
      return numeric::print(text, numeric::fromInteger(value.int16));
    case oid::Int4:
      return numeric::print(text, numeric::fromInteger(value.int32));
    case oid::Int8:
      return numeric::print(text, numeric::fromInteger(value.int64));
    case oid::Numeric:
      return numeric::print(text, value.numeric);
    case oid::Float4:
      return floats::print(text, value.float32);
    case oid::Float8:
      return floats::print(text, value.float64);
    case oid::Date:
      return time::appendDate(text, value.int32);
    case oid::Time:
      return time::appendTime(text, value.int64);
    case oid::Timestamp:
      return time::appendTimestamp(text, value.int64);
    case oid::Timestamptz:
      return time::appendTimestamptz(text, value.int64,
                                     static_cast<int32_t>(zone_.offsetAt(value.int64) / time::kSecond));
    case oid::Interval:
      return time::appendInterval(text, value.interval, hasInfiniteIntervals_);
    case oid::Uuid:
      return appendUuid(text, value.bytes.view());
    default:
      text += type_ == oid::Jsonb ? Json::of(value.bytes).printed() : value.bytes.view();
  }
}

}  // namespace domino::kernel::text
