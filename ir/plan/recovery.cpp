#include "ir/recovery.h"

#include <algorithm>
#include <optional>

#include "ir/function_table.h"
#include "ir/traits.h"
#include "ir/walk.h"

namespace domino::delta {

namespace {

bool allModes(const Plan& plan, ir::Mode streamed) {
  return std::ranges::all_of(plan.operators, [&](const Operator& op) {
    const auto* source = std::get_if<Source>(&op.node);
    return !source || source->mode == streamed || source->mode == ir::Mode::Dimension;
  });
}

bool hasFixedSizeGroups(const Operator& op) {
  const auto* aggregate = std::get_if<Aggregate>(&op.node);
  return aggregate && aggregate->insertOnly && std::ranges::none_of(aggregate->calls, ir::keepsValues);
}

/// The aggregates in which inserted rows end, unless some other operator keeps such rows. What comes after
/// them follows from their groups, as long as no ledger notes when it came.
std::optional<std::vector<OperatorId>> firstAggregates(const Plan& plan) {
  enum Carries { Nothing, Groups, Rows };
  std::vector<Carries> carries;
  std::vector<OperatorId> aggregates;
  for (const Operator& op : plan.operators) {
    Carries input = Nothing;
    for (OperatorId id : inputs(op)) input = std::max(input, carries[id]);
    if (const auto* source = std::get_if<Source>(&op.node)) {
      input = source->mode == ir::Mode::Dimension ? Nothing : Rows;
    } else if (std::holds_alternative<WorkingTable>(op.node)) {
      input = Groups;  // If it is more, its Recursion shows that.
    } else if (input == Rows && hasFixedSizeGroups(op)) {
      aggregates.push_back(static_cast<OperatorId>(carries.size()));
      input = Groups;
    } else if (input == Rows && traitsOf(op).keeps != Traits::Keeps::Nothing) {
      return std::nullopt;
    } else if (input == Groups && traitsOf(op).dependsOnOrder) {
      return std::nullopt;
    }
    carries.push_back(input);
  }
  return aggregates;
}

}  // namespace

Recovery recoveryOf(const Plan& plan) {
  if (!plan.hasHistory) return {Recovery::Method::Recompute};
  if (allModes(plan, ir::Mode::Insert)) {
    if (auto aggregates = firstAggregates(plan)) return {Recovery::Method::Restore, std::move(*aggregates)};
  }
  return {plan.withData && allModes(plan, ir::Mode::All) ? Recovery::Method::Reconcile
                                                         : Recovery::Method::None};
}

}  // namespace domino::delta
