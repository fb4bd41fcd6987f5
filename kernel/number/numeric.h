// PostgreSQL's numeric: exact decimals of any size, NaN and the infinities.
//
// A finite value has the short form exactly if its digits, at its display scale, fit an int64_t. The scale
// may be anything up to kMaxScale. Wide results lie in the arena, or are one of the arguments.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernel/context.h"
#include "kernel/datum.h"

namespace domino::kernel::numeric {

inline constexpr int32_t kMaxScale = 16383;

enum class Kind : uint8_t { NegativeInfinity, Finite, Infinity, NaN };  ///< In sort order.

Kind kindOf(Numeric value);
/// `kind` is not Finite.
Numeric special(Kind kind);
int32_t displayScale(Numeric value);

inline Numeric fromInteger(int64_t value) {
  return {{value}, 0, 0};
}
/// coefficient / 10^scale, with that display scale.
Numeric fromScaled(Arena& arena, __int128 coefficient, int32_t scale);

/// The result may point into `wire`. Throws std::runtime_error unless the bytes are as the server sends them.
Numeric fromWire(std::string_view wire);
void appendWire(std::string& wire, Numeric value);

/// Plain decimal or exponent notation, NaN or an infinity, with spaces around it.
/// Absent for anything else, and for what is out of range.
std::optional<Numeric> parse(Arena& arena, std::string_view text);
/// Appends what the server prints.
void print(std::string& text, Numeric value);

/// NaN equals itself, and is greater than all else.
int32_t compare(Numeric a, Numeric b);
/// Without the zeros that end the fraction, so that equal values have one encoding.
Numeric normalize(Arena& arena, Numeric value);

Status add(Context& context, Numeric a, Numeric b, Numeric& result);
Status subtract(Context& context, Numeric a, Numeric b, Numeric& result);
Status multiply(Context& context, Numeric a, Numeric b, Numeric& result);
Status divide(Context& context, Numeric a, Numeric b, Numeric& result);
Status divideTruncating(Context& context, Numeric a, Numeric b, Numeric& result);
Status modulo(Context& context, Numeric a, Numeric b, Numeric& result);
Status sqrt(Context& context, Numeric value, Numeric& result);

Numeric negate(Context& context, Numeric value);
Numeric abs(Context& context, Numeric value);
Numeric sign(Numeric value);

/// Halves round away from zero. A negative scale rounds to tens, hundreds and so on.
Status round(Context& context, Numeric value, int32_t scale, Numeric& result);
Status truncate(Context& context, Numeric value, int32_t scale, Numeric& result);
Status ceil(Context& context, Numeric value, Numeric& result);
Status floor(Context& context, Numeric value, Numeric& result);
/// The cast to numeric(precision, scale).
Status applyTypmod(Context& context, Numeric value, int32_t typmod, Numeric& result);

// The casts, with their errors.
Status toInt16(Context& context, Numeric value, int16_t& result);
Status toInt32(Context& context, Numeric value, int32_t& result);
Status toInt64(Context& context, Numeric value, int64_t& result);
Status toFloat(Context& context, Numeric value, float& result);
Status toDouble(Context& context, Numeric value, double& result);
/// As toDouble, but zero or an infinity where that would fail.
double nearestDouble(Numeric value);
Numeric fromFloat(Context& context, float value);
Numeric fromDouble(Context& context, double value);

}  // namespace domino::kernel::numeric
