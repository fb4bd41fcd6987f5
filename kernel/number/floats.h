// Operators and casts of real and double precision.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include "kernel/context.h"
#include "kernel/number/integers.h"

namespace domino::kernel::floats {

/// NaN equals itself, and is greater than all else. The two zeros are equal.
template <typename A, typename B = A>
int32_t compare(A a, B b) {
  if (std::isnan(a) || std::isnan(b)) return int{std::isnan(a)} - int{std::isnan(b)};
  return int{a > b} - int{a < b};
}

/// One spelling for all that are equal: the positive zero, and one NaN.
template <typename T>
T normalize(T value) {
  if (std::isnan(value)) return std::numeric_limits<T>::quiet_NaN();
  return value == 0 ? 0 : value;
}

[[gnu::cold]] inline Status overflow(Context& context) {
  return context.fail("22003", "value out of range: overflow");
}

[[gnu::cold]] inline Status underflow(Context& context) {
  return context.fail("22003", "value out of range: underflow");
}

template <typename A, typename B>
Status add(Context& context, A a, B b, std::common_type_t<A, B>& result) {
  result = a + b;
  return std::isinf(result) && !std::isinf(a) && !std::isinf(b) ? overflow(context) : Status::Ok;
}

template <typename A, typename B>
Status subtract(Context& context, A a, B b, std::common_type_t<A, B>& result) {
  result = a - b;
  return std::isinf(result) && !std::isinf(a) && !std::isinf(b) ? overflow(context) : Status::Ok;
}

template <typename A, typename B>
Status multiply(Context& context, A a, B b, std::common_type_t<A, B>& result) {
  result = a * b;
  if (std::isinf(result) && !std::isinf(a) && !std::isinf(b)) return overflow(context);
  return result == 0 && a != 0 && b != 0 ? underflow(context) : Status::Ok;
}

template <typename A, typename B>
Status divide(Context& context, A a, B b, std::common_type_t<A, B>& result) {
  if (b == 0 && !std::isnan(a)) return integers::divisionByZero(context);
  result = a / b;
  if (std::isinf(result) && !std::isinf(a)) return overflow(context);
  return result == 0 && a != 0 && !std::isinf(b) ? underflow(context) : Status::Ok;
}

template <typename T>
T negate(T value) {
  return -value;
}

template <typename T>
T abs(T value) {
  return std::fabs(value);
}

/// Halves round to even.
inline double round(double value) {
  return std::rint(value);
}

inline double ceil(double value) {
  return std::ceil(value);
}

inline double floor(double value) {
  return std::floor(value);
}

inline double truncate(double value) {
  return std::trunc(value);
}

inline double sign(double value) {
  return int{value > 0} - int{value < 0};
}

inline Status sqrt(Context& context, double value, double& result) {
  if (value < 0) return context.fail("2201F", "cannot take square root of a negative number");
  result = std::sqrt(value);
  return Status::Ok;
}

inline Status narrow(Context& context, double value, float& result) {
  result = static_cast<float>(value);
  if (std::isinf(result) && !std::isinf(value)) return overflow(context);
  return result == 0 && value != 0 ? underflow(context) : Status::Ok;
}

template <std::floating_point From, std::integral To>
Status toInteger(Context& context, From value, To& result) {
  // The least integer is a power of two, and so exact as a float; the greatest need not be.
  constexpr From kLeast = std::numeric_limits<To>::min();
  const From rounded = std::rint(value);
  if (!(rounded >= kLeast && rounded < -kLeast)) return integers::outOfRange<To>(context);
  result = static_cast<To>(rounded);
  return Status::Ok;
}

}  // namespace domino::kernel::floats
