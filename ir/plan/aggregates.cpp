// An Aggregate of the plan knows neither DISTINCT nor an empty group. Both come from its input, which is then
// a union: the rows themselves, the distinct values of each DISTINCT call, and a seed row. Each call takes
// one branch's rows by its filter, which is NULL in the others.
#include <algorithm>

#include "ir/build.h"
#include "ir/function_table.h"
#include "ir/plan/rules.h"
#include "ir/walk.h"
#include "kernel/comparer.h"

namespace domino::delta {
namespace {

using ir::AggregateCall;

std::vector<ColumnId> withoutRepeats(const std::vector<ColumnId>& ids) {
  std::vector<ColumnId> result;
  ir::ColumnSet seen;
  for (const ColumnId id : ids) {
    if (seen.insert(id).second) result.push_back(id);
  }
  return result;
}

void dropNeedlessDistinct(AggregateCall& call) {
  constexpr std::string_view kIgnoreRepeats[] = {"min", "max", "bool_and", "bool_or", "every", "any_value"};
  constexpr std::string_view kShowOrder[] = {"string_agg", "array_agg", "jsonb_agg"};
  if (std::ranges::count(kIgnoreRepeats, call.name)) call.distinct = false;
  // PostgreSQL finds distinct values by sorting them.
  if (!call.distinct || !std::ranges::count(kShowOrder, call.name)) return;
  for (const ColumnId id : call.arguments) {
    if (std::ranges::find(call.order, id, &ir::SortKey::column) == call.order.end())
      call.order.push_back({id});
  }
}

/// PostgreSQL gives every call its rows in one order, and people count on that when they unnest two arrays
/// side by side.
void alignTies(std::vector<AggregateCall>& calls) {
  const auto showsOrder = [](const AggregateCall& call) {
    const ir::AggregateFunction* function = ir::findAggregate(call);
    return function && function->kind == ir::AggregateFunction::Kind::Ordered && call.name != "mode";
  };
  for (AggregateCall& call : calls) {
    if (!showsOrder(call)) continue;
    std::vector<ColumnId> shown;
    for (const AggregateCall& other : calls) {
      if (showsOrder(other) && other.order == call.order)
        shown.insert(shown.end(), other.arguments.begin(), other.arguments.end());
    }
    if (shown != call.arguments) call.tieBreakers = withoutRepeats(shown);
  }
}

/// The rows that some of the calls read.
struct Part {
  Flow flow;
  bool distinct;
  std::vector<ColumnId> columns;
  std::vector<AggregateCall*> calls;
};

std::vector<Part> splitByDistinct(const Flow& input, std::vector<AggregateCall>& calls) {
  std::vector<Part> parts;
  for (AggregateCall& call : calls) {
    const std::vector<ColumnId> used = ir::usedColumns(call);
    const auto serves = [&](const Part& part) {
      return part.distinct == call.distinct && (!call.distinct || part.columns == withoutRepeats(used));
    };
    auto part = std::ranges::find_if(parts, serves);
    if (part == parts.end()) part = parts.insert(part, {input, call.distinct});
    part->columns.insert(part->columns.end(), used.begin(), used.end());
    part->columns = withoutRepeats(part->columns);
    part->calls.push_back(&call);
    call.distinct = false;
  }
  if (parts.empty()) parts.push_back({input, false});
  return parts;
}

/// Unites the parts, and points the keys and the calls at the union's columns.
Flow uniteParts(Builder& builder, const std::vector<Part>& parts, std::vector<ColumnId>& keys, bool seeded) {
  std::vector<Builder::Branch> branches;
  for (const Part& part : parts) branches.push_back({part.flow, builder.references(keys)});
  if (seeded) branches.push_back({builder.seed()});
  std::vector<std::string> names;
  for (const ColumnId id : keys) names.push_back(builder.column(id).name);
  const auto add = [&](size_t owner, const ir::ExprPtr& value, std::string name) {
    for (size_t i = 0; i < branches.size(); ++i)
      branches[i].values.push_back(i == owner ? value : ir::nullConstant(value->type));
    names.push_back(std::move(name));
  };
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const ColumnId id : parts[i].columns) add(i, builder.reference(id), builder.column(id).name);
    add(i, ir::booleanConstant(true), parts[i].distinct ? "is_distinct" : "is_row");
  }

  Flow united;
  const std::vector<ColumnId> columns = builder.unite(united, std::move(branches), names);
  auto next = columns.begin();
  for (ColumnId& key : keys) key = *next++;
  for (const Part& part : parts) {
    Flow renaming;
    for (const ColumnId id : part.columns) renaming.columns[id] = *next++;
    const ColumnId isOwn = *next++;
    for (AggregateCall* call : part.calls) {
      *call = renaming.translate(*call);
      if (!call->filter) call->filter = isOwn;
    }
  }
  return united;
}

}  // namespace

std::vector<ColumnId> group(Builder& builder, Flow& flow, const std::vector<ColumnId>& keys, bool byIdentity,
                            std::vector<AggregateCall> calls, std::vector<ir::ColumnInfo> results) {
  builder.closeLedger(flow);
  const bool spelledAlike =
      std::ranges::all_of(keys, [&](ColumnId id) { return kernel::isItsOwnKey(builder.column(id).type); });
  const bool keepsItsRows = calls.empty() && (spelledAlike || byIdentity);
  Aggregate node{flow.op, withoutRepeats(keys), std::move(calls), byIdentity && !spelledAlike,
                 flow.appendOnly};
  flow = Flow{.appendOnly = flow.appendOnly && keepsItsRows, .reads = flow.reads};
  return builder.append(flow, std::move(node), std::move(results));
}

Flow lowerAggregate(Builder& builder, const ir::Aggregate& aggregate, Flow input,
                    std::span<const ir::ColumnInfo> queryColumns) {
  builder.closeLedger(input);
  std::vector<ColumnId> keys = input.translate(aggregate.keys);
  std::vector<AggregateCall> calls;
  std::vector<ir::ColumnInfo> results;
  for (const AggregateCall& call : aggregate.calls) {
    dropNeedlessDistinct(calls.emplace_back(input.translate(call)));
    results.push_back(queryColumns[call.result]);
  }

  std::vector<Part> parts = splitByDistinct(input, calls);
  for (Part& part : parts) {
    if (!part.distinct) continue;
    std::vector<ColumnId> all = keys;
    all.insert(all.end(), part.columns.begin(), part.columns.end());
    group(builder, part.flow, all, aggregate.byIdentity, {}, {});
  }
  Flow flow =
      parts.size() > 1 || keys.empty() ? uniteParts(builder, parts, keys, keys.empty()) : parts.front().flow;

  alignTies(calls);
  const std::vector<ColumnId> made =
      group(builder, flow, keys, aggregate.byIdentity, std::move(calls), std::move(results));
  for (size_t i = 0; i < keys.size(); ++i) flow.columns[aggregate.keys[i]] = keys[i];
  for (size_t i = 0; i < made.size(); ++i) flow.columns[aggregate.calls[i].result] = made[i];
  return flow;
}

}  // namespace domino::delta
