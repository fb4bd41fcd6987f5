#include "kernel/time/timestamp.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernel/number/integers.h"

namespace domino::kernel::time {

namespace {

Status timestampOutOfRange(Context& context) {
  return context.fail("22008", "timestamp out of range");
}

Status shiftDate(Context& context, int32_t date, int64_t days, int32_t& result) {
  result = date;
  if (infinitySign(date) != 0) return Status::Ok;
  if (!isValidDate(date + days)) return context.fail("22008", "date out of range");
  result = static_cast<int32_t>(date + days);
  return Status::Ok;
}

int64_t addMonths(int64_t date, int32_t months) {
  const CivilDate from = toCivil(date);
  const int64_t total = from.year * 12 + from.month - 1 + months;
  const int64_t year = floorDivide(total, 12);
  const int month = static_cast<int>(floorModulo(total, 12)) + 1;
  return fromCivil({year, month, std::min(from.day, daysInMonth(year, month))});
}

/// Changes the local date and keeps the local time. False if the result is out of range.
bool moveDate(const Zone& zone, int64_t& moment, auto newDate) {
  if (moment < kFirstTimestamp) return false;
  const int64_t local = zone.toLocal(moment);
  const int64_t date = newDate(floorDivide(local, kDay));
  if (date < kFirstDate - 1 || date > kEndTimestampDate) return false;
  moment = zone.fromLocal(date * kDay + floorModulo(local, kDay));
  return isValidTimestamp(moment);
}

/// The local date and time of day, even where their sum would overflow.
std::pair<CivilDate, int64_t> splitLocal(const Zone& zone, int64_t moment) {
  const int64_t time = floorModulo(moment, kDay) + zone.offsetAt(moment);
  return {toCivil(floorDivide(moment, kDay) + floorDivide(time, kDay)), floorModulo(time, kDay)};
}

}  // namespace

Status checkTimestamp(Context& context, __int128 moment, int64_t& result) {
  result = static_cast<int64_t>(moment);
  return isValidTimestamp(moment) ? Status::Ok : timestampOutOfRange(context);
}

Status checkHasFields(Context& context, int64_t moment) {
  return moment >= kFirstTimestamp || infinitySign(moment) != 0 ? Status::Ok : timestampOutOfRange(context);
}

Status addDays(Context& context, int32_t date, int32_t days, int32_t& result) {
  return shiftDate(context, date, days, result);
}

Status subtractDays(Context& context, int32_t date, int32_t days, int32_t& result) {
  return shiftDate(context, date, -int64_t{days}, result);
}

Status subtractDates(Context& context, int32_t a, int32_t b, int32_t& result) {
  if (infinitySign(a) != 0 || infinitySign(b) != 0)
    return context.fail("22008", "cannot subtract infinite dates");
  result = static_cast<int32_t>(int64_t{a} - b);
  return Status::Ok;
}

Status makeDate(Context& context, int32_t year, int32_t month, int32_t day, int32_t& result) {
  const bool validYear = year != 0 && year != kMinusInfinity<int32_t>;
  const CivilDate date{validYear && year < 0 ? year + 1 : year, month, day};
  const auto fail = [&](std::string_view what) {
    return context.fail("22008", fmt::format("{} out of range: {}-{:02}-{:02}", what, date.year, month, day));
  };
  if (!validYear || month < 1 || month > 12 || day < 1 || day > daysInMonth(date.year, month)) {
    return fail("date field value");
  }
  if (!isValidDate(fromCivil(date))) return fail("date");
  result = static_cast<int32_t>(fromCivil(date));
  return Status::Ok;
}

Status addTimeToDate(Context& context, const Clock& clock, int32_t date, int64_t time, int64_t& result) {
  const Status status = dateToTimestamp(context, clock, date, result);
  if (status != Status::Ok || infinitySign(date) != 0) return status;
  return checkTimestamp(context, result + time, result);
}

Status addInterval(Context& context, const Clock& clock, int64_t moment, Interval step, int64_t& result) {
  if (infinitySign(moment) != 0 || clock.infinitySign(step) != 0) {
    const int sign = infinitySign(moment) + clock.infinitySign(step);
    result = infinity<int64_t>(sign);
    return sign != 0 ? Status::Ok : timestampOutOfRange(context);
  }
  const auto byMonths = [&](int64_t date) { return addMonths(date, step.months); };
  const auto byDays = [&](int64_t date) { return date + step.days; };
  if (step.months != 0 && !moveDate(clock.zone, moment, byMonths)) return timestampOutOfRange(context);
  if (step.days != 0 && !moveDate(clock.zone, moment, byDays)) return timestampOutOfRange(context);
  return checkTimestamp(context, static_cast<__int128>(moment) + step.micros, result);
}

Status subtractInterval(Context& context, const Clock& clock, int64_t moment, Interval step,
                        int64_t& result) {
  // Before 17 the negation is not checked, and wraps around.
  Interval negated{static_cast<int64_t>(-static_cast<uint64_t>(step.micros)),
                   static_cast<int32_t>(-int64_t{step.days}), static_cast<int32_t>(-int64_t{step.months})};
  if (clock.hasInfiniteIntervals() && negateInterval(context, clock, step, negated) != Status::Ok) {
    return Status::Error;
  }
  return addInterval(context, clock, moment, negated, result);
}

Status subtractTimestamps(Context& context, const Clock& clock, int64_t a, int64_t b, Interval& result) {
  if (infinitySign(a) != 0 || infinitySign(b) != 0) {
    if (!clock.hasInfiniteIntervals()) return context.fail("22008", "cannot subtract infinite timestamps");
    return addInfinities(context, infinitySign(a), -infinitySign(b), result);
  }
  // Before 16 the difference is not checked, and wraps around.
  int64_t micros = 0;
  if (__builtin_sub_overflow(a, b, &micros) && clock.serverVersion >= 160000)
    return intervalOutOfRange(context);
  result = {micros % kDay, static_cast<int32_t>(micros / kDay), 0};
  return Status::Ok;
}

Status age(Context& context, const Clock& clock, int64_t a, int64_t b, Interval& result) {
  if (clock.hasInfiniteIntervals() && (infinitySign(a) != 0 || infinitySign(b) != 0)) {
    return addInfinities(context, infinitySign(a), -infinitySign(b), result);
  }
  // Earlier servers take infinity for the last moment that 64 bits hold.
  if (std::min(a, b) < kFirstTimestamp) return timestampOutOfRange(context);
  const auto [from, fromClock] = splitLocal(clock.zone, std::min(a, b));
  const auto [to, toClock] = splitLocal(clock.zone, std::max(a, b));
  const int64_t micros = toClock - fromClock;
  int days = to.day - from.day - (micros < 0);
  auto months = static_cast<int32_t>((to.year - from.year) * 12 + to.month - from.month);
  for (; days < 0; --months) days += daysInMonth(from.year, from.month);
  const int sign = a < b ? -1 : 1;
  result = {sign * floorModulo(micros, kDay), sign * days, sign * months};
  return Status::Ok;
}

Status bin(Context& context, Interval stride, int64_t moment, int64_t origin, int64_t& result) {
  result = moment;
  if (infinitySign(moment) != 0) return Status::Ok;
  if (infinitySign(origin) != 0) return context.fail("22008", "origin out of range");
  int64_t distance = 0;
  if (__builtin_sub_overflow(moment, origin, &distance)) return intervalOutOfRange(context);
  const int64_t excess = floorModulo(distance, static_cast<int64_t>(span(stride)));
  return checkTimestamp(context, static_cast<__int128>(moment) - excess, result);
}

Status dateToTimestamp(Context& context, const Clock& clock, int32_t date, int64_t& result) {
  if (const int sign = infinitySign(date)) {
    result = infinity<int64_t>(sign);
    return Status::Ok;
  }
  result = date < kEndTimestampDate ? clock.zone.fromLocal(date * kDay) : kEndTimestamp;
  // A zone can push the first timestamp back to a day before the first date, which the server lets pass here.
  if (!clock.hasZone && date < 0) return Status::Ok;
  return isValidTimestamp(result) ? Status::Ok : context.fail("22008", "date out of range for timestamp");
}

Status timestampToDate(Context& context, const Clock& clock, int64_t moment, int32_t& result) {
  const int sign = infinitySign(moment);
  result = sign != 0 ? infinity<int32_t>(sign)
                     : static_cast<int32_t>(floorDivide(clock.zone.toLocal(moment), kDay));
  return checkHasFields(context, moment);
}

Status timestampToTime(Context& context, const Clock& clock, int64_t moment, int64_t& result) {
  if (infinitySign(moment) != 0) return Status::Null;
  result = floorModulo(clock.zone.toLocal(moment), kDay);
  return checkHasFields(context, moment);
}

Status toLocal(Context& context, const Clock& clock, int64_t moment, int64_t& result) {
  result = moment;
  return infinitySign(moment) != 0 ? Status::Ok : checkTimestamp(context, clock.zone.toLocal(moment), result);
}

Status fromLocal(Context& context, const Clock& clock, int64_t local, int64_t& result) {
  result = local;
  if (checkHasFields(context, local) != Status::Ok) return Status::Error;
  return infinitySign(local) != 0 ? Status::Ok : checkTimestamp(context, clock.zone.fromLocal(local), result);
}

Status fromUnixSeconds(Context& context, double seconds, int64_t& result) {
  if (std::isnan(seconds)) return context.fail("22008", "timestamp cannot be NaN");
  if (std::isinf(seconds)) {
    result = infinity<int64_t>(seconds > 0 ? 1 : -1);
    return Status::Ok;
  }
  constexpr int64_t kFirst = kFirstTimestamp / kSecond + kUnixEpochSeconds;
  constexpr int64_t kEnd = kEndTimestamp / kSecond + kUnixEpochSeconds;
  if (seconds >= kFirst && seconds < kEnd) {
    result = static_cast<int64_t>(std::rint((seconds - kUnixEpochSeconds) * kSecond));
    if (isValidTimestamp(result)) return Status::Ok;
  }
  return context.fail("22008", fmt::format("timestamp out of range: \"{:g}\"", seconds));
}

int64_t roundToPrecision(int64_t micros, int32_t precision) {
  if (infinitySign(micros) != 0) return micros;
  constexpr int64_t kSteps[] = {1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
  const int64_t step = kSteps[precision];
  return (micros + (micros < 0 ? -step : step) / 2) / step * step;
}

int32_t compareDateToMoment(const Clock& clock, int32_t date, int64_t moment) {
  if (const int sign = infinitySign(date)) return integers::compare(sign, infinitySign(moment));
  if (date >= kEndTimestampDate) return infinitySign(moment) > 0 ? -1 : 1;
  return compareLocalToMoment(clock, date * kDay, moment);
}

int32_t compareLocalToMoment(const Clock& clock, int64_t local, int64_t moment) {
  return integers::compare(infinitySign(local) != 0 ? local : clock.zone.fromLocal(local), moment);
}

}  // namespace domino::kernel::time
