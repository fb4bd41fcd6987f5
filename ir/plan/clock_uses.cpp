#include "ir/plan/clock_uses.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/clock/comparison.h"
#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

using ir::ExprPtr;

class Hoister {
 public:
  Hoister(Builder& builder, Flow& flow) : builder_(builder), flow_(flow) {}

  /// The expression is evaluated only where `guard` holds.
  ExprPtr hoistComparisons(const ExprPtr& expression, const ExprPtr& guard) {
    if (!ir::readsClock(*expression)) return expression;
    if (ir::isClockTerm(*expression)) {
      if (!guard || expression->type.base != kernel::oid::Bool) return expression;
      // As a comparison, it keeps only the rows that reach it.
      return cross({ir::guarded(guard, ir::booleanConstant(true)), {false, true, false}, expression},
                   ir::booleanConstant(true));
    }
    if (const ExprPtr branches = ir::compareEachBranch(expression)) return hoistComparisons(branches, guard);
    const ExprPtr rest = ir::mapGuarded(expression, guard, std::bind_front(&Hoister::hoistComparisons, this));
    const std::optional<ir::ClockComparison> comparison = ir::asClockComparison(rest, builder_.settings());
    return comparison ? cross(rest, *comparison, guard) : rest;
  }

  /// One operator serves all the terms, so a row is given anew once for all of them.
  void hoistTerms(std::vector<ExprPtr>& values) {
    ClockMap map;
    std::vector<ir::ColumnInfo> defined;
    const auto placeOf = [&](const ExprPtr& term) -> size_t {
      return std::ranges::find_if(map.assignments,
                                  [&](const auto& each) { return ir::equal(*each.value, *term); }) -
             map.assignments.begin();
    };
    for (const ExprPtr& value : values) {
      mapTerms(value, [&](const ExprPtr& term) {
        if (placeOf(term) < defined.size()) return term;
        map.assignments.push_back({0, term});
        defined.push_back({"clock", term->type});
        return term;
      });
    }
    if (defined.empty()) return;
    const std::vector<ColumnId> ids = append(map, std::move(defined));
    for (ExprPtr& value : values)
      value = mapTerms(value, [&](const ExprPtr& term) { return builder_.reference(ids[placeOf(term)]); });
  }

 private:
  static ExprPtr mapTerms(const ExprPtr& expression, const ir::ExpressionMapper& mapper) {
    if (ir::isClockTerm(*expression)) return mapper(expression);
    return ir::mapChildren(expression, [&](const ExprPtr& child) { return mapTerms(child, mapper); });
  }

  template <typename Node>
  std::vector<ColumnId> append(Node node, std::vector<ir::ColumnInfo> defined) {
    builder_.closeLedger(flow_);
    node.input = flow_.op;
    flow_.appendOnly = false;
    flow_.reads.clock = true;
    return builder_.append(flow_, std::move(node), std::move(defined));
  }

  ExprPtr cross(const ExprPtr& test, const ir::ClockComparison& comparison, const ExprPtr& guard) {
    const ExprPtr reached = ir::makeAnd({guard, comparison.isOrdinary});
    std::vector<ExprPtr> results;
    for (const ir::ClockComparison::Part& part : comparison.parts) results.push_back(cross(part, reached));
    ExprPtr result = comparison.isNegated ? ir::makeNot(ir::makeAnd(results)) : ir::makeAnd(results);
    if (!comparison.isOrdinary) return result;
    const ExprPtr atAnyTime = ir::transform(test, [](const ExprPtr& part) {
      return ir::isClockValue(*part) ? ir::makeConstant(part->type, 0) : part;
    });
    return ir::makeCase({{comparison.isOrdinary, result}}, atAnyTime);
  }

  ExprPtr cross(const ir::ClockComparison::Part& part, const ExprPtr& reached) {
    std::vector<ExprPtr> values{part.position};
    if (part.key) values.push_back(part.key);
    for (ExprPtr& value : values) {
      if (!ir::booleanValue(*reached).value_or(false) &&
          (part.key || ir::isFallible(*value, builder_.settings())))
        value = ir::guarded(reached, value);
    }
    const std::vector<ColumnId> ids = builder_.compute(flow_, values);
    Crossing crossing{.position = ids.front(), .test = part.test, .threshold = part.threshold};
    if (part.key) {
      crossing.key = ids.back();
      crossing.threshold = ir::mapChildren(part.threshold, [&](const ExprPtr& each) {
        return each == part.key ? builder_.reference(ids.back()) : each;
      });
    }
    const auto [known, isNew] = crossings_.try_emplace(fingerprint(crossing));
    if (isNew) known->second = append(crossing, {{"holds", kernel::builtinType(kernel::oid::Bool)}}).front();
    return builder_.reference(known->second);
  }

  Builder& builder_;
  Flow& flow_;
  std::map<std::string, ColumnId> crossings_;
};

}  // namespace

std::vector<ExprPtr> hoistClockUses(Builder& builder, Flow& flow, std::vector<ExprPtr> values) {
  if (std::ranges::none_of(values, [](const ExprPtr& value) { return ir::readsClock(*value); }))
    return values;
  Hoister hoister(builder, flow);
  for (ExprPtr& value : values) value = hoister.hoistComparisons(value, nullptr);
  hoister.hoistTerms(values);
  return values;
}

}  // namespace domino::delta
