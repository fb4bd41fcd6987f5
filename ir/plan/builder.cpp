#include "ir/plan/builder.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/clock/terms.h"
#include "ir/plan/clock_uses.h"
#include "ir/plan/server_calls.h"
#include "ir/print/expression.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"

namespace domino::delta {

ir::ExprPtr Flow::translate(const ir::ExprPtr& expression) const {
  return ir::transform(expression, [&](const ir::ExprPtr& part) {
    const auto* column = std::get_if<ir::ColumnRef>(&part->node);
    return column ? ir::reference(columns.at(column->id), part->type) : part;
  });
}

std::vector<ColumnId> Flow::translate(const std::vector<ColumnId>& ids) const {
  std::vector<ColumnId> result;
  for (const ColumnId id : ids) result.push_back(columns.at(id));
  return result;
}

std::vector<ir::SortKey> Flow::translate(std::vector<ir::SortKey> keys) const {
  for (ir::SortKey& key : keys) key.column = columns.at(key.column);
  return keys;
}

ir::AggregateCall Flow::translate(ir::AggregateCall call) const {
  call.arguments = translate(call.arguments);
  call.order = translate(call.order);
  if (call.filter) call.filter = columns.at(*call.filter);
  return call;
}

ir::ExprPtr Builder::reference(ColumnId id) const {
  return ir::reference(plan_.columns, id);
}

std::vector<ir::ExprPtr> Builder::references(const std::vector<ColumnId>& ids) const {
  std::vector<ir::ExprPtr> result;
  for (const ColumnId id : ids) result.push_back(reference(id));
  return result;
}

Builder::Made Builder::add(Node node, std::vector<ir::ColumnInfo> defined) {
  Made made{static_cast<OperatorId>(plan_.operators.size())};
  for (ir::ColumnInfo& info : defined)
    made.defined.push_back(ir::addColumn(plan_.columns, std::move(info.name), std::move(info.type)));
  size_t next = 0;
  eachId(node, [&](Role role, uint32_t& id) {
    if (role == Role::Define) id = made.defined.at(next++);
  });

  Operator op{std::move(node)};
  if (const auto* aggregate = std::get_if<Aggregate>(&op.node)) {
    op.columns = aggregate->keys;
  } else if (!std::holds_alternative<Union>(op.node) && !std::holds_alternative<Recursion>(op.node)) {
    for (const OperatorId input : inputs(op)) {
      const std::vector<ColumnId>& passed = plan_.operators[input].columns;
      op.columns.insert(op.columns.end(), passed.begin(), passed.end());
    }
  }
  if (const auto* ledger = std::get_if<Ledger>(&op.node)) {
    std::erase(op.columns, std::get<Take>(plan_.operators[ledger->take].node).ticket);
  }
  op.columns.insert(op.columns.end(), made.defined.begin(), made.defined.end());
  plan_.operators.push_back(std::move(op));
  return made;
}

std::vector<ColumnId> Builder::append(Flow& flow, Node node, std::vector<ir::ColumnInfo> defined) {
  // A ledger's chain must not branch, so nothing from its Source on is shared. Nor is a Recursion's loop.
  const auto* source = std::get_if<Source>(&node);
  const bool isPrivate = flow.take || std::holds_alternative<Take>(node) ||
                         std::holds_alternative<WorkingTable>(node) || (source && plan_.hasHistory);
  Made made;
  if (isPrivate) {
    made = add(std::move(node), std::move(defined));
  } else {
    std::string key = fingerprint(node);
    for (const ir::ColumnInfo& info : defined) key += info.type.name + '\0' + info.type.collation.name + '\0';
    const auto [entry, isNew] = made_.try_emplace(std::move(key));
    if (isNew) entry->second = add(std::move(node), std::move(defined));
    made = entry->second;
  }
  flow.op = made.op;
  return made.defined;
}

Flow Builder::source(const ir::Scan& scan, std::span<const ir::ColumnInfo> queryColumns) {
  const bool isDimension = scan.mode == ir::Mode::Dimension;
  Flow flow{.appendOnly = scan.mode == ir::Mode::Insert, .reads = {!isDimension, isDimension}};
  std::vector<ir::ColumnInfo> defined;
  for (const ir::TableColumn& each : scan.columns) defined.push_back(queryColumns[each.id]);
  const std::vector<ColumnId> ids =
      append(flow, Source{scan.table, scan.name, scan.mode, scan.columns, scan.horizon}, std::move(defined));
  for (size_t i = 0; i < ids.size(); ++i) flow.columns[scan.columns[i].id] = ids[i];
  if (plan_.hasHistory && !flow.appendOnly) {
    // Rows of a dimension that agree in the columns that are read can stand for each other.
    openLedger(flow, scan.primaryKey.empty() && !isDimension ? ids : flow.translate(scan.primaryKey));
  }
  return flow;
}

Flow Builder::seed() {
  Flow flow{.appendOnly = true};
  append(flow, Seed{});
  return flow;
}

std::vector<ColumnId> Builder::compute(Flow& flow, const std::vector<ir::ExprPtr>& values,
                                       const std::vector<std::string>& names) {
  std::vector<ColumnId> ids(values.size());
  std::vector<ir::Assignment> assignments;
  std::vector<ir::ColumnInfo> defined;
  std::vector<std::pair<size_t, size_t>> pending;  // A position in `values`, and one in `assignments`.
  const std::vector<ir::ExprPtr> timeless = hoistClockUses(*this, flow, values);
  for (size_t i = 0; i < values.size(); ++i) {
    const ir::ExprPtr value = hoistServerCalls(*this, flow, timeless[i]);
    if (const auto* existing = std::get_if<ir::ColumnRef>(&value->node)) {
      ids[i] = existing->id;
      continue;
    }
    const auto same =
        std::ranges::find_if(assignments, [&](const auto& each) { return ir::equal(*each.value, *value); });
    pending.emplace_back(i, same - assignments.begin());
    if (same != assignments.end()) continue;
    assignments.push_back({0, value});
    defined.push_back({names.empty() ? ir::suggestName(*value, plan_.columns) : names[i], value->type});
  }
  if (assignments.empty()) return ids;
  const std::vector<ColumnId> made = append(flow, Map{flow.op, std::move(assignments)}, std::move(defined));
  for (const auto& [value, assignment] : pending) ids[value] = made[assignment];
  return ids;
}

void Builder::filter(Flow& flow, const ir::ExprPtr& predicate) {
  std::vector<ir::ExprPtr> pending;
  const auto apply = [&] {
    if (!pending.empty()) append(flow, Filter{flow.op, ir::makeAnd(pending)});
    pending.clear();
  };
  std::vector<ir::ExprPtr> conjuncts = ir::conjuncts(predicate);
  // The clock's operators keep the rows that reach them.
  if (ir::readsClock(*predicate)) {
    std::ranges::stable_partition(conjuncts, [&](const ir::ExprPtr& each) {
      return !ir::readsClock(*each) && !ir::isFallible(*each, settings());
    });
  }
  for (const ir::ExprPtr& conjunct : conjuncts) {
    if (ir::readsClock(*conjunct) || needsServer(*conjunct, settings())) apply();
    pending.push_back(hoistServerCalls(*this, flow, hoistClockUses(*this, flow, {conjunct}).front()));
  }
  apply();
}

std::vector<ColumnId> Builder::unite(Flow& flow, std::vector<Branch> branches,
                                     const std::vector<std::string>& names) {
  std::vector<ir::ColumnInfo> defined;
  for (const ir::ExprPtr& value : branches.front().values) {
    defined.push_back(
        {names.empty() ? ir::suggestName(*value, plan_.columns) : names[defined.size()], value->type});
  }
  std::vector<std::string> columnNames;
  for (const ir::ColumnInfo& info : defined) columnNames.push_back(info.name);

  Union all;
  flow = Flow{.appendOnly = true};
  for (Branch& branch : branches) {
    closeLedger(branch.flow);
    std::vector<ColumnId> ids = compute(branch.flow, branch.values, columnNames);
    all.branches.push_back({branch.flow.op, std::move(ids)});
    flow.appendOnly &= branch.flow.appendOnly;
    flow.reads.add(branch.flow.reads);
  }
  return append(flow, std::move(all), std::move(defined));
}

void Builder::separate(const Flow& left, Flow& right, std::vector<JoinKey>& keys) {
  const std::vector<ColumnId>& given = plan_.operators[left.op].columns;
  const ir::ColumnSet taken(given.begin(), given.end());
  const auto isTaken = [&](ColumnId id) { return taken.contains(id); };
  while (left.op == right.op || std::ranges::any_of(plan_.operators[right.op].columns, isTaken)) {
    const std::vector<ColumnId> old = plan_.operators[right.op].columns;
    std::vector<ir::ColumnInfo> defined;
    for (const ColumnId id : old) defined.push_back(column(id));
    const std::vector<ColumnId> fresh = append(right, Union{{{right.op, old}}}, std::move(defined));
    const auto rename = [&](ColumnId& id) { id = fresh.at(std::ranges::find(old, id) - old.begin()); };
    for (auto& [queryId, id] : right.columns) rename(id);
    for (ColumnId& id : right.stamps) rename(id);
    for (JoinKey& key : keys) rename(key.right);
  }
}

void Builder::openLedger(Flow& flow, std::vector<ColumnId> identity) {
  append(flow, Take{flow.op, std::move(identity)}, {{"ticket", kernel::builtinType(kernel::oid::Int8)}});
  flow.take = flow.op;
}

void Builder::closeLedger(Flow& flow) {
  if (!flow.take) return;
  const ColumnId ticket = std::get<Take>(plan_.operators[*flow.take].node).ticket;
  const ColumnId stamp =
      append(flow, Map{flow.op, {{0, reference(ticket)}}}, {{"stamp", column(ticket).type}}).front();
  flow.stamps = {stamp};
  append(flow, Ledger{flow.op, *flow.take});
  flow.take.reset();
}

}  // namespace domino::delta
