// Moves inequalities from a Filter into the Join before it, which can then look its partners up by order.
//
// A Band's values are computed for every row of their side, also for one that has no partner. So none may
// fail. A bound that would is opened wide instead, and the Filter raises its error for the pairs that result.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/time_function.h"
#include "ir/plan/fields.h"
#include "ir/plan/passes.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::delta {
namespace {

namespace oid = kernel::oid;
using ir::ExprPtr;

struct IntegerType {
  ir::Oid type;
  const char* name;
  int64_t greatest;
};
constexpr IntegerType kIntegers[] = {
    {oid::Int2, "smallint", INT16_MAX}, {oid::Int4, "integer", INT32_MAX}, {oid::Int8, "bigint", INT64_MAX}};

const IntegerType* asInteger(ir::Oid type) {
  const auto* found = std::ranges::find(kIntegers, type, &IntegerType::type);
  return found != std::end(kIntegers) ? found : nullptr;
}

ExprPtr extremeOf(ir::Oid base, bool isLeast) {
  const ir::Type type = kernel::builtinType(base);
  if (base == oid::Numeric || base == oid::Float4 || base == oid::Float8) {
    const std::string text = isLeast ? "-Infinity" : "Infinity";
    return ir::makeExpression(type, ir::Constant{kernel::parseLiteral(type, text).value(), text});
  }
  // The infinities of dates and timestamps are the ends of their integers.
  const IntegerType* integer = asInteger(base == oid::Date ? oid::Int4 : base);
  const int64_t greatest = integer ? integer->greatest : INT64_MAX;
  return ir::makeConstant(type, isLeast ? -greatest - 1 : greatest);
}

/// Whether the call fails only far beyond the values that people store, if at all.
bool isSafeInPractice(const ir::Expression& expression, const ir::Call& call) {
  const ir::Oid type = expression.type.base;
  const std::string_view name = call.name;
  if (name == "numeric_div" || name == "float8div" || (name.starts_with("int") && name.ends_with("div"))) {
    const auto* divisor = std::get_if<ir::Constant>(&call.arguments[1]->node);
    return divisor && !divisor->text.starts_with('-') && divisor->text.find_first_of("123456789") == 0;
  }
  if (name == "date" || name == "timestamp" || name == "timestamptz") return true;
  const bool isWide = type == oid::Numeric || type == oid::Float8 || type == oid::Date ||
                      type == oid::Timestamp || type == oid::Timestamptz || type == oid::Interval;
  return isWide && call.isOperator && (call.spelling == "+" || call.spelling == "-" || call.spelling == "*");
}

/// Tells when an expression fails, with tests that cannot fail themselves if they are made in order.
class Faults {
 public:
  explicit Faults(const kernel::Settings& settings) : settings_(settings) {}

  /// False if that cannot be told.
  bool add(const ExprPtr& value) {
    if (!ir::isFallible(*value, settings_)) return true;
    if (const auto* relabel = std::get_if<ir::Relabel>(&value->node)) return add(relabel->input);
    if (const auto* choice = std::get_if<ir::Case>(&value->node)) {
      const ir::Case::Branch& first = choice->branches.front();
      const auto* raise = std::get_if<ir::Raise>(&first.result->node);
      if (!raise || choice->branches.size() > 1 || ir::isFallible(*first.condition, settings_)) return false;
      note(first.condition, *raise);
      return add(choice->otherwise);
    }
    const auto* call = std::get_if<ir::Call>(&value->node);
    if (!call || !std::ranges::all_of(call->arguments, [&](const ExprPtr& each) { return add(each); }))
      return false;
    const auto placeholder = [](const ExprPtr& argument) { return ir::reference(0, argument->type); };
    return !ir::isFallible(*ir::mapChildren(value, placeholder), settings_) ||
           isSafeInPractice(*value, *call) || addOverflow(*value, *call);
  }

  /// Each result raises an error.
  std::vector<ir::Case::Branch> branches;

 private:
  void note(const ExprPtr& condition, const ir::Raise& raise) {
    branches.push_back({condition, ir::makeExpression(kernel::builtinType(oid::Bool), raise)});
  }

  bool addOverflow(const ir::Expression& value, const ir::Call& call) {
    const IntegerType* type = asInteger(value.type.base);
    const char* name = call.spelling == "+"   ? "numeric_add"
                       : call.spelling == "-" ? "numeric_sub"
                       : call.spelling == "*" ? "numeric_mul"
                                              : nullptr;
    if (!type || !name || call.arguments.size() != 2 || !asInteger(call.arguments[0]->type.base))
      return false;
    const auto exactly = [](const ExprPtr& integer) { return ir::castTo(oid::Numeric, integer); };
    const ExprPtr result = ir::builtinCall(name, {exactly(call.arguments[0]), exactly(call.arguments[1])},
                                           oid::Numeric, call.spelling);
    note(
        ir::makeOr(
            {ir::builtinCall("numeric_lt", {result, exactly(extremeOf(type->type, true))}, oid::Bool, "<"),
             ir::builtinCall("numeric_gt", {result, exactly(extremeOf(type->type, false))}, oid::Bool, ">")}),
        {"22003", fmt::format("{} out of range", type->name)});
    return true;
  }

  const kernel::Settings& settings_;
};

/// A conjunct, read as a bound on a point.
struct Inequality {
  size_t conjunct;
  bool isPointLeft;
  ExprPtr point;
  ExprPtr bound;
  bool isLow;
  bool isStrict;
  std::vector<ir::Case::Branch> faults;  ///< Of the bound.

  /// The one in which it compares.
  ir::Oid type() const { return ir::laterType(point->type.base, bound->type.base); }
};

class Rewriter {
 public:
  explicit Rewriter(Plan& plan) : plan_(plan) {}

  /// Gives whether the Join has got a Band.
  bool rewrite(OperatorId filter, OperatorId join) {
    id_ = join;
    std::vector<ExprPtr> conjuncts = ir::conjuncts(std::get<Filter>(plan_.operators[filter].node).predicate);
    const std::vector<Inequality> chosen = choose(inequalitiesIn(conjuncts));
    if (chosen.empty()) return false;

    ir::Oid type = chosen.front().type();
    for (const Inequality& each : chosen) type = ir::laterType(type, each.type());
    const bool isPointLeft = chosen.front().isPointLeft;
    Band band{isPointLeft, compute(isPointLeft, ir::castTo(type, chosen.front().point), "point")};
    for (const Inequality& each : chosen) {
      ExprPtr bound = ir::castTo(type, each.bound);
      // An opened bound must take in the type's extreme too, so the Filter keeps a strict test.
      const bool keepsTest = !each.faults.empty() && each.isStrict && chosen.size() > 1;
      if (!keepsTest) conjuncts[each.conjunct] = nullptr;
      if (!each.faults.empty()) {
        const ExprPtr fault = numberFault(each, conjuncts[each.conjunct]);
        bound = ir::makeCase({{ir::makeIsNotNull(fault), extremeOf(type, each.isLow)}}, bound);
      }
      (each.isLow ? band.low : band.high) =
          Band::Bound{compute(!isPointLeft, bound, each.isLow ? "low" : "high"), each.isStrict && !keepsTest};
    }
    node().band = band;
    std::get<Filter>(plan_.operators[filter].node).predicate = ir::makeAnd(conjuncts);
    return true;
  }

  /// For each Join, what its left and its right input must compute.
  std::map<OperatorId, std::array<std::vector<ir::Assignment>, 2>> assignments;

 private:
  Join& node() const { return std::get<Join>(plan_.operators[id_].node); }
  OperatorId inputOf(bool isLeft) const { return isLeft ? node().left : node().right; }

  bool isOf(bool isLeft, const ExprPtr& value) const {
    const std::vector<ColumnId>& given = plan_.operators[inputOf(isLeft)].columns;
    const ir::ColumnSet used = ir::usedColumns(*value);
    return !used.empty() && ir::isSubset(used, {given.begin(), given.end()});
  }

  std::vector<Inequality> inequalitiesIn(const std::vector<ExprPtr>& conjuncts) const {
    std::vector<Inequality> found;
    for (size_t i = 0; i < conjuncts.size(); ++i) {
      const std::optional<ir::Comparison> written = ir::asComparison(*conjuncts[i]);
      if (!written || written->test.below == written->test.above) continue;
      for (const bool isPointLeft : {true, false}) {
        const auto [point, test, bound] = isOf(isPointLeft, written->left) ? *written : written->mirrored();
        Faults ofPoint(plan_.settings), ofBound(plan_.settings);
        if (isOf(isPointLeft, point) && isOf(!isPointLeft, bound) && ir::hasPosition(point->type.base) &&
            ir::hasPosition(bound->type.base) && ofPoint.add(point) && ofPoint.branches.empty() &&
            ofBound.add(bound))
          found.push_back({i, isPointLeft, point, bound, test.above, !test.equal, ofBound.branches});
      }
    }
    return found;
  }

  std::vector<Inequality> choose(const std::vector<Inequality>& candidates) const {
    for (const Inequality& low : candidates) {
      for (const Inequality& high : candidates) {
        // Integers alone keep their order in any wider type.
        const bool agree = low.type() == high.type() || (asInteger(low.type()) && asInteger(high.type()));
        if (low.isLow && !high.isLow && agree && ir::equal(*low.point, *high.point)) return {low, high};
      }
    }
    // An aggregate's value changes by small steps, and few points lie between the old and the new.
    for (const Inequality& each : candidates) {
      if (isAggregated(inputOf(!each.isPointLeft))) return {each};
    }
    // Under keys, one bound would spare about half of a few rows.
    if (candidates.empty() || !node().keys.empty()) return {};
    return {candidates.front()};
  }

  bool isAggregated(OperatorId id) const {
    const Operator& op = plan_.operators[id];
    if (std::holds_alternative<Aggregate>(op.node)) return true;
    const std::vector<OperatorId> sources = inputs(op);
    return !sources.empty() && !std::holds_alternative<Join>(op.node) && isAggregated(sources.front());
  }

  /// Gives a column with the number of the bound's first fault, or NULL. `test` is made to raise that first.
  ExprPtr numberFault(const Inequality& inequality, ExprPtr& test) {
    std::vector<ir::Case::Branch> numbers = inequality.faults;
    for (int32_t i = 0; ir::Case::Branch & branch : numbers) branch.result = ir::int4Constant(i++);
    const ColumnId column =
        compute(!inequality.isPointLeft,
                ir::makeCase(numbers, ir::nullConstant(kernel::builtinType(oid::Int4))), "fault");
    plan_.operators[id_].columns.push_back(column);
    ExprPtr fault = ir::reference(plan_.columns, column);
    std::vector<ir::Case::Branch> errors = inequality.faults;
    for (int32_t i = 0; ir::Case::Branch & branch : errors)
      branch.condition = ir::builtinCall("int4eq", {fault, ir::int4Constant(i++)}, oid::Bool, "=");
    test = ir::makeCase(errors, test ? test : ir::booleanConstant(true));
    return fault;
  }

  ColumnId compute(bool isLeft, const ExprPtr& value, const char* name) {
    if (const auto* column = std::get_if<ir::ColumnRef>(&value->node)) return column->id;
    const ColumnId column = ir::addColumn(plan_.columns, name, value->type);
    assignments[id_][isLeft ? 0 : 1].push_back({column, value});
    return column;
  }

  Plan& plan_;
  OperatorId id_ = 0;
};

}  // namespace

void addBands(Plan& plan) {
  // Succession pairs the filters of two such plans.
  if (plan.hasHistory || plan.keepsPurged) return;
  std::vector<int> consumers(plan.operators.size());
  ++consumers[plan.sink.input];
  for (const Operator& op : plan.operators) {
    for (const OperatorId input : inputs(op)) ++consumers[input];
  }
  Rewriter rewriter(plan);
  std::set<OperatorId> filters;
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    const auto* filter = std::get_if<Filter>(&plan.operators[id].node);
    if (filter && consumers[filter->input] == 1 &&
        std::holds_alternative<Join>(plan.operators[filter->input].node) &&
        rewriter.rewrite(id, filter->input))
      filters.insert(id);
  }
  if (filters.empty()) return;

  std::vector<Operator> operators;
  std::vector<OperatorId> newIds;
  const auto add = [&](Operator op) {
    operators.push_back(std::move(op));
    return static_cast<OperatorId>(operators.size() - 1);
  };
  const auto computeAfter = [&](OperatorId& input, const std::vector<ir::Assignment>& assignments) {
    std::vector<ColumnId> columns = operators[input].columns;
    for (const ir::Assignment& each : assignments) columns.push_back(each.column);
    if (!assignments.empty()) input = add({Map{input, assignments}, columns});
  };
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    Operator& op = plan.operators[id];
    eachId(op.node, [&](Role role, uint32_t& each) { each = role == Role::Input ? newIds[each] : each; });
    if (auto* join = std::get_if<Join>(&op.node)) {
      computeAfter(join->left, rewriter.assignments[id][0]);
      computeAfter(join->right, rewriter.assignments[id][1]);
    }
    const Filter* filter = filters.contains(id) ? &std::get<Filter>(op.node) : nullptr;
    newIds.push_back(filter && ir::conjuncts(filter->predicate).empty() ? filter->input : add(std::move(op)));
  }
  plan.sink.input = newIds[plan.sink.input];
  plan.operators = std::move(operators);
  prune(plan);
}

}  // namespace domino::delta
