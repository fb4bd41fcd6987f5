// A finite numeric as an integer and a scale, which is the form that arithmetic works in.
#pragma once

#include <array>
#include <optional>

#include "kernel/number/big_integer.h"
#include "kernel/number/numeric.h"

namespace domino::kernel::numeric {

/// The transfer format has digits of base 10000, here called groups.
inline constexpr int32_t kGroupDigits = 4;
inline constexpr int32_t kMaxIntegerDigits = 131072;
/// Any number of this many digits fits an __int128.
inline constexpr int32_t kInt128Digits = 38;

inline constexpr auto kPowersOfTen = [] {
  std::array<__int128, kInt128Digits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

inline bool isFinite(Numeric value) {
  return value.size == 0 || kindOf(value) == Kind::Finite;
}

/// -1, 0 or 1; 0 for NaN.
int signOf(Numeric value);

/// The least n for which the magnitude is below 10^n. The value is finite and not zero.
int32_t integerDigits(Numeric value);

/// The first group that is not zero, and its power of 10000. For zero, both are 0.
struct LeadingGroup {
  int32_t weight = 0;
  int32_t group = 0;
};
LeadingGroup leadingGroup(Numeric value);

/// The value times 10^scale, unless that is near or past the limit of an __int128. `scale` is at least the
/// value's.
std::optional<__int128> coefficientAt(Numeric value, int32_t scale);

/// coefficient / 10^scale. It is not bound by numeric's limits.
struct Decimal {
  BigInteger coefficient;
  int32_t scale = 0;

  static Decimal of(Numeric value);
  /// The coefficient at a scale that is at least this one's.
  BigInteger at(int32_t largerScale) const {
    return coefficient * BigInteger::powerOfTen(largerScale - scale);
  }
};

/// Fails if the value has too many digits. A negative scale is shown as 0.
Status pack(Context& context, const Decimal& value, Numeric& result);
Status overflow(Context& context);

/// With the scale that the server chooses for a quotient. The divisor is not zero.
Decimal quotient(const Decimal& dividend, const Decimal& divisor);
/// Rounded to `scale`. The value is not negative.
Decimal squareRoot(const Decimal& value, int32_t scale);

}  // namespace domino::kernel::numeric
