#include "kernel/time/format.h"

#include <cstdlib>

#include "kernel/time/calendar.h"

namespace domino::kernel::time {

namespace {

void appendPadded(std::string& text, uint64_t value, size_t width) {
  const std::string digits = std::to_string(value);
  if (digits.size() < width) text.append(width - digits.size(), '0');
  text += digits;
}

bool appendIfInfinite(std::string& text, int sign) {
  if (sign != 0) text += sign > 0 ? "infinity" : "-infinity";
  return sign != 0;
}

void appendCivil(std::string& text, CivilDate date) {
  appendPadded(text, date.year > 0 ? date.year : 1 - date.year, 4);
  text += '-';
  appendPadded(text, date.month, 2);
  text += '-';
  appendPadded(text, date.day, 2);
}

void appendClock(std::string& text, uint64_t micros) {
  appendPadded(text, micros / kHour, 2);
  text += ':';
  appendPadded(text, micros % kHour / kMinute, 2);
  text += ':';
  appendPadded(text, micros % kMinute / kSecond, 2);
  if (micros % kSecond == 0) return;
  text += '.';
  appendPadded(text, micros % kSecond, 6);
  while (text.back() == '0') text.pop_back();
}

void appendOffset(std::string& text, int32_t offset) {
  const int seconds = std::abs(offset);
  text += offset < 0 ? '-' : '+';
  appendPadded(text, seconds / 3600, 2);
  if (seconds % 3600 == 0) return;
  text += ':';
  appendPadded(text, seconds / 60 % 60, 2);
  if (seconds % 60 == 0) return;
  text += ':';
  appendPadded(text, seconds % 60, 2);
}

void appendMoment(std::string& text, int64_t timestamp, std::optional<int32_t> offset) {
  if (appendIfInfinite(text, infinitySign(timestamp))) return;
  const int64_t local = timestamp + offset.value_or(0) * kSecond;
  const CivilDate date = toCivil(floorDivide(local, kDay));
  appendCivil(text, date);
  text += ' ';
  appendClock(text, floorModulo(local, kDay));
  if (offset) appendOffset(text, *offset);
  if (date.year <= 0) text += " BC";
}

}  // namespace

void appendDate(std::string& text, int32_t date) {
  if (appendIfInfinite(text, infinitySign(date))) return;
  const CivilDate civil = toCivil(date);
  appendCivil(text, civil);
  if (civil.year <= 0) text += " BC";
}

void appendTime(std::string& text, int64_t time) {
  appendClock(text, time);
}

void appendTimestamp(std::string& text, int64_t timestamp) {
  appendMoment(text, timestamp, std::nullopt);
}

void appendTimestamptz(std::string& text, int64_t timestamp, int32_t offset) {
  appendMoment(text, timestamp, offset);
}

void appendInterval(std::string& text, Interval interval, bool hasInfinities) {
  if (hasInfinities && appendIfInfinite(text, infinitySign(interval))) return;
  const size_t start = text.size();
  bool afterNegative = false;
  const auto beginField = [&](bool negative) {
    if (text.size() > start) text += ' ';
    if (negative || afterNegative) text += negative ? '-' : '+';
    afterNegative = negative;
  };
  const auto appendField = [&](int64_t count, std::string_view unit) {
    if (count == 0) return;
    beginField(count < 0);
    text.append(std::to_string(std::abs(count))).append(unit).append(count == 1 ? "" : "s");
  };
  appendField(interval.months / 12, " year");
  appendField(interval.months % 12, " mon");
  appendField(interval.days, " day");
  if (interval.micros == 0 && text.size() > start) return;
  beginField(interval.micros < 0);
  const auto micros = static_cast<uint64_t>(interval.micros);
  appendClock(text, interval.micros < 0 ? -micros : micros);
}

}  // namespace domino::kernel::time
