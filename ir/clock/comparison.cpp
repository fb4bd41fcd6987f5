#include "ir/clock/comparison.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
namespace time = kernel::time;

/// Within each kind, a comparison converts the earlier type to the later.
constexpr std::pair<Oid, std::string_view> kTypes[] = {
    {oid::Date, "date"},       {oid::Timestamp, "timestamp"}, {oid::Timestamptz, "timestamptz"},
    {oid::Int2, "int2"},       {oid::Int4, "int4"},           {oid::Int8, "int8"},
    {oid::Numeric, "numeric"}, {oid::Float4, "float4"},       {oid::Float8, "float8"}};

const auto* entryOf(Oid type) {
  return std::ranges::find(kTypes, type, &std::pair<Oid, std::string_view>::first);
}

/// A cast to another kind of time fails near the ends of the range, where a comparison does not.
ExprPtr isCastable(const ExprPtr& value) {
  constexpr int64_t kMargin = 2;
  const Oid type = value->type.base;
  const auto compare = [&](const std::string& name, std::string_view spelling, int64_t date) {
    const ExprPtr limit =
        makeConstant(kernel::builtinType(type), type == oid::Date ? date : date * time::kDay);
    return builtinCall(typeNameOf(type) + name, {value, limit}, oid::Bool, spelling);
  };
  return makeAnd({compare("_gt", ">", time::kFirstDate + kMargin),
                  compare("_lt", "<", time::kEndTimestampDate - kMargin)});
}

/// The left side is a row's, and the right side is the clock's. Gives them one type.
ClockComparison unified(const Comparison& comparison) {
  const Oid own = comparison.left->type.base;
  const Oid other = comparison.right->type.base;
  const Oid type = laterType(own, other);
  const bool mayFail = own != type && (own == oid::Date || own == oid::Timestamp);
  return {.parts = {{castTo(type, comparison.left), comparison.test, castTo(type, comparison.right)}},
          .isOrdinary = mayFail ? isCastable(comparison.left) : nullptr};
}

/// For `at > now() - lifetime`. An interval's months and days are applied first, and depend on the calendar,
/// so they stay with the clock. They have few values. The rest can move to the row's side.
std::optional<ClockComparison> byCalendar(const Comparison& comparison) {
  const Call* shift =
      asCall(comparison.right, {"timestamp_pl_interval", "timestamptz_pl_interval", "date_pl_interval",
                                "timestamp_mi_interval", "timestamptz_mi_interval", "date_mi_interval"});
  const Oid type = comparison.right->type.base;
  if (!shift || !isClockTerm(*shift->arguments[0]) || readsClock(*shift->arguments[1]) ||
      entryOf(comparison.left->type.base) > entryOf(type))
    return std::nullopt;
  const ExprPtr& step = shift->arguments[1];
  ClockComparison result = unified(comparison);
  ClockComparison::Part& part = result.parts.front();
  part.key = builtinCall("date_trunc", {textConstant("day"), step}, oid::Interval);
  part.threshold = mapChildren(bare(comparison.right),
                               [&](const ExprPtr& each) { return each == step ? part.key : each; });
  const bool adds = shift->name.ends_with("pl_interval");
  part.position =
      builtinCall(typeNameOf(type) + (adds ? "_mi_interval" : "_pl_interval"),
                  {part.position, builtinCall("interval_mi", {step, part.key}, oid::Interval, "-")}, type,
                  adds ? "-" : "+");
  result.isOrdinary = makeAnd({result.isOrdinary, makeIsFinite(step)});
  return result;
}

}  // namespace

std::optional<Comparison> asComparison(const Expression& test) {
  const auto* call = std::get_if<Call>(&test.node);
  if (!call || !call->isOperator || test.type.base != oid::Bool || !isArithmetic(*call)) return std::nullopt;
  const auto has = [&](char sign) { return call->spelling.find(sign) != std::string::npos; };
  return Comparison{call->arguments[0], {has('<'), has('='), has('>')}, call->arguments[1]};
}

bool hasPosition(Oid type) {
  return entryOf(type) != std::end(kTypes);
}

Oid laterType(Oid a, Oid b) {
  return entryOf(a) < entryOf(b) ? b : a;
}

ExprPtr bare(const ExprPtr& expression) {
  const auto* relabel = std::get_if<Relabel>(&expression->node);
  return relabel && relabel->input->type.base == expression->type.base ? bare(relabel->input) : expression;
}

const Call* asCall(const ExprPtr& expression, std::initializer_list<std::string_view> names) {
  const auto* call = std::get_if<Call>(&bare(expression)->node);
  return call && std::ranges::count(names, call->name) > 0 ? call : nullptr;
}

std::string typeNameOf(Oid type) {
  return std::string(entryOf(type)->second);
}

ExprPtr castTo(Oid type, const ExprPtr& value) {
  return value->type.base == type ? value : builtinCall(typeNameOf(type), {value}, type);
}

ExprPtr textConstant(const std::string& text) {
  return makeExpression(kernel::builtinType(oid::Text), Constant{text, text});
}

ExprPtr makeIsFinite(const ExprPtr& value) {
  return builtinCall("isfinite", {value}, oid::Bool);
}

std::optional<ClockComparison> asClockComparison(const ExprPtr& test, const kernel::Settings& settings) {
  std::optional<Comparison> comparison = asComparison(*test);
  if (!comparison || !readsClock(*test) || usedColumns(*test).empty()) return std::nullopt;
  if (!readsClock(*comparison->left)) comparison = comparison->mirrored();
  if (!readsClock(*comparison->right)) {
    if (isClockTerm(*comparison->left)) return unified(comparison->mirrored());
    if (auto found = byCalendar(comparison->mirrored())) return found;
    if (auto found = byDistance(test, *comparison, settings)) return found;
  }
  return bySum(*comparison);
}

ExprPtr compareEachBranch(const ExprPtr& test) {
  if (!asComparison(*test)) return nullptr;
  for (const ExprPtr& side : children(*test)) {
    Case choice;
    const ExprPtr value = bare(side);
    if (const auto* written = std::get_if<Case>(&value->node)) choice = *written;
    if (const auto* coalesce = std::get_if<Coalesce>(&value->node)) {
      for (const ExprPtr& operand : coalesce->operands)
        choice.branches.push_back({makeIsNotNull(operand), operand});
      choice.otherwise = choice.branches.back().result;
      choice.branches.pop_back();
    }
    bool givesClock = false;
    const auto compare = [&](ExprPtr& result) {
      givesClock |= readsClock(*result);
      result = mapChildren(test, [&](const ExprPtr& each) { return each == side ? result : each; });
    };
    for (Case::Branch& branch : choice.branches) compare(branch.result);
    if (choice.otherwise) compare(choice.otherwise);
    if (givesClock) return makeExpression(test->type, std::move(choice));
  }
  return nullptr;
}

}  // namespace domino::ir
