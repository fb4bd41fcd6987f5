// The proleptic Gregorian calendar, and the ranges of PostgreSQL's date and time types.
#pragma once

#include <cstdint>
#include <limits>

#include "kernel/datum.h"

namespace domino::kernel::time {

inline constexpr int64_t kSecond = 1'000'000;
inline constexpr int64_t kMinute = 60 * kSecond;
inline constexpr int64_t kHour = 60 * kMinute;
inline constexpr int64_t kDay = 24 * kHour;
/// Wherever an interval's months must be weighed against its days.
inline constexpr int kDaysInMonth = 30;

/// 2000-01-01 as a Julian day, and in seconds from 1970.
inline constexpr int64_t kJulianEpoch = 2'451'545;
inline constexpr int64_t kUnixEpochSeconds = 946'684'800;

/// Both types begin on 4714-11-24 BC. The ends are exclusive: the years 5874898 and 294277.
inline constexpr int64_t kFirstDate = -kJulianEpoch;
inline constexpr int64_t kEndDate = 2'145'031'949;
inline constexpr int64_t kFirstTimestamp = kFirstDate * kDay;
inline constexpr int64_t kEndTimestampDate = 106'751'983;
inline constexpr int64_t kEndTimestamp = kEndTimestampDate * kDay;

template <typename Integer>
inline constexpr Integer kInfinity = std::numeric_limits<Integer>::max();
template <typename Integer>
inline constexpr Integer kMinusInfinity = std::numeric_limits<Integer>::min();

/// Of a date or a timestamp: 1 for infinity, -1 for -infinity, and otherwise 0.
template <typename Integer>
constexpr int infinitySign(Integer value) {
  return (value == kInfinity<Integer>)-(value == kMinusInfinity<Integer>);
}

template <typename Integer>
constexpr Integer infinity(int sign) {
  return sign > 0 ? kInfinity<Integer> : kMinusInfinity<Integer>;
}

inline constexpr int kFirstVersionWithInfiniteIntervals = 170000;

/// Earlier servers take these two patterns for ordinary intervals.
constexpr int infinitySign(Interval value) {
  const int sign = infinitySign(value.months);
  return sign == infinitySign(value.days) && sign == infinitySign(value.micros) ? sign : 0;
}

constexpr Interval infiniteInterval(int sign) {
  return {infinity<int64_t>(sign), infinity<int32_t>(sign), infinity<int32_t>(sign)};
}

/// The length by which intervals are compared, in microseconds.
constexpr __int128 span(Interval value) {
  return static_cast<__int128>(int64_t{value.months} * kDaysInMonth + value.days) * kDay + value.micros;
}

constexpr bool isValidDate(int64_t date) {
  return date >= kFirstDate && date < kEndDate;
}

constexpr bool isValidTimestamp(__int128 timestamp) {
  return timestamp >= kFirstTimestamp && timestamp < kEndTimestamp;
}

/// The divisor is positive.
constexpr int64_t floorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}

constexpr int64_t floorModulo(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

/// The year 0 is 1 BC.
struct CivilDate {
  int64_t year;
  int month;
  int day;
};

constexpr int daysInMonth(int64_t year, int month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

// The two conversions count years from March, so that a leap day is the last of its year, and 2000-03-01
// begins a cycle of 400 years.
inline constexpr int64_t kDaysInCycle = 146'097;
inline constexpr int64_t kFirstOfMarch = 60;

constexpr int64_t fromCivil(CivilDate date) {
  const int64_t years = date.year - 2000 - (date.month <= 2);
  const int64_t yearOfCycle = floorModulo(years, 400);
  const int dayOfYear = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return floorDivide(years, 400) * kDaysInCycle + yearOfCycle * 365 + yearOfCycle / 4 - yearOfCycle / 100 +
         dayOfYear + kFirstOfMarch;
}

constexpr CivilDate toCivil(int64_t date) {
  const int64_t days = date - kFirstOfMarch;
  const auto dayOfCycle = static_cast<int>(floorModulo(days, kDaysInCycle));
  const int yearOfCycle = (dayOfCycle - dayOfCycle / 1460 + dayOfCycle / 36524 - dayOfCycle / 146096) / 365;
  const int dayOfYear = dayOfCycle - (yearOfCycle * 365 + yearOfCycle / 4 - yearOfCycle / 100);
  const int fromMarch = (5 * dayOfYear + 2) / 153;
  const int month = (fromMarch + 2) % 12 + 1;
  return {2000 + floorDivide(days, kDaysInCycle) * 400 + yearOfCycle + (month <= 2), month,
          dayOfYear - (153 * fromMarch + 2) / 5 + 1};
}

/// From 0 for Monday to 6 for Sunday.
constexpr int daysSinceMonday(int64_t date) {
  return static_cast<int>(floorModulo(date + 5, 7));
}

}  // namespace domino::kernel::time
