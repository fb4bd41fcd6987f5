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
  if (auto* source = std::get_if<Source>(&op.node)) {
    std::erase_if(source->columns, [&](const ir::TableColumn& column) { return unused(column.id); });
  } else if (auto* map = std::get_if<Map>(&op.node)) {
    std::erase_if(map->assignments, [&](const ir::Assignment& each) { return unused(each.column); });
    useful = !map->assignments.empty();
  } else if (const auto* call = std::get_if<ServerCall>(&op.node)) {
    useful = !unused(call->result);
  } else if (auto* all = std::get_if<Union>(&op.node)) {
    pruneUnion(*all, op.columns, needed);
  } else if (auto* aggregate = std::get_if<Aggregate>(&op.node)) {
    std::erase_if(aggregate->calls, [&](const ir::AggregateCall& each) { return unused(each.result); });
  } else if (auto* window = std::get_if<Window>(&op.node)) {
    std::erase_if(window->calls, [&](const ir::WindowCall& each) { return unused(each.call.result); });
    useful = !window->calls.empty();
  } else if (auto* unnest = std::get_if<Unnest>(&op.node)) {
    if (unnest->ordinality && unused(*unnest->ordinality)) unnest->ordinality.reset();
  } else if (auto* take = std::get_if<Take>(&op.node)) {
    completeIdentity(*take, plan, needed);
  }
  std::erase_if(op.columns, unused);
  return useful;
}

enum class Fate { Dead, Bypassed, Kept };

std::vector<Fate> narrowAll(Plan& plan) {
  std::vector<Fate> fates(plan.operators.size(), Fate::Dead);
  std::vector<ColumnSet> needs(plan.operators.size());
  const auto require = [&](OperatorId input, const ColumnSet& columns) {
    fates[input] = Fate::Kept;
    for (const ColumnId id : plan.operators[input].columns) {
      if (columns.contains(id)) needs[input].insert(id);
    }
  };
  require(plan.sink.input, {plan.sink.columns.begin(), plan.sink.columns.end()});
  for (size_t id = plan.operators.size(); id-- > 0;) {
    if (fates[id] == Fate::Dead) continue;
    Operator& op = plan.operators[id];
    ColumnSet wanted = needs[id];
    if (!narrow(op, plan, wanted)) {
      fates[id] = Fate::Bypassed;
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
  return fates;
}

}  // namespace

void prune(Plan& plan) {
  const std::vector<Fate> fates = narrowAll(plan);

  std::vector<Operator> operators;
  std::vector<OperatorId> operatorIds(fates.size());
  std::vector<ir::ColumnInfo> columns;
  std::map<ColumnId, ColumnId> columnIds;
  const auto renumber = [&](ColumnId& id) {
    const auto [entry, isNew] = columnIds.try_emplace(id, columns.size());
    if (isNew) columns.push_back(plan.columns[id]);
    id = entry->second;
  };
  for (size_t id = 0; id < fates.size(); ++id) {
    Operator& op = plan.operators[id];
    if (fates[id] == Fate::Bypassed) operatorIds[id] = operatorIds[inputs(op).front()];
    if (fates[id] != Fate::Kept) continue;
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
