// Moves inequalities from a Filter into the Join before it, which can then look its partners up by order.
//
// A Band's values are computed for every row of their side, also for one that has no partner. So none may
// fail. A bound that would is opened wide instead, and the Filter raises its error for the pairs that result.
#include <algorithm>
#include <array>

#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/time_function.h"
#include "ir/plan/faults.h"
#include "ir/plan/fields.h"
#include "ir/plan/passes.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"
#include "kernel/time/calendar.h"

namespace domino::delta {
namespace {

namespace oid = kernel::oid;
using ir::ExprPtr;

/// Whether values that compare as `narrow` keep their order as `wide`, though some may become equal.
bool keepsOrder(ir::Oid narrow, ir::Oid wide) {
  return narrow == wide || narrow == oid::Date || (kernel::oid::isInteger(narrow) && wide != oid::Float4);
}

/// As it takes part in a comparison of that type.
ExprPtr comparedAs(ir::Oid type, const ExprPtr& value) {
  if (value->type.base != oid::Date || type == oid::Date) return ir::castTo(type, value);
  // Dates go on beyond the last timestamp. Those lie after all timestamps but infinity.
  const ExprPtr firstFar = ir::makeConstant(kernel::builtinType(oid::Date), kernel::time::kEndTimestampDate);
  const ExprPtr isFar =
      ir::makeAnd({ir::builtinCall("date_ge", {value, firstFar}, oid::Bool, ">="),
                   ir::builtinCall("date_lt", {value, extremeOf(oid::Date, false)}, oid::Bool, "<")});
  return ir::makeCase({{isFar, ir::makeConstant(kernel::builtinType(type), kernel::time::kEndTimestamp)}},
                      ir::castTo(type, value));
}

/// The integer, if the value is only that as a numeric or a float8.
ExprPtr uncast(const ExprPtr& value) {
  const ir::Call* cast = ir::asCall(value, {"numeric", "float8"});
  return cast && cast->arguments.size() == 1 && kernel::oid::isInteger(cast->arguments[0]->type.base)
             ? cast->arguments[0]
             : value;
}

/// A conjunct, read as a bound on a point.
struct Inequality {
  size_t conjunct;
  ir::Oid type;  ///< In which it compares.
  bool isPointLeft;
  ExprPtr point;
  ExprPtr bound;
  bool isLow;
  bool isStrict;
  std::vector<ir::Case::Branch> faults;  ///< Of the bound.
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

    ir::Oid type = chosen.front().type;
    for (const Inequality& each : chosen) type = ir::laterType(type, each.type);
    const bool isPointLeft = chosen.front().isPointLeft;
    Band band{isPointLeft, compute(isPointLeft, comparedAs(type, chosen.front().point), "point")};
    for (const Inequality& each : chosen) {
      ExprPtr bound = comparedAs(type, each.bound);
      // The Filter keeps the test if the wider type makes values equal, or an opened bound leaves out the
      // extreme.
      const bool isExact = each.type == type || kernel::oid::isInteger(type) || type == oid::Numeric;
      const bool keepsTest = !isExact || (!each.faults.empty() && each.isStrict && chosen.size() > 1);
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
        const auto ofPoint = faultsOf(point, plan_.settings);
        const auto ofBound = faultsOf(bound, plan_.settings);
        if (isOf(isPointLeft, point) && isOf(!isPointLeft, bound) && ir::hasPosition(point->type.base) &&
            ir::hasPosition(bound->type.base) && ofPoint && ofPoint->empty() && ofBound)
          found.push_back({i, ir::laterType(point->type.base, bound->type.base), isPointLeft, uncast(point),
                           bound, test.above, !test.equal, *ofBound});
      }
    }
    return found;
  }

  std::vector<Inequality> choose(const std::vector<Inequality>& candidates) const {
    for (const Inequality& low : candidates) {
      for (const Inequality& high : candidates) {
        const ir::Oid type = ir::laterType(low.type, high.type);
        const bool agree = keepsOrder(low.type, type) && keepsOrder(high.type, type);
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
