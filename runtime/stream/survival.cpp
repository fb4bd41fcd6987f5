#include "runtime/stream/survival.h"

#include <algorithm>
#include <optional>

#include "ir/walk.h"

namespace domino::stream {

namespace {

using delta::OperatorId;

bool allModes(const delta::Plan& plan, ir::Mode streamed) {
  return std::ranges::all_of(plan.operators, [&](const delta::Operator& op) {
    const auto* source = std::get_if<delta::Source>(&op.node);
    return !source || source->mode == streamed || source->mode == ir::Mode::Dimension;
  });
}

template <typename... Nodes>
bool isOneOf(const delta::Operator& op) {
  return (std::holds_alternative<Nodes>(op.node) || ...);
}

bool hasFixedSizeGroups(const delta::Operator& op) {
  const auto* aggregate = std::get_if<delta::Aggregate>(&op.node);
  return aggregate && aggregate->insertOnly &&
         std::ranges::all_of(aggregate->calls,
                             [](const ir::AggregateCall& call) { return call.order.empty(); });
}

/// The aggregates in which inserted rows end, unless some other operator keeps such rows. What comes after
/// them follows from their groups, as long as no ledger notes when it came.
std::optional<std::vector<OperatorId>> firstAggregates(const delta::Plan& plan) {
  enum Carries { Nothing, Groups, Rows };
  std::vector<Carries> carries;
  std::vector<OperatorId> aggregates;
  for (const delta::Operator& op : plan.operators) {
    Carries input = Nothing;
    for (OperatorId id : delta::inputs(op)) input = std::max(input, carries[id]);
    if (const auto* source = std::get_if<delta::Source>(&op.node)) {
      input = source->mode == ir::Mode::Dimension ? Nothing : Rows;
    } else if (input == Rows && hasFixedSizeGroups(op)) {
      aggregates.push_back(static_cast<OperatorId>(carries.size()));
      input = Groups;
    } else if (input == Rows &&
               isOneOf<delta::Join, delta::Aggregate, delta::TopN, delta::Window, delta::Take>(op)) {
      return std::nullopt;
    } else if (input == Groups && isOneOf<delta::Take, delta::Lookup>(op)) {
      return std::nullopt;
    }
    carries.push_back(input);
  }
  return aggregates;
}

}  // namespace

Survival survivalOf(const delta::Plan& plan) {
  if (!plan.hasHistory) return {Survival::Way::Recompute};
  if (allModes(plan, ir::Mode::Insert)) {
    if (auto aggregates = firstAggregates(plan)) return {Survival::Way::Restore, std::move(*aggregates)};
  }
  return {plan.withData && allModes(plan, ir::Mode::All) ? Survival::Way::Reconcile : Survival::Way::None};
}

}  // namespace domino::stream
