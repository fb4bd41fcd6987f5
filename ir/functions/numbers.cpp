// The lines for boolean, the integers, the floats and numeric.
#include "ir/functions/areas.h"
#include "ir/functions/constants.h"
#include "ir/functions/entry.h"
#include "kernel/number/float_text.h"
#include "kernel/number/floats.h"
#include "kernel/number/input.h"
#include "kernel/number/integers.h"
#include "kernel/number/numeric.h"
#include "kernel/text/printer.h"

namespace domino::ir::functions {

namespace {

namespace floats = kernel::floats;
namespace integers = kernel::integers;
namespace numeric = kernel::numeric;
namespace oid = kernel::oid;
using kernel::Numeric;
using oid::Bool, oid::Float4, oid::Float8, oid::Int2, oid::Int4, oid::Int8, oid::Text;

template <typename T>
constexpr Oid kOid = std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Float4 : Float8)
                     : sizeof(T) == 2            ? Int2
                     : sizeof(T) == 4            ? Int4
                                                 : Int8;
template <>
constexpr Oid kOid<Numeric> = oid::Numeric;

/// How the names of an operator's functions begin: int4, int48, float8. For one type, also the name of a cast
/// to it.
template <typename A, typename B = A>
std::string prefix() {
  const std::string name = (std::is_floating_point_v<A> ? "float" : "int") + std::to_string(sizeof(A));
  return std::is_same_v<A, B> ? name : name + std::to_string(sizeof(B));
}

template <typename From, typename To = From>
To convert(From value) {
  return static_cast<To>(value);
}

template <typename T>
Numeric toNumeric(T value) {
  return numeric::fromInteger(value);
}

template <typename A, typename B>
void addIntegerOperators(Table& table) {
  const std::string name = prefix<A, B>();
  const Signature both = {kOid<A>, kOid<B>};
  constexpr Oid kResult = kOid<integers::Wider<A, B>>;
  addComparisons(table, name + "%", both, comparisons<&integers::compare<A, B>>, {.inlined = true});
  table.add({
      strict<&integers::add<A, B>>(name + "pl", both, kResult).inlined(Inline::Add),
      strict<&integers::subtract<A, B>>(name + "mi", both, kResult).inlined(Inline::Subtract),
      strict<&integers::multiply<A, B>>(name + "mul", both, kResult).inlined(Inline::Multiply),
      strict<&integers::divide<A, B>>(name + "div", both, kResult).inlined(Inline::Divide),
  });
  if constexpr (sizeof(A) < sizeof(B)) {
    table.add({strict<&convert<A, B>>(prefix<B>(), {kOid<A>}, kOid<B>).inlined(Inline::Widen)});
  } else if constexpr (sizeof(A) > sizeof(B)) {
    table.add({strict<&integers::narrow<A, B>>(prefix<B>(), {kOid<A>}, kOid<B>)});
  }
}

template <typename T>
void addInteger(Table& table) {
  addIntegerOperators<T, int16_t>(table);
  addIntegerOperators<T, int32_t>(table);
  addIntegerOperators<T, int64_t>(table);
  const std::string name = prefix<T>();
  constexpr Oid kInt = kOid<T>;
  table.add({
      strict<&integers::modulo<T>>(name + "mod", {kInt, kInt}, kInt).inlined(Inline::Modulo),
      strict<&integers::modulo<T>>("mod", {kInt, kInt}, kInt).inlined(Inline::Modulo),
      strict<&integers::negate<T>>(name + "um", {kInt}, kInt).inlined(Inline::Negate),
      strict<&convert<T>>(name + "up", {kInt}, kInt),
      strict<&integers::abs<T>>(name + "abs", {kInt}, kInt),
      strict<&integers::abs<T>>("abs", {kInt}, kInt),
      strict<&integers::bitAnd<T>>(name + "and", {kInt, kInt}, kInt),
      strict<&integers::bitOr<T>>(name + "or", {kInt, kInt}, kInt),
      strict<&integers::bitXor<T>>(name + "xor", {kInt, kInt}, kInt),
      strict<&integers::bitNot<T>>(name + "not", {kInt}, kInt),
      strict<&integers::shiftLeft<T>>(name + "shl", {kInt, Int4}, kInt),
      strict<&integers::shiftRight<T>>(name + "shr", {kInt, Int4}, kInt),
      strict<&convert<T, float>>("float4", {kInt}, Float4).inlined(Inline::Widen),
      strict<&convert<T, double>>("float8", {kInt}, Float8).inlined(Inline::Widen),
      strict<&toNumeric<T>>("numeric", {kInt}, oid::Numeric).inlined(Inline::Widen),
      strict<&floats::toInteger<float, T>>(name, {Float4}, kInt),
      strict<&floats::toInteger<double, T>>(name, {Float8}, kInt),
  });
  if constexpr (kInt != Int2) {
    table.add({strict<&integers::gcd<T>>("gcd", {kInt, kInt}, kInt),
               strict<&integers::lcm<T>>("lcm", {kInt, kInt}, kInt)});
  }
}

template <typename A, typename B>
void addFloatOperators(Table& table) {
  const std::string name = prefix<A, B>();
  const Signature both = {kOid<A>, kOid<B>};
  constexpr Oid kResult = kOid<std::common_type_t<A, B>>;
  addComparisons(table, name + "%", both, comparisons<&floats::compare<A, B>>, {.inlined = true});
  table.add({
      strict<&floats::add<A, B>>(name + "pl", both, kResult).inlined(Inline::Add),
      strict<&floats::subtract<A, B>>(name + "mi", both, kResult).inlined(Inline::Subtract),
      strict<&floats::multiply<A, B>>(name + "mul", both, kResult).inlined(Inline::Multiply),
      strict<&floats::divide<A, B>>(name + "div", both, kResult).inlined(Inline::Divide),
  });
}

template <typename T>
void addFloat(Table& table) {
  addFloatOperators<T, float>(table);
  addFloatOperators<T, double>(table);
  const std::string name = prefix<T>();
  constexpr Oid kFloat = kOid<T>;
  table.add({
      strict<&floats::negate<T>>(name + "um", {kFloat}, kFloat).inlined(Inline::Negate),
      strict<&convert<T>>(name + "up", {kFloat}, kFloat),
      strict<&floats::abs<T>>(name + "abs", {kFloat}, kFloat),
      strict<&floats::abs<T>>("abs", {kFloat}, kFloat),
  });
}

void addDoubleFunctions(Table& table) {
  table.add({
      strict<&convert<float, double>>("float8", {Float4}, Float8).inlined(Inline::Widen),
      strict<&floats::narrow>("float4", {Float8}, Float4),
      strict<&floats::round>("round", {Float8}, Float8),
      strict<&floats::ceil>("ceil", {Float8}, Float8),
      strict<&floats::ceil>("ceiling", {Float8}, Float8),
      strict<&floats::floor>("floor", {Float8}, Float8),
      strict<&floats::truncate>("trunc", {Float8}, Float8),
      strict<&floats::sign>("sign", {Float8}, Float8),
      strict<&floats::sqrt>("sqrt", {Float8}, Float8),
      strict<&floats::sqrt>("dsqrt", {Float8}, Float8),
  });
}

template <auto Rescale>
Status toWhole(Context& context, Numeric value, Numeric& result) {
  return Rescale(context, value, 0, result);
}

Numeric trimScale(Context& context, Numeric value) {
  return numeric::normalize(context.arena, value);
}

Status scale(Numeric value, int32_t& result) {
  result = numeric::displayScale(value);
  return numeric::kindOf(value) == numeric::Kind::Finite ? Status::Ok : Status::Null;
}

/// Before 15.8 and 16.4, round and trunc held the scale within 2000 of zero.
bool roundsAlike(const kernel::CallShape& shape, const kernel::Settings& settings) {
  constexpr int32_t kOldLimit = 2000;
  const int version = settings.serverVersion;
  if (version >= (version < 160000 ? 150008 : 160004)) return true;
  const std::optional<int32_t> digits = constantInteger(shape, 1);
  return digits && *digits >= -kOldLimit && *digits <= kOldLimit;
}

void addNumeric(Table& table) {
  constexpr Oid kNumeric = oid::Numeric;
  const Signature one = {kNumeric};
  const Signature two = {kNumeric, kNumeric};
  addComparisons(table, "numeric_%", two, comparisons<&numeric::compare>, {.inlined = true});
  table.add({
      strict<&numeric::add>("numeric_add", two, kNumeric).inlined(Inline::Add),
      strict<&numeric::subtract>("numeric_sub", two, kNumeric).inlined(Inline::Subtract),
      strict<&numeric::multiply>("numeric_mul", two, kNumeric).inlined(Inline::Multiply),
      strict<&numeric::divide>("numeric_div", two, kNumeric),
      strict<&numeric::divideTruncating>("div", two, kNumeric),
      strict<&numeric::modulo>("numeric_mod", two, kNumeric),
      strict<&numeric::modulo>("mod", two, kNumeric),
      strict<&numeric::negate>("numeric_uminus", one, kNumeric).inlined(Inline::Negate),
      strict<&convert<Numeric>>("numeric_uplus", one, kNumeric),
      strict<&numeric::abs>("numeric_abs", one, kNumeric),
      strict<&numeric::abs>("abs", one, kNumeric),
      strict<&numeric::sign>("sign", one, kNumeric),
      strict<&numeric::sqrt>("sqrt", one, kNumeric),
      strict<&numeric::round>("round", {kNumeric, Int4}, kNumeric).accepts(roundsAlike),
      strict<&numeric::truncate>("trunc", {kNumeric, Int4}, kNumeric).accepts(roundsAlike).infallible(),
      strict<&toWhole<numeric::round>>("round", one, kNumeric),
      strict<&toWhole<numeric::truncate>>("trunc", one, kNumeric).infallible(),
      strict<&numeric::ceil>("ceil", one, kNumeric),
      strict<&numeric::ceil>("ceiling", one, kNumeric),
      strict<&numeric::floor>("floor", one, kNumeric),
      strict<&scale>("scale", one, Int4).infallible(),
      strict<&trimScale>("trim_scale", one, kNumeric),
      strict<&numeric::applyTypmod>("numeric", {kNumeric, Int4}, kNumeric),
      strict<&numeric::fromFloat>("numeric", {Float4}, kNumeric),
      strict<&numeric::fromDouble>("numeric", {Float8}, kNumeric),
      strict<&numeric::toInt16>("int2", one, Int2),
      strict<&numeric::toInt32>("int4", one, Int4),
      strict<&numeric::toInt64>("int8", one, Int8),
      strict<&numeric::toFloat>("float4", one, Float4),
      strict<&numeric::toDouble>("float8", one, Float8),
  });
}

template <typename T>
Status fromText(Context& context, const Site& site, std::string_view text, T& result) {
  return kernel::input::read(context, kernel::input::syntaxOf(site.environment->settings().serverVersion),
                             text, result);
}

template <typename T>
std::string_view toText(Context& context, T value) {
  std::string text;
  if constexpr (std::is_integral_v<T>) {
    text = std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    floats::print(text, value);
  } else {
    numeric::print(text, value);
  }
  return context.arena.copy(text);
}

bool printsShortestFloats(const kernel::CallShape& shape, const kernel::Settings& settings) {
  return kernel::text::Printer::of(shape.arguments[0], settings).has_value();
}

template <typename... Types>
void addTextCasts(Table& table) {
  table.add({
      strict<&fromText<Types>>("io cast", {Text}, kOid<Types>)...,
      strict<&toText<Types>>("io cast", {kOid<Types>}, Text)
          .accepts(std::is_floating_point_v<Types> ? printsShortestFloats : nullptr)...,
  });
}

std::string_view spell(bool value) {
  return value ? "true" : "false";
}

void addBoolean(Table& table) {
  addComparisons(table, "bool%", {Bool, Bool}, comparisons<&integers::compare<bool>>, {.inlined = true});
  table.add({
      strict<&convert<int32_t, bool>>("bool", {Int4}, Bool),
      strict<&convert<bool, int32_t>>("int4", {Bool}, Int4),
      strict<&spell>("text", {Bool}, Text),
      strict<&fromText<bool>>("io cast", {Text}, Bool),
  });
}

}  // namespace

void addNumberFunctions(Table& table) {
  addBoolean(table);
  addInteger<int16_t>(table);
  addInteger<int32_t>(table);
  addInteger<int64_t>(table);
  addFloat<float>(table);
  addFloat<double>(table);
  addDoubleFunctions(table);
  addNumeric(table);
  addTextCasts<int16_t, int32_t, int64_t, float, double, Numeric>(table);
}

}  // namespace domino::ir::functions
