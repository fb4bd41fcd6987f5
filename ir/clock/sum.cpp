// Comparisons of sums and differences in which one operand is a clock term.
#include <algorithm>

#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "kernel/wire.h"

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
namespace time = kernel::time;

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
               oid::isInteger(call->arguments[0]->type.base)) {
      add(call->arguments[0], isNegative);
    } else if (name == "extract" && unitOf(*call) == time::Unit::Epoch &&
               asCall(call->arguments[1], {"timestamp_mi", "timestamptz_mi"})) {
      add(call->arguments[1], isNegative);
    } else {
      operands.push_back({value, isNegative});
    }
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
  if (type == oid::Numeric || oid::isInteger(type)) return castTo(oid::Numeric, value);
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
  if (oid::isInteger(value->type.base)) return nullptr;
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
