// Arithmetic of intervals and of times of day.
#pragma once

#include <cstdint>

#include "kernel/site.h"
#include "kernel/time/calendar.h"
#include "kernel/time/zone.h"

namespace domino::kernel::time {

/// What one call of a date or time function depends on besides its arguments.
struct Clock : Prepared {
  int infinitySign(Interval value) const { return hasInfiniteIntervals() ? time::infinitySign(value) : 0; }
  bool hasInfiniteIntervals() const { return serverVersion >= kFirstVersionWithInfiniteIntervals; }

  int serverVersion = 0;
  Zone zone;  ///< UTC for a function of types without time zone.
  bool hasZone = true;
};

Status intervalOutOfRange(Context& context);

int32_t compareIntervals(Interval a, Interval b);
bool isFiniteInterval(const Clock& clock, Interval value);

Status negateInterval(Context& context, const Clock& clock, Interval value, Interval& result);
Status addIntervals(Context& context, const Clock& clock, Interval a, Interval b, Interval& result);
Status subtractIntervals(Context& context, const Clock& clock, Interval a, Interval b, Interval& result);
Status multiplyInterval(Context& context, const Clock& clock, Interval value, double factor,
                        Interval& result);
Status divideInterval(Context& context, const Clock& clock, Interval value, double divisor, Interval& result);
/// The sum of two values with these infinitySigns, of which one at least is not zero.
Status addInfinities(Context& context, int a, int b, Interval& result);

Status justifyHours(Context& context, const Clock& clock, Interval value, Interval& result);
Status justifyDays(Context& context, const Clock& clock, Interval value, Interval& result);
Status justifyInterval(Context& context, const Clock& clock, Interval value, Interval& result);

Status addToTime(Context& context, const Clock& clock, int64_t time, Interval step, int64_t& result);
Status subtractFromTime(Context& context, const Clock& clock, int64_t time, Interval step, int64_t& result);
Interval subtractTimes(int64_t a, int64_t b);
Interval timeToInterval(int64_t time);

}  // namespace domino::kernel::time
