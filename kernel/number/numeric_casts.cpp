// Casts between numeric and the machine's numbers.
#include <charconv>
#include <cmath>
#include <limits>

#include "kernel/number/decimal.h"
#include "kernel/number/input.h"
#include "kernel/number/integers.h"

namespace domino::kernel::numeric {

namespace {

template <typename T>
Status toInteger(Context& context, Numeric value, T& result) {
  if (!isFinite(value)) {
    const std::string what = kindOf(value) == Kind::NaN ? "NaN" : "infinity";
    return context.fail("0A000", "cannot convert " + what + " to " + std::string(integers::kName<T>));
  }
  if (round(context, value, 0, value) != Status::Ok || value.size != 0)
    return integers::outOfRange<T>(context);
  return integers::narrow(context, value.coefficient, result);
}

template <typename T>
Status toFloating(Context& context, Numeric value, T& result) {
  // Where both operands are exact, one division rounds correctly.
  constexpr int32_t kExactPowers = std::is_same_v<T, float> ? 10 : 22;
  if (value.size == 0 && value.scale <= kExactPowers &&
      integers::magnitude(value.coefficient) >> std::numeric_limits<T>::digits == 0) {
    result = static_cast<T>(value.coefficient) / static_cast<T>(kPowersOfTen[value.scale]);
    return Status::Ok;
  }
  std::string text;
  print(text, value);
  return input::read(context, input::Syntax::Portable, text, result);
}

/// The server keeps only the digits that the type always holds.
template <typename T>
Numeric fromFloating(Context& context, T value) {
  if (std::isnan(value)) return special(Kind::NaN);
  char text[32];
  const char* end =
      std::to_chars(text, std::end(text), value, std::chars_format::general, std::numeric_limits<T>::digits10)
          .ptr;
  Numeric result{};
  input::read(context, input::Syntax::Portable, {text, end}, result);
  return result;
}

}  // namespace

Status toInt16(Context& context, Numeric value, int16_t& result) {
  return toInteger(context, value, result);
}

Status toInt32(Context& context, Numeric value, int32_t& result) {
  return toInteger(context, value, result);
}

Status toInt64(Context& context, Numeric value, int64_t& result) {
  return toInteger(context, value, result);
}

Status toFloat(Context& context, Numeric value, float& result) {
  return toFloating(context, value, result);
}

Status toDouble(Context& context, Numeric value, double& result) {
  return toFloating(context, value, result);
}

double nearestDouble(Numeric value) {
  Context context;
  if (double result = 0; toDouble(context, value, result) == Status::Ok) return result;
  if (compare(value, fromInteger(1)) > 0) return HUGE_VAL;
  return compare(value, fromInteger(-1)) < 0 ? -HUGE_VAL : 0;
}

Numeric fromFloat(Context& context, float value) {
  return fromFloating(context, value);
}

Numeric fromDouble(Context& context, double value) {
  return fromFloating(context, value);
}

std::optional<Numeric> parse(Arena& arena, std::string_view text) {
  Context context;
  Numeric value{};
  if (input::read(context, input::Syntax::Portable, text, value) != Status::Ok) return std::nullopt;
  if (value.size != 0) value.wide = arena.copy({value.wide, value.size}).data();
  return value;
}

}  // namespace domino::kernel::numeric
