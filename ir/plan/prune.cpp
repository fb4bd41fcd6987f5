#include "ir/one_of.h"
#include "ir/plan/fields.h"
#include "ir/plan/passes.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

using ir::ColumnSet;

void pruneUnion(Union& all, const std::vector<ColumnId>& columns, const ColumnSet& needed) {
  for (Union::Branch& branch : all.branches) {
    std::vector<ColumnId> kept;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (needed.contains(columns[i])) kept.push_back(branch.columns[i]);
    }
    branch.columns = std::move(kept);
  }
}

void completeIdentity(Take& take, const Plan& plan, const ColumnSet& needed) {
  if (!take.identity.empty() && std::holds_alternative<Source>(plan.operators[take.input].node)) return;
  ColumnSet identity = needed;
  identity.insert(take.identity.begin(), take.identity.end());
  identity.erase(take.ticket);
  take.identity.assign(identity.begin(), identity.end());
}

/// Drops what the operator computes beyond `needed`. Tells whether it has any work left.
bool narrow(Operator& op, const Plan& plan, const ColumnSet& needed) {
  const auto unused = [&](ColumnId id) { return !needed.contains(id); };
  bool useful = true;
  std::visit(
      ir::Overloaded{
          [&](Source& source) {
            std::erase_if(source.columns, [&](const ir::TableColumn& column) { return unused(column.id); });
          },
          [&](ir::OneOf<Map, ClockMap> auto& map) {
            std::erase_if(map.assignments, [&](const ir::Assignment& each) { return unused(each.column); });
            useful = !map.assignments.empty();
          },
          [&](ir::OneOf<ServerCall, Crossing> auto& node) { useful = !unused(node.result); },
          [&](Union& all) { pruneUnion(all, op.columns, needed); },
          [&](Aggregate& aggregate) {
            std::erase_if(aggregate.calls,
                          [&](const ir::AggregateCall& each) { return unused(each.result); });
          },
          [&](Window& window) {
            std::erase_if(window.calls, [&](const ir::WindowCall& each) { return unused(each.call.result); });
            useful = !window.calls.empty();
          },
          [&](Unnest& unnest) {
            if (unnest.ordinality && unused(*unnest.ordinality)) unnest.ordinality.reset();
          },
          [&](Numbering& numbering) { useful = !unused(numbering.number); },
          [&](Take& take) { completeIdentity(take, plan, needed); },
          [](ir::OneOf<Seed, Filter, Join, TopN, Ledger, Lookup, Pad, WorkingTable, Recursion> auto&) {}},
      op.node);
  std::erase_if(op.columns, unused);
  return useful;
}

enum class Usage { Dead, Bypassed, Kept };

std::vector<Usage> narrowAll(Plan& plan) {
  std::vector<Usage> usage(plan.operators.size(), Usage::Dead);
  std::vector<ColumnSet> needs(plan.operators.size());
  const auto require = [&](OperatorId input, const ColumnSet& columns) {
    usage[input] = Usage::Kept;
    for (const ColumnId id : plan.operators[input].columns) {
      if (columns.contains(id)) needs[input].insert(id);
    }
  };
  require(plan.sink.input, {plan.sink.columns.begin(), plan.sink.columns.end()});
  for (size_t id = plan.operators.size(); id-- > 0;) {
    if (usage[id] == Usage::Dead) continue;
    Operator& op = plan.operators[id];
    ColumnSet wanted = needs[id];
    if (!narrow(op, plan, wanted)) {
      usage[id] = Usage::Bypassed;
    } else if (const auto* all = std::get_if<Union>(&op.node)) {
      for (const Union::Branch& branch : all->branches) {
        require(branch.input, {branch.columns.begin(), branch.columns.end()});
      }
      continue;
    } else if (const auto* ledger = std::get_if<Ledger>(&op.node)) {
      wanted.insert(std::get<Take>(plan.operators[ledger->take].node).ticket);
    } else {
      for (const ColumnId column : idsOf(op.node, Role::Use)) wanted.insert(column);
    }
    for (const OperatorId input : inputs(op)) require(input, wanted);
  }
  return usage;
}

}  // namespace

void prune(Plan& plan) {
  const std::vector<Usage> usage = narrowAll(plan);

  std::vector<Operator> operators;
  std::vector<OperatorId> operatorIds(usage.size());
  std::vector<ir::ColumnInfo> columns;
  std::map<ColumnId, ColumnId> columnIds;
  const auto renumber = [&](ColumnId& id) {
    const auto [entry, isNew] = columnIds.try_emplace(id, columns.size());
    if (isNew) columns.push_back(plan.columns[id]);
    id = entry->second;
  };
  for (size_t id = 0; id < usage.size(); ++id) {
    Operator& op = plan.operators[id];
    if (usage[id] == Usage::Bypassed) operatorIds[id] = operatorIds[inputs(op).front()];
    if (usage[id] != Usage::Kept) continue;
    eachId(op.node, [&](Role role, uint32_t& each) {
      if (role == Role::Input) {
        each = operatorIds[each];
      } else {
        renumber(each);
      }
    });
    for (ColumnId& column : op.columns) renumber(column);
    operatorIds[id] = static_cast<OperatorId>(operators.size());
    operators.push_back(std::move(op));
  }
  plan.sink.input = operatorIds[plan.sink.input];
  for (ColumnId& column : plan.sink.columns) renumber(column);
  plan.operators = std::move(operators);
  plan.columns = std::move(columns);
}

}  // namespace domino::delta
