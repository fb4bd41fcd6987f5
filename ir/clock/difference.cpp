// Comparisons in which a row's value is subtracted from the clock, or added to it.
#include <algorithm>

#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
namespace time = kernel::time;
using Test = delta::Crossing::Test;

/// Up to here, `age` counts no months.
constexpr int64_t kShortestMonth = 28 * time::kDay;

/// The subtraction of a row's time from a clock term, or the reverse.
ExprPtr findDistance(const ExprPtr& value) {
  if (const Call* call = asCall(value, {"date_mi", "timestamp_mi", "timestamptz_mi", "age"})) {
    for (const size_t side : {0, 1}) {
      if (isClockTerm(*call->arguments[side]) && !readsClock(*call->arguments[1 - side])) return bare(value);
    }
  }
  for (const ExprPtr& child : children(*value)) {
    if (ExprPtr found = findDistance(child)) return found;
  }
  return nullptr;
}

/// The least distance, up to a limit either way, at which a test differs from what it is far below.
std::optional<int64_t> turningPoint(const ExprPtr& test, int64_t limit, bool above,
                                    const kernel::Settings& settings) try {
  kernel::Environment environment(settings);
  TimeFunction function(test, environment);
  const auto hasTurned = [&](int64_t distance) { return function.at(distance) == std::string{1, above}; };
  int64_t low = -1;
  int64_t high = 1;
  for (; hasTurned(low); low *= 2) {
    if (-low > limit) return std::nullopt;
  }
  for (; !hasTurned(high); high *= 2) {
    if (high > limit) return std::nullopt;
  }
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (hasTurned(middle) ? high : low) = middle;
  }
  return high;
} catch (const TimeFunction::Failure&) {
  return std::nullopt;
}

ExprPtr minus(const ExprPtr& time, int64_t distance) {
  const Oid type = time->type.base;
  if (distance == 0) return time;
  if (type == oid::Date)
    return builtinCall("date_mii", {time, int4Constant(static_cast<int32_t>(distance))}, type, "-");
  const ExprPtr step = makeConstant(kernel::builtinType(oid::Interval), {.interval = {distance, 0, 0}});
  return builtinCall(typeNameOf(type) + "_mi_interval", {time, step}, type, "-");
}

/// An equality or an inequality, with another comparison of the same types in its place.
ExprPtr withComparison(const ExprPtr& test, std::string_view name) {
  Call call = std::get<Call>(test->node);
  call.name.replace(call.name.rfind(call.spelling == "=" ? "eq" : "ne"), name.size(), name);
  return makeExpression(test->type, std::move(call));
}

/// The operands of a sum, each with its sign.
class Sum {
 public:
  struct Operand {
    ExprPtr value;
    bool isNegative;
  };

  void add(const ExprPtr& value, bool isNegative) {
    const auto* call = std::get_if<Call>(&bare(value)->node);
    if (!call || !readsClock(*value) || isClockTerm(*value)) return operands.push_back({value, isNegative});
    const std::string_view name = call->name;
    const bool isOfIntegers = name.starts_with("int") && !name.starts_with("inter");
    const bool adds =
        (isOfIntegers && name.ends_with("pl")) || asCall(value, {"numeric_add", "date_pli", "interval_pl"});
    const bool subtracts = (isOfIntegers && name.ends_with("mi")) ||
                           asCall(value, {"numeric_sub", "date_mii", "date_mi", "interval_mi", "timestamp_mi",
                                          "timestamptz_mi"});
    if (adds || subtracts) {
      add(call->arguments[0], isNegative);
      add(call->arguments[1], isNegative != subtracts);
    } else if (asCall(value, {"int8", "numeric"}) && call->arguments.size() == 1 &&
               isInteger(*call->arguments[0])) {
      add(call->arguments[0], isNegative);
    } else if (name == "extract" && unitOf(*call) == time::Unit::Epoch &&
               asCall(call->arguments[1], {"timestamp_mi", "timestamptz_mi"})) {
      add(call->arguments[1], isNegative);
    } else {
      operands.push_back({value, isNegative});
    }
  }

  static bool isInteger(const Expression& value) {
    return value.type.base == oid::Int2 || value.type.base == oid::Int4 || value.type.base == oid::Int8;
  }

  std::vector<Operand> operands;
};

ExprPtr number(std::string_view name, std::string_view spelling, const ExprPtr& a, const ExprPtr& b) {
  return builtinCall(name, {a, b}, oid::Numeric, spelling);
}

ExprPtr number(const std::string& text) {
  const Type type = kernel::builtinType(oid::Numeric);
  return makeExpression(type, Constant{kernel::parseLiteral(type, text), text});
}

/// As a numeric: days for a date, and seconds for a timestamp or an interval. Null for a float or a time of
/// day.
ExprPtr measure(const ExprPtr& value) {
  const auto extract = [&](const char* unit) {
    return builtinCall("extract", {textConstant(unit), value}, oid::Numeric);
  };
  const Oid type = value->type.base;
  if (type == oid::Numeric || Sum::isInteger(*value)) return castTo(oid::Numeric, value);
  if (type == oid::Date)
    return measure(
        builtinCall("date_mi", {value, makeConstant(kernel::builtinType(type), 0)}, oid::Int4, "-"));
  if (type == oid::Timestamp || type == oid::Timestamptz) return extract("epoch");
  if (type != oid::Interval) return nullptr;
  // A comparison counts a year as 360 days, and `extract` as 365.25.
  return number("numeric_sub", "-", extract("epoch"),
                number("numeric_mul", "*", extract("year"), number("453600")));
}

ExprPtr isMeasurable(const ExprPtr& value) {
  if (Sum::isInteger(*value)) return nullptr;
  if (value->type.base != oid::Numeric) return makeIsFinite(value);
  // It is NaN for all that is not finite.
  return builtinCall("numeric_eq", {number("numeric_mul", "*", value, number("0")), number("0")}, oid::Bool,
                     "=");
}

bool isTimestamp(const ExprPtr& value) {
  return value->type.base == oid::Timestamp || value->type.base == oid::Timestamptz;
}

/// A timestamp in days, for a comparison with dates. Between two midnights it is half-way.
ExprPtr measureInDays(const ExprPtr& moment) {
  const Oid type = moment->type.base;
  const ExprPtr date = castTo(oid::Date, moment);
  const auto is = [&](const std::string& name, std::string_view spelling) {
    return builtinCall(typeNameOf(type) + name, {moment, castTo(type, date)}, oid::Bool, spelling);
  };
  return number("numeric_add", "+", measure(date),
                makeCase({{is("_gt", ">"), number("0.5")}, {is("_lt", "<"), number("-0.5")}}, number("0")));
}

}  // namespace

// The test turns at one distance, which is found by bisection. So the function may round as it likes.
std::optional<ClockComparison> byDistance(const ExprPtr& test, const Comparison& comparison,
                                          const kernel::Settings& settings) {
  const ExprPtr distance = findDistance(comparison.left);
  if (!distance) return std::nullopt;
  const Call& call = std::get<Call>(distance->node);
  const bool isClockFirst = readsClock(*call.arguments[0]);
  const ExprPtr& own = call.arguments[isClockFirst ? 1 : 0];
  const Type type = kernel::builtinType(own->type.base);
  int64_t limit = (int64_t{1} << 20) * (type.base == oid::Date ? 1 : time::kDay);
  const bool isAge = call.name == "age";
  if (isAge) {
    const auto zone = type.base == oid::Timestamp ? time::Zone() : time::Zone::ofSession(settings);
    if (distance != bare(comparison.left) || !zone || zone->largestShift() != 0) return std::nullopt;
    limit = kShortestMonth;
  }

  const ExprPtr standIn =
      builtinCall(typeNameOf(type.base) + "_mi", {variable("distance", type), makeConstant(type, 0)},
                  distance->type.base);
  const auto ofDistance = [&](const ExprPtr& expression) {
    return transform(expression, [&](const ExprPtr& part) { return part == distance ? standIn : part; });
  };
  const ExprPtr general = ofDistance(test);
  if (readsClock(*general) || !TimeFunction::hasKernels(*general, settings) ||
      !rises(*ofDistance(comparison.left)))
    return std::nullopt;

  // Each is a test, and what it gives for long distances.
  std::vector<std::pair<ExprPtr, bool>> inequalities{{general, comparison.test.above}};
  const bool isEquality = comparison.test.below == comparison.test.above;
  if (isEquality) {
    const bool isLeft = children(*test).front() == comparison.left;
    inequalities = {{withComparison(general, "ge"), isLeft}, {withComparison(general, "le"), !isLeft}};
  }
  ClockComparison result{.isNegated = isEquality && !comparison.test.equal, .isOrdinary = makeIsFinite(own)};
  for (const auto& [inequality, above] : inequalities) {
    const std::optional<int64_t> turn = turningPoint(inequality, limit, above, settings);
    if (!turn || std::abs(*turn) >= limit) return std::nullopt;
    result.parts.push_back({own, isClockFirst ? Test{above, above, !above} : Test{!above, above, above},
                            minus(call.arguments[isClockFirst ? 0 : 1], isClockFirst ? *turn : -*turn)});
  }
  return result;
}

std::optional<ClockComparison> bySum(const Comparison& comparison) {
  Sum sum;
  std::vector<ExprPtr> conditions;
  const bool countsDays = comparison.left->type.base == oid::Date && isTimestamp(comparison.right);
  if (isTimestamp(comparison.left) || (countsDays && readsClock(*comparison.right))) return std::nullopt;
  if (countsDays) conditions.push_back(makeIsFinite(comparison.right));
  sum.add(comparison.left, false);
  sum.add(countsDays ? measureInDays(comparison.right) : comparison.right, true);
  const auto others = std::ranges::stable_partition(
      sum.operands, [](const Sum::Operand& each) { return readsClock(*each.value); });
  const Sum::Operand clock = sum.operands.front();
  if (others.size() + 1 != sum.operands.size() || !isClockTerm(*clock.value) ||
      std::ranges::any_of(sum.operands, [](const Sum::Operand& each) { return !measure(each.value); }))
    return std::nullopt;

  // The others move to the far side of the clock term.
  ExprPtr position = number("0");
  for (const auto& [value, isNegative] : others) {
    position = isNegative == clock.isNegative ? number("numeric_sub", "-", position, measure(value))
                                              : number("numeric_add", "+", position, measure(value));
    conditions.push_back(isMeasurable(value));
  }
  return ClockComparison{.parts = {{position, (clock.isNegative ? comparison : comparison.mirrored()).test,
                                    measure(clock.value)}},
                         .isOrdinary = makeAnd(conditions)};
}

}  // namespace domino::ir
