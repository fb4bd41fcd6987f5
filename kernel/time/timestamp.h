// Arithmetic, casts and comparisons of dates and timestamps.
//
// One function serves timestamp and timestamptz: it works in the Clock's zone, which for timestamp is UTC.
#pragma once

#include <cstdint>

#include "kernel/time/interval.h"

namespace domino::kernel::time {

/// Fails unless the moment is in the range of timestamps.
Status checkTimestamp(Context& context, __int128 moment, int64_t& result);
/// Fails for a moment on the day before the first, which the server makes of a date and cannot take apart.
Status checkHasFields(Context& context, int64_t moment);

Status addDays(Context& context, int32_t date, int32_t days, int32_t& result);
Status subtractDays(Context& context, int32_t date, int32_t days, int32_t& result);
Status subtractDates(Context& context, int32_t a, int32_t b, int32_t& result);
Status makeDate(Context& context, int32_t year, int32_t month, int32_t day, int32_t& result);
Status addTimeToDate(Context& context, const Clock& clock, int32_t date, int64_t time, int64_t& result);

Status addInterval(Context& context, const Clock& clock, int64_t moment, Interval step, int64_t& result);
Status subtractInterval(Context& context, const Clock& clock, int64_t moment, Interval step, int64_t& result);
Status subtractTimestamps(Context& context, const Clock& clock, int64_t a, int64_t b, Interval& result);
Status age(Context& context, const Clock& clock, int64_t a, int64_t b, Interval& result);
/// The stride is positive, has no months, and fits 64 bits as microseconds.
Status bin(Context& context, Interval stride, int64_t moment, int64_t origin, int64_t& result);

Status dateToTimestamp(Context& context, const Clock& clock, int32_t date, int64_t& result);
Status timestampToDate(Context& context, const Clock& clock, int64_t moment, int32_t& result);
/// NULL for an infinity.
Status timestampToTime(Context& context, const Clock& clock, int64_t moment, int64_t& result);
Status toLocal(Context& context, const Clock& clock, int64_t moment, int64_t& result);
Status fromLocal(Context& context, const Clock& clock, int64_t local, int64_t& result);
Status fromUnixSeconds(Context& context, double seconds, int64_t& result);
/// Of a time or a timestamp. The precision is from 0 to 6 decimals.
int64_t roundToPrecision(int64_t micros, int32_t precision);

// A value that is out of the other's range still has its place in the order.
int32_t compareDateToMoment(const Clock& clock, int32_t date, int64_t moment);
int32_t compareLocalToMoment(const Clock& clock, int64_t local, int64_t moment);

}  // namespace domino::kernel::time
