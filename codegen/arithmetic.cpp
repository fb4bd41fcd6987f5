#include "codegen/arithmetic.h"

#include <algorithm>
#include <array>

#include "kernel/number/numeric.h"

namespace domino::codegen {

namespace {

using ir::Inline;

bool isComparison(Inline operation) {
  return operation >= Inline::Equal && operation <= Inline::GreaterOrEqual;
}

/// From an order's `<` and `=`.
template <typename Less, typename Equal>
Value compare(Inline operation, Value a, Value b, const Less& less, const Equal& equal) {
  switch (operation) {
    case Inline::Equal:
      return equal(a, b);
    case Inline::NotEqual:
      return !equal(a, b);
    case Inline::Less:
      return less(a, b);
    case Inline::LessOrEqual:
      return !less(b, a);
    case Inline::Greater:
      return less(b, a);
    default:
      return !less(a, b);
  }
}

Value compareIntegers(Inline operation, Value a, Value b) {
  const Machine wider = std::max({a.type(), b.type(), Machine::I8});
  return compare(
      operation, a.to(wider), b.to(wider), [](Value x, Value y) { return x < y; },
      [](Value x, Value y) { return x == y; });
}

Value isNan(Value value) {
  return value.operator!=(value);
}

/// NaN equals itself, and is greater than all else.
Value compareFloats(Inline operation, Value a, Value b) {
  return compare(
      operation, a.to(Machine::F64), b.to(Machine::F64),
      [](Value x, Value y) { return !(isNan(x) | (x >= y)); },
      [](Value x, Value y) { return (x == y) | (isNan(x) & isNan(y)); });
}

Checked computeWords(Emitter& e, Inline operation, Value a, Value b) {
  switch (operation) {
    case Inline::Add:
      return e.add(a, b);
    case Inline::Subtract:
      return e.subtract(a, b);
    case Inline::Multiply:
      return e.multiply(a, b);
    case Inline::Negate:
      return e.subtract(a & 0, a);
    default: {
      const Value mayTrap = (b == 0) | (b == -1);
      const Value divisor = e.select(!mayTrap, b, e.number(b.type(), 1));
      return {operation == Inline::Divide ? a / divisor : a % divisor, mayTrap};
    }
  }
}

Shortcut computeIntegers(Emitter& e, Inline operation, Rep rep, Value a, Value b) {
  // No argument is wider than the result.
  const Checked result = computeWords(e, operation, a.to(machineOf(rep)), b.to(machineOf(rep)));
  return {SqlValue::of(e, rep, result.value), result.overflow};
}

std::optional<Shortcut> computeFloats(Emitter& e, Inline operation, Rep rep, Value a, Value b) {
  a = a.to(machineOf(rep));
  b = b.to(machineOf(rep));
  const auto unlessFinite = [&](Value result, Value mayHaveUnderflowed) {
    return Shortcut{SqlValue::of(e, rep, result), isNan(result * 0) | mayHaveUnderflowed};
  };
  switch (operation) {
    case Inline::Negate:
      return Shortcut{SqlValue::of(e, rep, -a)};
    case Inline::Add:
      return unlessFinite(a + b, e.bit(false));
    case Inline::Subtract:
      return unlessFinite(a - b, e.bit(false));
    case Inline::Multiply:
      return unlessFinite(a * b, a * b == 0);
    case Inline::Divide:
      return unlessFinite(a / b, a / b == 0);
    default:
      return std::nullopt;
  }
}

/// The coefficients of two short numerics at the greater of their scales.
struct Aligned {
  Value a;
  Value b;
  Value scale;
  Value missed;
};

Aligned align(Emitter& e, const SqlValue& a, const SqlValue& b) {
  std::array<int64_t, 19> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  const Value table = e.data({reinterpret_cast<const char*>(powers.data()), sizeof powers});

  const Value scale = e.select(a.high > b.high, a.high, b.high);
  const auto rescale = [&](const SqlValue& value) {
    const Value digits = scale - value.high;
    const Value inTable = (digits >= 0) & (digits < std::ssize(powers));
    const Value power = e.loadWord(table + e.select(inTable, digits, e.word(0)) * sizeof(int64_t));
    const Checked product = e.multiply(value.low, power);
    return Checked{product.value, product.overflow | !inTable};
  };
  const Checked left = rescale(a);
  const Checked right = rescale(b);
  return {left.value, right.value, scale, left.overflow | right.overflow};
}

std::optional<Shortcut> computeNumerics(Emitter& e, Inline operation, const SqlValue& a, const SqlValue& b) {
  const Value isWide = (a.wideSize() | b.wideSize()) != 0;
  const auto numeric = [&](const Checked& coefficient, Value scale, Value missed) {
    return Shortcut{{Rep::Numeric, e.bit(false), coefficient.value, scale}, missed | coefficient.overflow};
  };
  if (operation == Inline::Negate) return numeric(computeWords(e, operation, a.low, a.low), a.high, isWide);
  if (operation == Inline::Multiply) {
    const Value scale = a.high + b.high;
    return numeric(e.multiply(a.low, b.low), scale, isWide | (scale > kernel::numeric::kMaxScale));
  }
  if (operation == Inline::Divide || operation == Inline::Modulo) return std::nullopt;

  const Aligned aligned = align(e, a, b);
  const Value missed = isWide | aligned.missed;
  if (isComparison(operation)) {
    return Shortcut{SqlValue::of(e, Rep::Bool, compareIntegers(operation, aligned.a, aligned.b)), missed};
  }
  return numeric(computeWords(e, operation, aligned.a, aligned.b), aligned.scale, missed);
}

/// Dates and times have infinities and ranges of their own.
bool isOnPlainIntegers(const ir::Expression& call) {
  const auto isPlain = [](const ir::Type& type) {
    return type.base == kernel::oid::Int2 || type.base == kernel::oid::Int4 || type.base == kernel::oid::Int8;
  };
  const auto& arguments = std::get<ir::Call>(call.node).arguments;
  return isPlain(call.type) &&
         std::all_of(arguments.begin(), arguments.end(),
                     [&](const ir::ExprPtr& argument) { return isPlain(argument->type); });
}

}  // namespace

bool hasVectorShortcut(Inline operation, const ir::Expression& call) {
  const Rep rep = std::get<ir::Call>(call.node).arguments.front()->type.rep();
  const bool isFloat = rep == Rep::Float32 || rep == Rep::Float64;
  if (operation == Inline::None || rep == Rep::Bool || !(isFloat || isInteger(rep))) return false;
  if (operation == Inline::Widen) return call.type.rep() != Rep::Numeric;
  return isComparison(operation) || (isFloat ? operation != Inline::Modulo : isOnPlainIntegers(call));
}

std::optional<Shortcut> emitShortcut(Emitter& e, Inline operation, const ir::Expression& call,
                                     std::span<const SqlValue> arguments) {
  if (operation == Inline::None) return std::nullopt;
  const Rep rep = call.type.rep();
  const SqlValue& a = arguments.front();
  const SqlValue& b = arguments.back();
  if (operation == Inline::Widen) return Shortcut{SqlValue::of(e, rep, a.low.to(machineOf(rep)))};
  if (a.rep == Rep::Numeric) return computeNumerics(e, operation, a, b);
  if (isComparison(operation)) {
    const Value holds = (a.low.isFloat() ? compareFloats : compareIntegers)(operation, a.low, b.low);
    return Shortcut{SqlValue::of(e, Rep::Bool, holds)};
  }
  if (a.low.isFloat()) return computeFloats(e, operation, rep, a.low, b.low);
  if (isOnPlainIntegers(call)) return computeIntegers(e, operation, rep, a.low, b.low);
  return std::nullopt;
}

}  // namespace domino::codegen
