#include "kernel/time/interval.h"

#include <cmath>

#include "kernel/number/integers.h"

namespace domino::kernel::time {

namespace {

/// An interval whose fields have room to overflow.
struct WideInterval {
  __int128 micros;
  int64_t days;
  int64_t months;
};

WideInterval widen(Interval value) {
  return {value.micros, value.days, value.months};
}

template <typename Integer>
bool fits(auto value) {
  return value >= kMinusInfinity<Integer> && value <= kInfinity<Integer>;
}

template <typename Integer>
bool fits(double value) {
  constexpr auto kLeast = static_cast<double>(kMinusInfinity<Integer>);
  return value >= kLeast && value < -kLeast;
}

bool narrow(WideInterval wide, Interval& result) {
  result = {static_cast<int64_t>(wide.micros), static_cast<int32_t>(wide.days),
            static_cast<int32_t>(wide.months)};
  return fits<int64_t>(wide.micros) && fits<int32_t>(wide.days) && fits<int32_t>(wide.months);
}

/// Arithmetic on finite intervals may not end on the fields that stand for an infinity.
Status finish(Context& context, const Clock& clock, WideInterval wide, Interval& result) {
  return narrow(wide, result) && clock.infinitySign(result) == 0 ? Status::Ok : intervalOutOfRange(context);
}

Status combine(Context& context, const Clock& clock, Interval a, Interval b, int sign, Interval& result) {
  if (clock.infinitySign(a) != 0 || clock.infinitySign(b) != 0) {
    return addInfinities(context, clock.infinitySign(a), sign * clock.infinitySign(b), result);
  }
  const WideInterval step = widen(b);
  return finish(context, clock,
                {a.micros + sign * step.micros, a.days + sign * step.days, a.months + sign * step.months},
                result);
}

double roundToMillionths(double value) {
  return std::rint(value * 1e6) / 1e6;
}

/// Fractions of months flow into days, and fractions of days into the time. Each rounding is the server's.
Status fromScaledFields(Context& context, const Clock& clock, double months, double days, double micros,
                        Interval& result) {
  constexpr double kSecondsInDay = 86'400;
  if (!fits<int32_t>(months) || !fits<int32_t>(days)) return intervalOutOfRange(context);
  const double spareDays = roundToMillionths((months - std::trunc(months)) * kDaysInMonth);
  double seconds =
      roundToMillionths((days - std::trunc(days) + spareDays - std::trunc(spareDays)) * kSecondsInDay);
  const double carriedDays = std::trunc(seconds / kSecondsInDay);
  seconds -= carriedDays * kSecondsInDay;
  const auto wholeDays = static_cast<int64_t>(std::trunc(days) + carriedDays);
  const double time = std::rint(micros + seconds * 1e6);
  if (!fits<int32_t>(wholeDays) || !fits<int64_t>(time)) return intervalOutOfRange(context);
  return finish(
      context, clock,
      {static_cast<int64_t>(time), wholeDays + static_cast<int64_t>(spareDays), static_cast<int64_t>(months)},
      result);
}

int signOf(auto value) {
  return (value > 0) - (value < 0);
}

Status infinityOrError(Context& context, int sign, Interval& result) {
  result = infiniteInterval(sign);
  return sign != 0 ? Status::Ok : intervalOutOfRange(context);
}

/// Moves whole units from `small` into `large`.
void carry(auto& small, int64_t& large, int64_t unit) {
  large += static_cast<int64_t>(small / unit);
  small %= unit;
}

/// Moves one unit back if `sign`, that of the rest, is the opposite of `large`'s.
void borrow(auto& small, int64_t& large, int64_t unit, int sign) {
  if (sign * signOf(large) >= 0) return;
  small -= sign * unit;
  large += sign;
}

int64_t shiftTime(int64_t time, uint64_t micros) {
  // The server lets this sum wrap around.
  return floorModulo(static_cast<int64_t>(time + micros), kDay);
}

}  // namespace

Status intervalOutOfRange(Context& context) {
  return context.fail("22008", "interval out of range");
}

int32_t compareIntervals(Interval a, Interval b) {
  return signOf(span(a) - span(b));
}

bool isFiniteInterval(const Clock& clock, Interval value) {
  return clock.infinitySign(value) == 0;
}

Status addInfinities(Context& context, int a, int b, Interval& result) {
  return infinityOrError(context, a + b, result);
}

Status negateInterval(Context& context, const Clock& clock, Interval value, Interval& result) {
  return combine(context, clock, {}, value, -1, result);
}

Status addIntervals(Context& context, const Clock& clock, Interval a, Interval b, Interval& result) {
  return combine(context, clock, a, b, 1, result);
}

Status subtractIntervals(Context& context, const Clock& clock, Interval a, Interval b, Interval& result) {
  return combine(context, clock, a, b, -1, result);
}

Status multiplyInterval(Context& context, const Clock& clock, Interval value, double factor,
                        Interval& result) {
  if (clock.infinitySign(value) != 0 || (clock.hasInfiniteIntervals() && std::isinf(factor))) {
    return infinityOrError(context, signOf(span(value)) * signOf(factor), result);
  }
  return fromScaledFields(context, clock, value.months * factor, value.days * factor,
                          static_cast<double>(value.micros) * factor, result);
}

Status divideInterval(Context& context, const Clock& clock, Interval value, double divisor,
                      Interval& result) {
  if (divisor == 0) return integers::divisionByZero(context);
  if (const int sign = clock.infinitySign(value)) {
    return infinityOrError(context, std::isinf(divisor) ? 0 : sign * signOf(divisor), result);
  }
  return fromScaledFields(context, clock, value.months / divisor, value.days / divisor,
                          static_cast<double>(value.micros) / divisor, result);
}

Status justifyHours(Context& context, const Clock& clock, Interval value, Interval& result) {
  result = value;
  if (clock.infinitySign(value) != 0) return Status::Ok;
  int64_t days = value.days;
  carry(result.micros, days, kDay);
  if (!fits<int32_t>(days)) return intervalOutOfRange(context);
  borrow(result.micros, days, kDay, signOf(result.micros));
  result.days = static_cast<int32_t>(days);
  return Status::Ok;
}

Status justifyDays(Context& context, const Clock& clock, Interval value, Interval& result) {
  result = value;
  if (clock.infinitySign(value) != 0) return Status::Ok;
  WideInterval wide = widen(value);
  carry(wide.days, wide.months, kDaysInMonth);
  if (!fits<int32_t>(wide.months)) return intervalOutOfRange(context);
  borrow(wide.days, wide.months, kDaysInMonth, signOf(wide.days));
  narrow(wide, result);
  return Status::Ok;
}

Status justifyInterval(Context& context, const Clock& clock, Interval value, Interval& result) {
  result = value;
  if (clock.infinitySign(value) != 0) return Status::Ok;
  WideInterval wide = widen(value);
  carry(wide.micros, wide.days, kDay);
  carry(wide.days, wide.months, kDaysInMonth);
  if (!fits<int32_t>(wide.months)) return intervalOutOfRange(context);
  borrow(wide.days, wide.months, kDaysInMonth, wide.days != 0 ? signOf(wide.days) : signOf(wide.micros));
  borrow(wide.micros, wide.days, kDay, signOf(wide.micros));
  narrow(wide, result);
  return Status::Ok;
}

Status addToTime(Context& context, const Clock& clock, int64_t time, Interval step, int64_t& result) {
  if (clock.infinitySign(step) != 0) return context.fail("22008", "cannot add infinite interval to time");
  result = shiftTime(time, step.micros);
  return Status::Ok;
}

Status subtractFromTime(Context& context, const Clock& clock, int64_t time, Interval step, int64_t& result) {
  if (clock.infinitySign(step) != 0)
    return context.fail("22008", "cannot subtract infinite interval from time");
  result = shiftTime(time, -static_cast<uint64_t>(step.micros));
  return Status::Ok;
}

Interval subtractTimes(int64_t a, int64_t b) {
  return timeToInterval(a - b);
}

Interval timeToInterval(int64_t time) {
  return {time, 0, 0};
}

}  // namespace domino::kernel::time
