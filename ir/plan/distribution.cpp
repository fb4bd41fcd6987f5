#include "ir/distribution.h"

#include <algorithm>

#include "ir/one_of.h"
#include "ir/traits.h"
#include "ir/walk.h"
#include "kernel/comparer.h"

namespace domino::delta {

namespace {

bool has(const std::vector<ColumnId>& columns, ColumnId column) {
  return std::ranges::find(columns, column) != columns.end();
}

/// Follows one column of the result down to every Source. It must be a key of each operator with state.
class Trace {
 public:
  explicit Trace(const Plan& plan) : plan_(plan) {}

  bool follow(OperatorId id, ColumnId column) {
    const auto [known, isNew] = columns_.try_emplace(id, column);
    if (!isNew) return known->second == column;
    return kernel::isItsOwnKey(plan_.columns[column].type) &&
           std::visit([&](const auto& node) { return follow(id, node, column); }, plan_.operators[id].node);
  }

  std::map<OperatorId, size_t> positions;

 private:
  bool follow(OperatorId id, const Source& source, ColumnId column) {
    const auto found = std::ranges::find(source.columns, column, &ir::TableColumn::id);
    positions[id] = found - source.columns.begin();
    return found != source.columns.end();
  }

  bool follow(OperatorId, const Filter& filter, ColumnId column) { return follow(filter.input, column); }

  bool follow(OperatorId, const Map& map, ColumnId column) {
    for (auto assignment = map.assignments.rbegin(); assignment != map.assignments.rend(); ++assignment) {
      if (assignment->column != column) continue;
      const std::optional<ColumnId> original = ir::renamedColumn(*assignment->value);
      if (!original) return false;
      column = *original;
    }
    return follow(map.input, column);
  }

  bool follow(OperatorId, const ServerCall& call, ColumnId column) {
    return column != call.result && follow(call.input, column);
  }

  bool follow(OperatorId, const Unnest& unnest, ColumnId column) {
    return column != unnest.element && column != unnest.ordinality && follow(unnest.input, column);
  }

  bool follow(OperatorId id, const Union& all, ColumnId column) {
    const std::vector<ColumnId>& given = plan_.operators[id].columns;
    const size_t position = std::ranges::find(given, column) - given.begin();
    return std::ranges::all_of(all.branches, [&](const Union::Branch& branch) {
      return follow(branch.input, branch.columns.at(position));
    });
  }

  bool follow(OperatorId, const Join& join, ColumnId column) {
    const auto key = std::ranges::find_if(
        join.keys, [&](const JoinKey& one) { return one.left == column || one.right == column; });
    return key != join.keys.end() && follow(join.left, key->left) && follow(join.right, key->right);
  }

  bool follow(OperatorId, const Aggregate& aggregate, ColumnId column) {
    return has(aggregate.keys, column) && follow(aggregate.input, column);
  }

  bool follow(OperatorId, const TopN& top, ColumnId column) {
    return has(top.partition, column) && follow(top.input, column);
  }

  bool follow(OperatorId, const Window& window, ColumnId column) {
    return has(window.partition, column) && follow(window.input, column);
  }

  /// A Seed has no key, and the others depend on the order of the rows, pass them round, or follow the clock.
  bool follow(OperatorId,
              const ir::OneOf<Seed, Take, Ledger, Lookup, Pad, Numbering, WorkingTable, Recursion, Crossing,
                              ClockMap> auto&,
              ColumnId) {
    return false;
  }

  const Plan& plan_;
  std::map<OperatorId, ColumnId> columns_;
};

bool takesRowsSingly(const Operator& op) {
  const Traits traits = traitsOf(op);
  return traits.keeps == Traits::Keeps::Nothing && !traits.dependsOnOrder;
}

}  // namespace

std::optional<Distribution> distributionOf(const Plan& plan) {
  if (plan.distributedBy.empty() || plan.hasHistory || plan.keepsPurged) return std::nullopt;
  Distribution distribution;
  if (std::ranges::all_of(plan.operators, takesRowsSingly)) return distribution;
  for (const size_t position : plan.distributedBy) {
    Trace trace(plan);
    if (!trace.follow(plan.sink.input, plan.sink.columns[position])) continue;
    for (const auto& [source, found] : trace.positions) distribution[source].push_back(found);
  }
  return distribution.empty() ? std::nullopt : std::optional(distribution);
}

}  // namespace domino::delta
