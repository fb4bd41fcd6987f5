#include "ir/clock/terms.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
using kernel::time::Unit;
using Names = std::initializer_list<std::string_view>;

constexpr std::string_view kClock = "clock";
constexpr std::string_view kVariable = "variable";

bool isAmong(std::string_view name, Names names) {
  return std::ranges::count(names, name) > 0;
}

bool isCall(const Expression& expression, std::string_view name) {
  const auto* call = std::get_if<Call>(&expression.node);
  return call && call->name == name && call->arguments.empty();
}

/// An operator of integers or floats, whose names are like `int48pl`; or else one of the others.
bool isOperation(const Call& call, std::string_view suffix, Names others) {
  const std::string_view name = call.name;
  const bool isOfNumbers =
      (name.starts_with("int") && !name.starts_with("inter")) || name.starts_with("float");
  return (isOfNumbers && name.ends_with(suffix)) || isAmong(name, others);
}

bool adds(const Call& call) {
  return isOperation(call, "pl", {"numeric_add", "date_pli", "interval_pl"});
}

bool multiplies(const Call& call) {
  return isOperation(call, "mul", {"numeric_mul"});
}

bool divides(const Call& call) {
  return isOperation(call, "div", {"numeric_div"});
}

/// Subtractions, shifts, casts and roundings.
bool risesWithFirst(const Call& call) {
  if (call.arguments.empty() || call.arguments.front()->type.rep() == kernel::Rep::Bytes) return false;
  return isOperation(
             call, "mi",
             {"numeric_sub", "date_mii", "date_mi", "timestamp_mi", "timestamptz_mi", "interval_mi",
              "timestamp_pl_interval", "timestamptz_pl_interval", "date_pl_interval", "timestamp_mi_interval",
              "timestamptz_mi_interval", "date_mi_interval", "datetime_pl"}) ||
         isAmong(call.name, {"date", "timestamp", "timestamptz", "to_timestamp", "int4", "int8", "float8",
                             "numeric", "round", "floor", "ceil", "ceiling", "trunc"});
}

bool extracts(const Call& call) {
  return isAmong(call.name, {"extract", "date_part"});
}

const Constant* constantIn(const Expression& expression) {
  if (const auto* relabel = std::get_if<Relabel>(&expression.node)) return constantIn(*relabel->input);
  const auto* constant = std::get_if<Constant>(&expression.node);
  return constant && constant->wire ? constant : nullptr;
}

bool isPositive(const Expression& number) {
  const Constant* constant = constantIn(number);
  return constant && std::strtod(constant->text.c_str(), nullptr) > 0;
}

bool isMonth(const Expression& value) {
  const auto* call = std::get_if<Call>(&value.node);
  if (!call) return integerValue(value) >= 1 && integerValue(value) <= 12;
  return call->name == "int4" ? isMonth(*call->arguments[0])
                              : extracts(*call) && unitOf(*call) == Unit::Month;
}

bool picksExtreme(const Call& call) {
  return isAmong(call.name, {"greatest", "least"}) &&
         call.arguments.front()->type.rep() != kernel::Rep::Bytes;
}

bool isDifference(const Expression& value) {
  const auto* call = std::get_if<Call>(&value.node);
  return call && isAmong(call->name, {"timestamp_mi", "timestamptz_mi"});
}

/// Of the functions whose first argument is a unit, a stride or a zone.
bool risesWithSecond(const Call& call) {
  const Expression& value = *call.arguments[1];
  const std::optional<Unit> unit = unitOf(call);
  // Only in a difference do the days and the time have one sign.
  if (value.type.base == oid::Interval) {
    return unit == Unit::Epoch ||
           (isDifference(value) && (unit == Unit::Day || (unit && call.name == "date_trunc")));
  }
  if (value.type.base != oid::Date && value.type.base != oid::Timestamp &&
      value.type.base != oid::Timestamptz)
    return false;
  if (extracts(call)) return unit >= Unit::Year && unit <= Unit::IsoYear;
  return isAmong(call.name, {"date_trunc", "date_bin", "timezone"});
}

/// A format of to_char that shows no part of a minute.
bool showsMinutesAtMost(const Expression& format) {
  const Constant* constant = constantIn(format);
  if (!constant) return false;
  std::string text = constant->text;
  std::ranges::transform(text, text.begin(), [](char c) { return c | ' '; });
  return std::ranges::none_of(Names{"ss", "ms", "us", "ff"},
                              [&](std::string_view field) { return text.find(field) != std::string::npos; });
}

bool dropsSeconds(const Call& call) {
  if (call.name == "to_char") return showsMinutesAtMost(*call.arguments[1]);
  if (call.name == "date_bin") {
    const Constant* stride = constantIn(*call.arguments[0]);
    return stride && kernel::time::span(kernel::fromWire(kernel::Rep::Interval, *stride->wire).interval) >=
                         kernel::time::kMinute;
  }
  return call.name == "date" || (unitOf(call) >= Unit::Minute && unitOf(call) != Unit::Epoch);
}

bool compares(const Call& call) {
  return call.isOperator && isAmong(call.spelling, {"<", "<=", "=", "<>", ">=", ">"});
}

/// A user's function has no name, and an extension's has a dot.
bool isBuiltIn(const Call& call) {
  return !call.name.empty() && call.name.find('.') == std::string::npos;
}

bool fitsTerm(const Expression& part) {
  const auto* call = std::get_if<Call>(&part.node);
  if (!call) return std::holds_alternative<Constant>(part.node) || std::holds_alternative<Relabel>(part.node);
  if (isClockValue(part)) return true;
  if (!isBuiltIn(*call) || part.type.oid != part.type.base || part.type.fields) return false;
  return !readsClock(part) || isArithmetic(*call) || call->name == "to_char";
}

}  // namespace

ExprPtr clockValue() {
  return makeExpression(kernel::builtinType(oid::Timestamptz),
                        Call{.name = std::string(kClock), .spelling = "now"});
}

bool isClockValue(const Expression& expression) {
  return isCall(expression, kClock);
}

bool readsClock(const Expression& expression) {
  return contains(expression, isClockValue);
}

ExprPtr variable(std::string name, Type type) {
  return makeExpression(std::move(type), Call{.name = std::string(kVariable), .spelling = std::move(name)});
}

bool varies(const Expression& expression) {
  return contains(expression,
                  [](const Expression& part) { return isClockValue(part) || isCall(part, kVariable); });
}

bool isArithmetic(const Call& call) {
  if (divides(call)) return isPositive(*call.arguments[1]);
  if (call.name == "make_date") return isMonth(*call.arguments[1]) && integerValue(*call.arguments[2]) == 1;
  if (call.name == "timezone") return call.arguments.back()->type.base != oid::Timetz;
  if (compares(call)) return isBuiltIn(call) && call.arguments[0]->type.rep() != kernel::Rep::Bytes;
  return adds(call) || multiplies(call) || risesWithFirst(call) || extracts(call) ||
         isAmong(call.name, {"date_trunc", "date_bin", "age", "time", "time_pl_interval", "time_mi_interval",
                             "interval_mul", "mul_d_interval", "interval_um"}) ||
         picksExtreme(call);
}

bool isClockTerm(const Expression& expression) {
  return readsClock(expression) && !contains(expression, std::not_fn(fitsTerm));
}

bool isCoarse(const Expression& term) {
  if (isClockValue(term)) return false;
  const auto* call = std::get_if<Call>(&term.node);
  if (call && readsClock(term) && (dropsSeconds(*call) || compares(*call))) return true;
  return std::ranges::all_of(children(term), [](const ExprPtr& part) { return isCoarse(*part); });
}

std::optional<size_t> risingArgument(const Call& call) {
  const auto isVarying = [](const ExprPtr& argument) { return varies(*argument); };
  if (std::ranges::count_if(call.arguments, isVarying) != 1) return std::nullopt;
  const size_t position = std::ranges::find_if(call.arguments, isVarying) - call.arguments.begin();
  const bool grows =
      adds(call) || picksExtreme(call) || (multiplies(call) && isPositive(*call.arguments[1 - position])) ||
      (position == 0 && (divides(call) ? isPositive(*call.arguments[1]) : risesWithFirst(call))) ||
      (position == 1 && risesWithSecond(call));
  return grows ? std::optional(position) : std::nullopt;
}

bool rises(const Expression& expression) {
  if (const auto* relabel = std::get_if<Relabel>(&expression.node)) return rises(*relabel->input);
  const auto* call = std::get_if<Call>(&expression.node);
  if (!call || call->arguments.empty()) return varies(expression) && call;
  const std::optional<size_t> argument = risingArgument(*call);
  return argument && rises(*call->arguments[*argument]);
}

std::optional<Unit> unitOf(const Call& call) {
  const Constant* name =
      extracts(call) || call.name == "date_trunc" ? constantIn(*call.arguments[0]) : nullptr;
  return name ? kernel::time::parseUnit(*name->wire) : std::nullopt;
}

ClockPace clockPaceOf(const delta::Plan& plan) {
  ClockPace pace = ClockPace::None;
  for (const delta::Operator& op : plan.operators) {
    const auto* map = std::get_if<delta::ClockMap>(&op.node);
    if (map &&
        !std::ranges::all_of(map->assignments, [](const Assignment& each) { return isCoarse(*each.value); }))
      return ClockPace::Periodic;
    if (map || std::holds_alternative<delta::Crossing>(op.node)) pace = ClockPace::Exact;
  }
  return pace;
}

}  // namespace domino::ir
