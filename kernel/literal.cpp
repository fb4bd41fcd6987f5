// Reads the literals whose meaning is the same on every server and under every setting.
#include <charconv>
#include <cstring>

#include "kernel/container/array.h"
#include "kernel/number/input.h"
#include "kernel/number/numeric.h"
#include "kernel/time/format.h"
#include "kernel/wire.h"

namespace domino::kernel {

namespace {

using Wire = std::optional<std::string>;

template <typename T>
Wire toWire(const Type& type, const std::optional<T>& value) {
  if (!value) return std::nullopt;
  Datum datum{};
  std::memcpy(&datum, &*value, sizeof(T));
  std::string wire;
  appendWire(wire, type.rep(), datum);
  return wire;
}

template <typename T>
Wire parseNumber(const Type& type, std::string_view text) {
  Context context;
  T value{};
  if (input::read(context, input::Syntax::Portable, text, value) != Status::Ok) return std::nullopt;
  if constexpr (std::is_same_v<T, Numeric>) {
    if (numeric::applyTypmod(context, value, type.typmod, value) != Status::Ok) return std::nullopt;
  }
  return toWire<T>(type, value);
}

Wire parseHex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = digits.data(); pair != digits.data() + digits.size(); pair += 2) {
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

Wire parseBytea(std::string_view text) {
  if (text.starts_with("\\x")) return parseHex(text.substr(2));
  return text.find('\\') == std::string_view::npos ? Wire(text) : std::nullopt;
}

Wire parseUuid(std::string_view text) {
  constexpr std::string_view kPattern = "........-....-....-....-............";
  if (text.size() != kPattern.size()) return std::nullopt;
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    if (kPattern[i] != '-') {
      digits.push_back(text[i]);
    } else if (text[i] != '-') {
      return std::nullopt;
    }
  }
  return parseHex(digits);
}

/// One dimension, without quotes or escapes.
Wire parseArray(const Type& element, std::string_view text) {
  if (!text.starts_with('{') || !text.ends_with('}')) return std::nullopt;
  text = input::trimSpaces(text.substr(1, text.size() - 2));
  if (text.find_first_of("{}\"\\") != std::string_view::npos) return std::nullopt;
  std::string array;
  ArrayWriter writer(array, element.oid);
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    const std::string_view item = input::trimSpaces(text.substr(start, end - start));
    start = end + 1;
    if (input::equalsIgnoringCase(item, "null")) {
      writer.appendNull();
      continue;
    }
    const Wire wire = item.empty() ? std::nullopt : parseLiteral(element, item);
    if (!wire) return std::nullopt;
    writer.append(Rep::Bytes, {.bytes = Bytes::of(*wire)});
  }
  return array;
}

}  // namespace

std::optional<std::string> parseLiteral(const Type& type, std::string_view text) {
  // Only the server knows a domain's constraints.
  if (type.textual || type.oid != type.base) return std::nullopt;
  if (type.base == oid::Numeric) return parseNumber<Numeric>(type, text);
  if (type.typmod >= 0) return std::nullopt;
  if (type.family == Family::Enum || type.family == Family::Citext) return Wire(text);
  if (type.family == Family::Array && type.element) return parseArray(*type.element, text);
  switch (type.base) {
    case oid::Bool:
      return parseNumber<bool>(type, text);
    case oid::Int2:
      return parseNumber<int16_t>(type, text);
    case oid::Int4:
      return parseNumber<int32_t>(type, text);
    case oid::Int8:
      return parseNumber<int64_t>(type, text);
    case oid::Float4:
      return parseNumber<float>(type, text);
    case oid::Float8:
      return parseNumber<double>(type, text);
    case oid::Date:
      return toWire(type, time::parseDate(text));
    case oid::Time:
      return toWire(type, time::parseTime(text));
    case oid::Timestamp:
      return toWire(type, time::parseTimestamp(text));
    case oid::Timestamptz:
      return toWire(type, time::parseTimestamptz(text));
    case oid::Interval:
      return toWire(type, time::parseInterval(text));
    case oid::Text:
    case oid::Varchar:
    case oid::Bpchar:
    case oid::Unknown:
      return Wire(text);
    case oid::Name:
      return text.size() <= kLongestName ? Wire(text) : std::nullopt;
    case oid::Bytea:
      return parseBytea(text);
    case oid::Uuid:
      return parseUuid(text);
    default:
      return std::nullopt;
  }
}

}  // namespace domino::kernel
