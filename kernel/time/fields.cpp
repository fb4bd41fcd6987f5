#include "kernel/time/fields.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernel/number/numeric.h"
#include "kernel/text/utf8.h"
#include "kernel/time/timestamp.h"

namespace domino::kernel::time {

namespace {

/// In the order of Unit.
constexpr std::string_view kUnitNames[] = {
    "microsecond", "millisecond", "second",  "minute",     "hour",  "day",     "week", "month",  "quarter",
    "year",        "decade",      "century", "millennium", "epoch", "isoyear", "dow",  "isodow", "doy"};
/// Of the units up to Hour.
constexpr int64_t kClockLengths[] = {1, 1000, kSecond, kMinute, kHour};
constexpr int64_t kSecondsInDay = kDay / kSecond;
constexpr int64_t kUnixEpoch = kUnixEpochSeconds * kSecond;

/// Centuries and millennia begin with a year that ends in 1.
int64_t firstYearOfPeriod(int64_t year, int64_t length) {
  return floorDivide(year - 1, length) * length + 1;
}

/// Years, centuries and millennia have no number 0.
int64_t skipZero(int64_t ordinal) {
  return ordinal > 0 ? ordinal : ordinal - 1;
}

int64_t truncateDate(Unit unit, int64_t date) {
  if (unit == Unit::Day) return date;
  if (unit == Unit::Week) return date - daysSinceMonday(date);
  const CivilDate civil = toCivil(date);
  switch (unit) {
    case Unit::Month:
      return date - civil.day + 1;
    case Unit::Quarter:
      return fromCivil({civil.year, (civil.month - 1) / 3 * 3 + 1, 1});
    case Unit::Year:
      return fromCivil({civil.year, 1, 1});
    case Unit::Decade:
      return fromCivil({floorDivide(civil.year, 10) * 10, 1, 1});
    default:
      return fromCivil({firstYearOfPeriod(civil.year, unit == Unit::Century ? 100 : 1000), 1, 1});
  }
}

int64_t dayOfYear(int64_t date) {
  return date - truncateDate(Unit::Year, date) + 1;
}

int64_t fieldOfDate(Unit unit, int64_t date) {
  const CivilDate civil = toCivil(date);
  // An ISO week belongs to the year of its Thursday.
  const int64_t thursday = date - daysSinceMonday(date) + 3;
  switch (unit) {
    case Unit::Day:
      return civil.day;
    case Unit::Week:
      return (dayOfYear(thursday) + 6) / 7;
    case Unit::Month:
      return civil.month;
    case Unit::Quarter:
      return (civil.month + 2) / 3;
    case Unit::Year:
      return skipZero(civil.year);
    case Unit::Decade:
      return floorDivide(civil.year, 10);
    case Unit::Century:
      return skipZero(floorDivide(civil.year + 99, 100));
    case Unit::Millennium:
      return skipZero(floorDivide(civil.year + 999, 1000));
    case Unit::IsoYear:
      return skipZero(toCivil(thursday).year);
    case Unit::DayOfWeek:
      return (daysSinceMonday(date) + 1) % 7;
    case Unit::IsoDayOfWeek:
      return daysSinceMonday(date) + 1;
    case Unit::DayOfYear:
      return dayOfYear(date);
    default:
      return date * kSecondsInDay + kUnixEpochSeconds;
  }
}

/// The units below a minute all come in microseconds.
int64_t fieldOfClock(Unit unit, int64_t micros) {
  return unit == Unit::Hour     ? micros / kHour
         : unit == Unit::Minute ? micros % kHour / kMinute
                                : micros % kMinute;
}

int64_t fieldOfTimestamp(const UnitClock& clock, int64_t moment) {
  const int64_t local = clock.zone.toLocal(moment);
  return clock.unit <= Unit::Hour ? fieldOfClock(clock.unit, floorModulo(local, kDay))
                                  : fieldOfDate(clock.unit, floorDivide(local, kDay));
}

int64_t fieldOfInterval(Unit unit, Interval value) {
  switch (unit) {
    case Unit::Day:
      return value.days;
    case Unit::Month:
      return value.months % 12;
    case Unit::Year:
      return value.months / 12;
    case Unit::Decade:
      return value.months / 120;
    case Unit::Century:
      return value.months / 1200;
    case Unit::Millennium:
      return value.months / 12000;
    default:
      return fieldOfClock(unit, value.micros);
  }
}

Numeric toNumeric(Unit unit, int64_t field) {
  return {{field}, unit == Unit::Second ? 6 : unit == Unit::Millisecond ? 3 : 0, 0};
}

/// Whole seconds and their fraction are converted apart, as the server does.
double toDouble(Unit unit, int64_t field) {
  const int64_t seconds = field / kSecond;
  const auto fraction = static_cast<double>(field % kSecond);
  if (unit == Unit::Second) return static_cast<double>(seconds) + fraction / 1e6;
  if (unit == Unit::Millisecond) return static_cast<double>(seconds) * 1e3 + fraction / 1e3;
  return static_cast<double>(field);
}

bool growsWithTime(Unit unit) {
  return unit >= Unit::Year && unit <= Unit::IsoYear;
}

bool growsWithInterval(Unit unit) {
  return growsWithTime(unit) || unit == Unit::Hour || unit == Unit::Day;
}

Status atInfinity(bool grows, int sign, Numeric& result) {
  result = numeric::special(sign > 0 ? numeric::Kind::Infinity : numeric::Kind::NegativeInfinity);
  return grows ? Status::Ok : Status::Null;
}

Status atInfinity(bool grows, int sign, double& result) {
  result = sign * HUGE_VAL;
  return grows ? Status::Ok : Status::Null;
}

/// The seconds in an interval's years, other months, and days. A year has 365.25 days.
struct CalendarSeconds {
  explicit CalendarSeconds(Interval value)
      : years(value.months / 12 * (1461 * kSecondsInDay / 4)),
        months(value.months % 12 * (kDaysInMonth * kSecondsInDay)),
        days(value.days * kSecondsInDay) {}

  int64_t years;
  int64_t months;
  int64_t days;
};

}  // namespace

std::optional<Unit> parseUnit(std::string_view name) {
  std::string lower(name);
  std::transform(lower.begin(), lower.end(), lower.begin(), text::asciiLower);
  for (size_t index = 0; index < std::size(kUnitNames); ++index) {
    const auto unit = static_cast<Unit>(index);
    const bool hasPlural = unit <= Unit::Decade && unit != Unit::Quarter;
    if (lower == kUnitNames[index] || (hasPlural && lower == std::string(kUnitNames[index]) + 's'))
      return unit;
  }
  return std::nullopt;
}

bool canExtract(Unit unit, Oid type) {
  if (type == oid::Date) return unit >= Unit::Day;
  if (type == oid::Time) return unit <= Unit::Hour || unit == Unit::Epoch;
  // Servers differ on an interval's weeks and quarters.
  if (type == oid::Interval) return unit <= Unit::Epoch && unit != Unit::Week && unit != Unit::Quarter;
  return true;
}

Status truncate(Context& context, const UnitClock& clock, int64_t moment, int64_t& result) {
  result = moment;
  if (infinitySign(moment) != 0) return Status::Ok;
  const int64_t local = clock.zone.toLocal(moment);
  // Within a day the moment keeps its offset, so the two passes of a repeated hour stay apart.
  const int64_t start = clock.unit <= Unit::Hour
                            ? moment - floorModulo(local, kClockLengths[static_cast<int>(clock.unit)])
                            : clock.zone.fromLocal(truncateDate(clock.unit, floorDivide(local, kDay)) * kDay);
  return checkTimestamp(context, start, result);
}

Status extractFromDate(const UnitClock& clock, int32_t date, Numeric& result) {
  if (const int sign = infinitySign(date)) return atInfinity(growsWithTime(clock.unit), sign, result);
  result = numeric::fromInteger(fieldOfDate(clock.unit, date));
  return Status::Ok;
}

Status extractFromTimestamp(Context& context, const UnitClock& clock, int64_t moment, Numeric& result) {
  if (const int sign = infinitySign(moment)) return atInfinity(growsWithTime(clock.unit), sign, result);
  if (clock.unit != Unit::Epoch) {
    result = toNumeric(clock.unit, fieldOfTimestamp(clock, moment));
    return checkHasFields(context, moment);
  }
  __int128 micros = static_cast<__int128>(moment) + kUnixEpoch;
  // Past 64 bits, the server divides numerics, which keeps four decimals.
  if (micros >= kInfinity<int64_t>) micros = (micros + 50) / 100 * 100;
  result = numeric::fromScaled(context.arena, micros, 6);
  return Status::Ok;
}

Status extractFromInterval(Context& context, const UnitClock& clock, Interval value, Numeric& result) {
  if (const int sign = clock.infinitySign(value))
    return atInfinity(growsWithInterval(clock.unit), sign, result);
  if (clock.unit != Unit::Epoch) {
    result = toNumeric(clock.unit, fieldOfInterval(clock.unit, value));
    return Status::Ok;
  }
  const CalendarSeconds seconds(value);
  const __int128 whole = seconds.years + seconds.months + seconds.days;
  result = numeric::fromScaled(context.arena, whole * kSecond + value.micros, 6);
  return Status::Ok;
}

Numeric extractFromTime(const UnitClock& clock, int64_t time) {
  if (clock.unit == Unit::Epoch) return toNumeric(Unit::Second, time);
  return toNumeric(clock.unit, fieldOfClock(clock.unit, time));
}

Status partOfTimestamp(Context& context, const UnitClock& clock, int64_t moment, double& result) {
  if (const int sign = infinitySign(moment)) return atInfinity(growsWithTime(clock.unit), sign, result);
  if (clock.unit != Unit::Epoch) {
    result = toDouble(clock.unit, fieldOfTimestamp(clock, moment));
    return checkHasFields(context, moment);
  }
  if (moment < kInfinity<int64_t> - kUnixEpoch) {
    result = static_cast<double>(moment + kUnixEpoch) / 1e6;
  } else {
    result = (static_cast<double>(moment) + kUnixEpoch) / 1e6;
  }
  return Status::Ok;
}

Status partOfInterval(const UnitClock& clock, Interval value, double& result) {
  if (const int sign = clock.infinitySign(value))
    return atInfinity(growsWithInterval(clock.unit), sign, result);
  if (clock.unit != Unit::Epoch) {
    result = toDouble(clock.unit, fieldOfInterval(clock.unit, value));
    return Status::Ok;
  }
  const CalendarSeconds seconds(value);
  result = static_cast<double>(value.micros) / 1e6;
  for (const int64_t part : {seconds.years, seconds.months, seconds.days})
    result += static_cast<double>(part);
  return Status::Ok;
}

double partOfTime(const UnitClock& clock, int64_t time) {
  if (clock.unit == Unit::Epoch) return static_cast<double>(time) / 1e6;
  return toDouble(clock.unit, fieldOfClock(clock.unit, time));
}

}  // namespace domino::kernel::time
