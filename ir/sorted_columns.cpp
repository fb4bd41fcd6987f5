#include "ir/sorted_columns.h"

namespace domino::delta {

std::vector<ColumnId> sortedColumns(const Plan& plan) {
  std::vector<ColumnId> columns;
  const auto addKeys = [&](const std::vector<ir::SortKey>& keys) {
    for (const ir::SortKey& key : keys) columns.push_back(key.column);
  };
  for (const Operator& op : plan.operators) {
    if (const auto* top = std::get_if<TopN>(&op.node)) addKeys(top->order);
    if (const auto* window = std::get_if<Window>(&op.node)) addKeys(window->order);
    const auto* aggregate = std::get_if<Aggregate>(&op.node);
    if (!aggregate) continue;
    for (const ir::AggregateCall& call : aggregate->calls) {
      addKeys(call.order);
      if ((call.name == "min" || call.name == "max") && !aggregate->insertOnly)
        columns.push_back(call.arguments.front());
    }
  }
  return columns;
}

}  // namespace domino::delta
