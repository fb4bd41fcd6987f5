#include "ir/sorted_columns.h"

#include "ir/one_of.h"
#include "ir/walk.h"

namespace domino::delta {

std::vector<ColumnId> sortedColumns(const Plan& plan) {
  std::vector<ColumnId> columns;
  const auto addKeys = [&](const std::vector<ir::SortKey>& keys) {
    for (const ir::SortKey& key : keys) columns.push_back(key.column);
  };
  for (const Operator& op : plan.operators) {
    std::visit(
        ir::Overloaded{
            [&](const ir::OneOf<TopN, Window> auto& sorter) { addKeys(sorter.order); },
            [&](const Aggregate& aggregate) {
              for (const ir::AggregateCall& call : aggregate.calls) {
                addKeys(call.order);
                if ((call.name == "min" || call.name == "max") && !aggregate.insertOnly)
                  columns.push_back(call.arguments.front());
              }
            },
            [](const ir::OneOf<Source, Seed, Filter, Map, ServerCall, Union, Join, Unnest, Take, Ledger,
                               Lookup, Pad, Numbering, WorkingTable, Recursion, Crossing, ClockMap> auto&) {
            }},
        op.node);
  }
  return columns;
}

}  // namespace domino::delta
