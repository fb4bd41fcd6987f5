// Numeric's arithmetic. Each operation tries machine integers first, and leaves the rest to Decimal.
#include <algorithm>

#include "kernel/number/decimal.h"
#include "kernel/number/integers.h"

namespace domino::kernel::numeric {

namespace {

/// A quotient or a root gets a scale that shows at least this many digits, but never more than
/// kMaxChosenScale.
constexpr int32_t kSignificantDigits = 16;
constexpr int32_t kMaxChosenScale = 1000;

enum class Rounding { HalfAway, TowardZero, Up, Down };

Status give(Numeric value, Numeric& result) {
  result = value;
  return Status::Ok;
}

bool isNaN(Numeric value) {
  return kindOf(value) == Kind::NaN;
}

/// An infinity, or NaN for the sign 0.
Numeric infinity(int sign) {
  return special(sign > 0 ? Kind::Infinity : sign < 0 ? Kind::NegativeInfinity : Kind::NaN);
}

/// Integer is __int128 or BigInteger.
template <typename Integer>
Integer divideRounding(const Integer& dividend, const Integer& divisor, Rounding rounding) {
  if (divisor < 0) return divideRounding<Integer>(-dividend, -divisor, rounding);
  Integer quotient = dividend / divisor;
  if (rounding == Rounding::TowardZero) return quotient;
  const bool negative = dividend < 0;
  const Integer rest = negative ? quotient * divisor - dividend : dividend - quotient * divisor;
  const bool away = rounding == Rounding::HalfAway
                        ? !(rest < divisor - rest)
                        : Integer(0) < rest && negative == (rounding == Rounding::Down);
  return away ? quotient + (negative ? -1 : 1) : quotient;
}

Decimal rescale(const Decimal& value, int32_t scale, Rounding rounding) {
  if (scale >= value.scale) return {value.at(scale), scale};
  return {divideRounding(value.coefficient, BigInteger::powerOfTen(value.scale - scale), rounding), scale};
}

Status rescale(Context& context, Numeric value, int32_t scale, Rounding rounding, Numeric& result) {
  if (!isFinite(value)) return give(value, result);
  scale = std::clamp(scale, -kMaxIntegerDigits - 1, kMaxScale);
  const int32_t dropped = std::max(displayScale(value) - scale, 0);
  if (scale >= 0 && dropped <= kInt128Digits) {
    if (auto coefficient = coefficientAt(value, scale + dropped)) {
      if (dropped > 0) coefficient = divideRounding(*coefficient, kPowersOfTen[dropped], rounding);
      return give(fromScaled(context.arena, *coefficient, scale), result);
    }
  }
  return pack(context, rescale(Decimal::of(value), scale, rounding), result);
}

/// a + sign * b
Status addSigned(Context& context, Numeric a, int sign, Numeric b, Numeric& result) {
  if (!isFinite(a) || !isFinite(b)) {
    if (isNaN(a) || isNaN(b)) return give(special(Kind::NaN), result);
    return give(infinity((isFinite(a) ? 0 : signOf(a)) + (isFinite(b) ? 0 : sign * signOf(b))), result);
  }
  const int32_t scale = std::max(displayScale(a), displayScale(b));
  const auto left = coefficientAt(a, scale);
  const auto right = coefficientAt(b, scale);
  if (__int128 sum = 0; left && right && !__builtin_add_overflow(*left, sign * *right, &sum)) {
    return give(fromScaled(context.arena, sum, scale), result);
  }
  return pack(context, {Decimal::of(a).at(scale) + Decimal::of(b).at(scale) * sign, scale}, result);
}

LeadingGroup leadingGroup(const Decimal& value) {
  if (value.coefficient.sign() == 0) return {};
  const std::string digits = value.coefficient.digits() + "000";
  const int32_t exponent = static_cast<int32_t>(digits.size()) - kGroupDigits - value.scale;
  const int32_t within = exponent & (kGroupDigits - 1);
  return {(exponent - within) / kGroupDigits, std::stoi(digits.substr(0, within + 1))};
}

/// The server estimates the size of a quotient from the leading groups alone.
int32_t quotientScale(LeadingGroup dividend, LeadingGroup divisor, int32_t operandScale) {
  const int32_t weight = dividend.weight - divisor.weight - (dividend.group <= divisor.group);
  return std::min(std::max(kSignificantDigits - kGroupDigits * weight, operandScale), kMaxChosenScale);
}

Decimal divideAt(const Decimal& a, const Decimal& b, int32_t scale, Rounding rounding) {
  const int32_t common = std::max(a.scale, b.scale + scale);
  return {divideRounding(a.at(common), b.at(common - scale), rounding), scale};
}

/// Both are finite, and b is not zero.
Status divideAt(Context& context, Numeric a, Numeric b, int32_t scale, Rounding rounding, Numeric& result) {
  const int32_t common = std::max(displayScale(a), displayScale(b) + scale);
  const auto dividend = coefficientAt(a, common);
  const auto divisor = coefficientAt(b, common - scale);
  if (dividend && divisor) {
    return give(fromScaled(context.arena, divideRounding(*dividend, *divisor, rounding), scale), result);
  }
  return pack(context, divideAt(Decimal::of(a), Decimal::of(b), scale, rounding), result);
}

bool isOrdinaryDivision(Numeric a, Numeric b) {
  return isFinite(a) && isFinite(b) && signOf(b) != 0;
}

Status divideSpecial(Context& context, Numeric a, Numeric b, Numeric& result) {
  if (isNaN(a) || isNaN(b)) return give(special(Kind::NaN), result);
  if (signOf(b) == 0) return integers::divisionByZero(context);
  if (isFinite(a)) return give(fromInteger(0), result);
  return give(infinity(isFinite(b) ? signOf(a) * signOf(b) : 0), result);
}

}  // namespace

Status add(Context& context, Numeric a, Numeric b, Numeric& result) {
  return addSigned(context, a, 1, b, result);
}

Status subtract(Context& context, Numeric a, Numeric b, Numeric& result) {
  return addSigned(context, a, -1, b, result);
}

Status multiply(Context& context, Numeric a, Numeric b, Numeric& result) {
  if (!isFinite(a) || !isFinite(b)) return give(infinity(signOf(a) * signOf(b)), result);
  const int32_t scale = displayScale(a) + displayScale(b);
  const auto left = coefficientAt(a, displayScale(a));
  const auto right = coefficientAt(b, displayScale(b));
  __int128 product = 0;
  if (scale <= kMaxScale && left && right && !__builtin_mul_overflow(*left, *right, &product)) {
    return give(fromScaled(context.arena, product, scale), result);
  }
  const Decimal exact{Decimal::of(a).coefficient * Decimal::of(b).coefficient, scale};
  return pack(context, rescale(exact, std::min(scale, kMaxScale), Rounding::HalfAway), result);
}

Decimal quotient(const Decimal& dividend, const Decimal& divisor) {
  const int32_t scale =
      quotientScale(leadingGroup(dividend), leadingGroup(divisor), std::max(dividend.scale, divisor.scale));
  return divideAt(dividend, divisor, scale, Rounding::HalfAway);
}

Status divide(Context& context, Numeric a, Numeric b, Numeric& result) {
  if (!isOrdinaryDivision(a, b)) return divideSpecial(context, a, b, result);
  const int32_t scale =
      quotientScale(leadingGroup(a), leadingGroup(b), std::max(displayScale(a), displayScale(b)));
  return divideAt(context, a, b, scale, Rounding::HalfAway, result);
}

Status divideTruncating(Context& context, Numeric a, Numeric b, Numeric& result) {
  if (!isOrdinaryDivision(a, b)) return divideSpecial(context, a, b, result);
  return divideAt(context, a, b, 0, Rounding::TowardZero, result);
}

Status modulo(Context& context, Numeric a, Numeric b, Numeric& result) {
  if (isNaN(a) || isNaN(b)) return give(special(Kind::NaN), result);
  if (signOf(b) == 0) return integers::divisionByZero(context);
  if (!isFinite(a)) return give(special(Kind::NaN), result);
  if (!isFinite(b)) return give(a, result);
  const int32_t scale = std::max(displayScale(a), displayScale(b));
  const auto dividend = coefficientAt(a, scale);
  const auto divisor = coefficientAt(b, scale);
  if (dividend && divisor) return give(fromScaled(context.arena, *dividend % *divisor, scale), result);
  return pack(context, {Decimal::of(a).at(scale) % Decimal::of(b).at(scale), scale}, result);
}

Decimal squareRoot(const Decimal& value, int32_t scale) {
  // One more digit, rounded down, decides the rounding.
  const BigInteger root = rescale(value, 2 * (scale + 1), Rounding::TowardZero).coefficient.squareRoot();
  return rescale({root, scale + 1}, scale, Rounding::HalfAway);
}

Status sqrt(Context& context, Numeric value, Numeric& result) {
  if (signOf(value) < 0) return context.fail("2201F", "cannot take square root of a negative number");
  if (!isFinite(value)) return give(value, result);
  const int32_t rootDigits = leadingGroup(value).weight * kGroupDigits / 2 + 1;
  const int32_t scale =
      std::min(std::max(kSignificantDigits - rootDigits, displayScale(value)), kMaxChosenScale);
  return pack(context, squareRoot(Decimal::of(value), scale), result);
}

Numeric negate(Context& context, Numeric value) {
  subtract(context, fromInteger(0), value, value);  // The range is symmetric, so this cannot fail.
  return value;
}

Numeric abs(Context& context, Numeric value) {
  return signOf(value) < 0 ? negate(context, value) : value;
}

Numeric sign(Numeric value) {
  return isNaN(value) ? value : fromInteger(signOf(value));
}

Status round(Context& context, Numeric value, int32_t scale, Numeric& result) {
  return rescale(context, value, scale, Rounding::HalfAway, result);
}

Status truncate(Context& context, Numeric value, int32_t scale, Numeric& result) {
  return rescale(context, value, scale, Rounding::TowardZero, result);
}

Status ceil(Context& context, Numeric value, Numeric& result) {
  return rescale(context, value, 0, Rounding::Up, result);
}

Status floor(Context& context, Numeric value, Numeric& result) {
  return rescale(context, value, 0, Rounding::Down, result);
}

Status applyTypmod(Context& context, Numeric value, int32_t typmod, Numeric& result) {
  // After an offset, the upper half is the precision, and the low 11 bits are the signed scale.
  constexpr int32_t kOffset = 4;
  if (typmod < kOffset || isNaN(value)) return give(value, result);
  const int32_t precision = (typmod - kOffset) >> 16;
  const int32_t scale = (typmod - kOffset) << 21 >> 21;
  const bool fits = isFinite(value) && round(context, value, scale, result) == Status::Ok &&
                    (signOf(result) == 0 || integerDigits(result) <= precision - scale);
  return fits ? Status::Ok : context.fail("22003", "numeric field overflow");
}

}  // namespace domino::kernel::numeric
