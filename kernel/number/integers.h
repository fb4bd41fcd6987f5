// Operators and casts of smallint, integer and bigint. Mixed widths compute in the wider one.
#pragma once

#include <cstdint>
#include <numeric>
#include <type_traits>

#include "kernel/context.h"

namespace domino::kernel::integers {

template <typename T>
inline constexpr std::string_view kName = sizeof(T) == 2   ? "smallint"
                                          : sizeof(T) == 4 ? "integer"
                                                           : "bigint";

template <typename A, typename B>
using Wider = std::conditional_t<(sizeof(A) > sizeof(B)), A, B>;

template <typename T>
[[gnu::cold, gnu::noinline]] Status outOfRange(Context& context) {
  return context.fail("22003", std::string(kName<T>) + " out of range");
}

[[gnu::cold]] inline Status divisionByZero(Context& context) {
  return context.fail("22012", "division by zero");
}

template <typename A, typename B = A>
int32_t compare(A a, B b) {
  return int{a > b} - int{a < b};
}

template <typename A, typename B>
Status add(Context& context, A a, B b, Wider<A, B>& result) {
  return __builtin_add_overflow(a, b, &result) ? outOfRange<Wider<A, B>>(context) : Status::Ok;
}

template <typename A, typename B>
Status subtract(Context& context, A a, B b, Wider<A, B>& result) {
  return __builtin_sub_overflow(a, b, &result) ? outOfRange<Wider<A, B>>(context) : Status::Ok;
}

template <typename A, typename B>
Status multiply(Context& context, A a, B b, Wider<A, B>& result) {
  return __builtin_mul_overflow(a, b, &result) ? outOfRange<Wider<A, B>>(context) : Status::Ok;
}

template <typename T>
Status negate(Context& context, T value, T& result) {
  return subtract<T, T>(context, 0, value, result);
}

template <typename A, typename B>
Status divide(Context& context, A a, B b, Wider<A, B>& result) {
  if (b == 0) return divisionByZero(context);
  // The processor traps on the least value divided by -1.
  if (b == -1) return negate<Wider<A, B>>(context, a, result);
  result = static_cast<Wider<A, B>>(a / b);
  return Status::Ok;
}

template <typename T>
Status modulo(Context& context, T a, T b, T& result) {
  if (b == 0) return divisionByZero(context);
  result = b == -1 ? 0 : static_cast<T>(a % b);
  return Status::Ok;
}

template <typename T>
Status abs(Context& context, T value, T& result) {
  result = value;
  return value < 0 ? negate(context, value, result) : Status::Ok;
}

inline uint64_t magnitude(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

template <typename From, typename To>
Status narrow(Context& context, From value, To& result) {
  return __builtin_add_overflow(value, 0, &result) ? outOfRange<To>(context) : Status::Ok;
}

template <typename T>
Status gcd(Context& context, T a, T b, T& result) {
  return narrow(context, std::gcd(magnitude(a), magnitude(b)), result);
}

template <typename T>
Status lcm(Context& context, T a, T b, T& result) {
  result = 0;
  if (a == 0 || b == 0) return Status::Ok;
  const uint64_t factor = magnitude(a) / std::gcd(magnitude(a), magnitude(b));
  return __builtin_mul_overflow(factor, magnitude(b), &result) ? outOfRange<T>(context) : Status::Ok;
}

template <typename T>
T bitAnd(T a, T b) {
  return a & b;
}

template <typename T>
T bitOr(T a, T b) {
  return a | b;
}

template <typename T>
T bitXor(T a, T b) {
  return a ^ b;
}

template <typename T>
T bitNot(T value) {
  return ~value;
}

/// The server's shifts are the processor's, which takes the count modulo 32, or 64 for bigint.
template <typename T>
inline constexpr int32_t kShiftMask = sizeof(T) == 8 ? 63 : 31;

template <typename T>
T shiftLeft(T value, int32_t count) {
  return static_cast<T>(value << (count & kShiftMask<T>));
}

template <typename T>
T shiftRight(T value, int32_t count) {
  return static_cast<T>(value >> (count & kShiftMask<T>));
}

}  // namespace domino::kernel::integers
