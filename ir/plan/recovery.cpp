#include "ir/recovery.h"

#include <algorithm>
#include <optional>

#include "ir/function_table.h"
#include "ir/lower.h"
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
  return aggregate && std::ranges::none_of(aggregate->calls, ir::keepsValues);
}

bool isLedger(const Operator& op) {
  return std::holds_alternative<Take>(op.node) || std::holds_alternative<Ledger>(op.node);
}

/// Finds the aggregates in which the streamed rows end, unless some other operator keeps such rows. What
/// comes after them follows from their groups, as long as no ledger notes when it came.
std::optional<Recovery> firstAggregates(const Plan& plan) {
  enum Carries { Nothing, Groups, Rows };
  std::vector<Carries> carries;
  Recovery found;
  for (const Operator& op : plan.operators) {
    Carries input = Nothing;
    for (OperatorId id : inputs(op)) input = std::max(input, carries[id]);
    if (const auto* source = std::get_if<Source>(&op.node)) {
      input = source->mode == ir::Mode::Dimension ? Nothing : Rows;
    } else if (std::holds_alternative<WorkingTable>(op.node)) {
      input = Groups;  // If it is more, its Recursion shows that.
    } else if (input == Rows && hasFixedSizeGroups(op) &&
               (plan.keepsPurged || std::get<Aggregate>(op.node).insertOnly)) {
      found.mirrored.push_back(static_cast<OperatorId>(carries.size()));
      input = Groups;
    } else if (input == Rows && traitsOf(op).keeps != Traits::Keeps::Nothing) {
      if (!plan.keepsPurged || !isLedger(op)) return std::nullopt;
    } else if (input == Groups && traitsOf(op).dependsOnOrder) {
      return std::nullopt;
    }
    carries.push_back(input);
  }
  found.appendsRows = carries[plan.sink.input] == Rows;
  return found;
}

Recovery recoveryWithPurges(const Plan& plan) {
  const auto refuse = [](const std::string& need, const std::string& wayOut) {
    return ir::Unsupported("on_purge = keep needs " + need, wayOut);
  };
  std::set<ir::Oid> streamed;
  for (const Operator& op : plan.operators) {
    const auto* source = std::get_if<Source>(&op.node);
    if (source && source->mode != ir::Mode::Dimension) streamed.insert(source->table);
  }
  if (streamed.size() != 1 || !allModes(plan, ir::Mode::All) || !plan.withData) {
    throw refuse("exactly one streamed table, with STREAMING ALL and WITH DATA",
                 "leave STREAMING out before the other tables, which makes them dimensions");
  }
  std::optional<Recovery> found = firstAggregates(plan);
  if (!found || found->appendsRows) {
    throw refuse("an aggregate over its table, whose groups have a fixed size",
                 "use count, sum, avg, min, max and their kin; before the aggregate, use no window, LIMIT or "
                 "clock, and join only dimensions; after it, join none");
  }
  found->method = plan.hasHistory ? Recovery::Method::Reconcile : Recovery::Method::Refold;
  return *found;
}

}  // namespace

Recovery recoveryOf(const Plan& plan) {
  if (plan.keepsPurged) return recoveryWithPurges(plan);
  if (!plan.hasHistory) return {Recovery::Method::Recompute};
  if (allModes(plan, ir::Mode::Insert)) {
    if (std::optional<Recovery> found = firstAggregates(plan)) {
      found->method = Recovery::Method::Restore;
      return *found;
    }
  }
  return {plan.withData && allModes(plan, ir::Mode::All) ? Recovery::Method::Reconcile
                                                         : Recovery::Method::None};
}

}  // namespace domino::delta
