#include "ir/plan/dependents.h"

#include <algorithm>

#include "ir/plan/fields.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

template <typename Columns>
bool meets(const Columns& columns, const ir::ColumnSet& marked) {
  return std::ranges::any_of(columns, [&](ColumnId column) { return marked.contains(column); });
}

/// Marks the columns that a Map, a ServerCall or a Union makes from marked ones. Gives false for another
/// kind.
bool spread(const Operator& op, ir::ColumnSet& marked) {
  if (const auto* map = std::get_if<Map>(&op.node)) {
    for (const ir::Assignment& each : map->assignments) {
      if (meets(ir::usedColumns(*each.value), marked)) marked.insert(each.column);
    }
  } else if (const auto* call = std::get_if<ServerCall>(&op.node)) {
    if (meets(call->arguments, marked)) marked.insert(call->result);
  } else if (const auto* all = std::get_if<Union>(&op.node)) {
    for (const Union::Branch& branch : all->branches) {
      for (size_t i = 0; i < op.columns.size(); ++i) {
        if (marked.contains(branch.columns[i])) marked.insert(op.columns[i]);
      }
    }
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool followsFromTakenRow(const Plan& plan, OperatorId ledger, ColumnId column) {
  std::vector<OperatorId> chain;
  const auto& node = std::get<Ledger>(plan.operators[ledger].node);
  for (OperatorId id = node.input; id != node.take; id = inputs(plan.operators[id]).front())
    chain.insert(chain.begin(), id);
  ir::ColumnSet foreign;
  for (const OperatorId id : chain) {
    const Operator& op = plan.operators[id];
    if (spread(op, foreign)) continue;
    for (const ColumnId defined : idsOf(op.node, Role::Define)) foreign.insert(defined);
    if (const auto* lookup = std::get_if<Lookup>(&op.node)) {
      const std::vector<ColumnId>& looked = plan.operators[lookup->dimension].columns;
      foreign.insert(looked.begin(), looked.end());
    }
  }
  return !foreign.contains(column);
}

std::optional<CallSet> callsThatRestOn(const Plan& plan, OperatorId producer, ColumnId column) {
  CallSet calls;
  ir::ColumnSet marked{column};
  std::set<OperatorId> carriers{producer};
  for (OperatorId id = producer + 1; id < plan.operators.size(); ++id) {
    const Operator& op = plan.operators[id];
    if (std::ranges::none_of(inputs(op), [&](OperatorId input) { return carriers.contains(input); }))
      continue;
    if (const auto* aggregate = std::get_if<Aggregate>(&op.node)) {
      if (meets(aggregate->keys, marked)) return std::nullopt;
      for (size_t place = 0; place < aggregate->calls.size(); ++place) {
        if (meets(ir::usedColumns(aggregate->calls[place]), marked)) calls.emplace(id, place);
      }
    } else if (spread(op, marked) ||
               (std::holds_alternative<Filter>(op.node) && !meets(idsOf(op.node, Role::Use), marked))) {
      carriers.insert(id);
    } else {
      return std::nullopt;
    }
  }
  return calls;
}

bool mayChangeKind(const Plan& plan, ColumnId column) {
  ir::ColumnSet sums;
  for (const Operator& op : plan.operators) {
    const std::vector<ColumnId> defined = idsOf(op.node, Role::Define);
    if (std::holds_alternative<Source>(op.node) && std::ranges::count(defined, column) > 0) return false;
    if (std::holds_alternative<Aggregate>(op.node) || std::holds_alternative<Window>(op.node))
      sums.insert(defined.begin(), defined.end());
    spread(op, sums);
  }
  const ir::Type& type = plan.columns[column].type;
  return sums.contains(column) || type.element || type.fields;
}

bool dependsOnWidth(const Plan& plan) {
  const auto isNarrow = [](const ir::Type& type) { return widens(type.base, kernel::oid::Int8); };
  const auto seesBits = [&](const ir::Expression& expression) {
    const auto* call = std::get_if<ir::Call>(&expression.node);
    constexpr std::array<std::string_view, 5> kOnBits{"<<", ">>", "to_hex", "to_bin", "to_oct"};
    return call && std::ranges::count(kOnBits, call->spelling) > 0 && isNarrow(call->arguments.front()->type);
  };
  return std::ranges::any_of(plan.operators, [&](const Operator& op) {
    if (const auto* filter = std::get_if<Filter>(&op.node)) return ir::contains(*filter->predicate, seesBits);
    if (const auto* map = std::get_if<Map>(&op.node))
      return std::ranges::any_of(map->assignments,
                                 [&](const auto& each) { return ir::contains(*each.value, seesBits); });
    // The server may then pick another function of that name.
    const auto* call = std::get_if<ServerCall>(&op.node);
    return call &&
           std::ranges::any_of(call->arguments, [&](ColumnId id) { return isNarrow(plan.columns[id].type); });
  });
}

}  // namespace domino::delta
