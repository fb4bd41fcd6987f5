#include "ir/sharing/part_builder.h"

#include <algorithm>
#include <numeric>

#include "ir/plan/fields.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

/// The operator below a site that makes one of its columns.
const Operator* originOf(const Plan& plan, OperatorId id, ColumnId column) {
  const Operator& op = plan.operators[id];
  for (const OperatorId input : inputs(op)) {
    if (std::ranges::count(plan.operators[input].columns, column) > 0) return originOf(plan, input, column);
  }
  return &op;
}

OperatorId idOf(const Plan& plan, const Operator* op) {
  return static_cast<OperatorId>(op - plan.operators.data());
}

}  // namespace

PartBuilder::PartBuilder(const Site& first) : root_(first.root) {
  Plan& plan = part_.plan;
  plan.columns = first.plan->columns;
  plan.operators.assign(first.plan->operators.begin(), first.plan->operators.begin() + root_ + 1);
  plan.settings.values = first.plan->settings.values;
  plan.sink.input = root_;
  plan = withoutParts(std::move(plan), {});
  add(first);
}

void PartBuilder::add(const Site& site) {
  const Plan before = part_.plan;
  std::vector<ColumnId>& output = part_.plan.sink.columns;
  SharedPart::Use use{site.member, site.root};
  for (const ColumnId wanted : site.plan->operators[site.root].columns) {
    const auto column = provide(root_, site, wanted, site.meanings->ofColumn(site.root, wanted));
    if (!column) {
      part_.plan = before;
      return;
    }
    use.places.push_back(std::ranges::find(output, *column) - output.begin());
    if (use.places.back() == output.size()) output.push_back(*column);
  }
  part_.uses.push_back(std::move(use));
}

/// Has an operator give the column with that meaning.
std::optional<ColumnId> PartBuilder::provide(OperatorId id, const Site& site, ColumnId wanted,
                                             Meaning meaning) {
  const Meanings own(part_.plan, Meanings::Likeness::Strict);
  std::vector<ColumnId>& given = part_.plan.operators[id].columns;
  const auto fits = [&](ColumnId column) { return own.ofColumn(id, column) == meaning; };
  if (const auto found = std::ranges::find_if(given, fits); found != given.end()) return *found;

  Node& node = part_.plan.operators[id].node;
  std::vector<ColumnId> made = idsOf(node, Role::Define);
  if (const auto* aggregate = std::get_if<Aggregate>(&node))
    made.insert(made.end(), aggregate->keys.begin(), aggregate->keys.end());
  const auto found = std::ranges::find_if(made, fits);
  const std::optional<ColumnId> column = found != made.end() ? *found : define(id, site, wanted, meaning);
  if (column) given.insert(std::ranges::upper_bound(given, *column), *column);
  return column;
}

/// For a column that the operator does not make yet.
std::optional<ColumnId> PartBuilder::define(OperatorId id, const Site& site, ColumnId wanted,
                                            Meaning meaning) {
  const Operator* origin = originOf(*site.plan, site.root, wanted);
  const bool isSameOperator = origin->node.index() == part_.plan.operators[id].node.index() &&
                              site.meanings->ofRows(idOf(*site.plan, origin)) ==
                                  Meanings(part_.plan, Meanings::Likeness::Strict).ofRows(id);
  Node& node = part_.plan.operators[id].node;
  if (auto* source = std::get_if<Source>(&node)) {
    if (!isSameOperator) return std::nullopt;
    ir::TableColumn column =
        *std::ranges::find(std::get<Source>(origin->node).columns, wanted, &ir::TableColumn::id);
    column.id = copyColumn(site, wanted);
    source->columns.push_back(column);
    return column.id;
  }
  if (auto* aggregate = std::get_if<Aggregate>(&node)) {
    if (!isSameOperator) return std::nullopt;
    return addCall(*aggregate, {site.member, site.plan, site.meanings, idOf(*site.plan, origin)}, wanted);
  }
  for (const OperatorId input : inputs(part_.plan.operators[id])) {
    if (const auto column = provide(input, site, wanted, meaning)) return column;
  }
  return std::nullopt;
}

std::optional<ColumnId> PartBuilder::addCall(Aggregate& aggregate, const Site& site, ColumnId result) {
  const auto& theirs = std::get<Aggregate>(site.plan->operators[site.root].node);
  const auto found = std::ranges::find(theirs.calls, result, &ir::AggregateCall::result);
  if (found == theirs.calls.end()) return std::nullopt;
  ir::AggregateCall call = *found;
  std::vector<ColumnId*> used;
  for (ColumnId& argument : call.arguments) used.push_back(&argument);
  for (ir::SortKey& key : call.order) used.push_back(&key.column);
  if (call.filter) used.push_back(&*call.filter);
  const Site below{site.member, site.plan, site.meanings, theirs.input};
  for (ColumnId* column : used) {
    const auto own = provide(aggregate.input, below, *column, site.meanings->ofColumn(theirs.input, *column));
    if (!own) return std::nullopt;
    *column = *own;
  }
  call.result = copyColumn(site, result);
  aggregate.calls.push_back(call);
  return call.result;
}

ColumnId PartBuilder::copyColumn(const Site& site, ColumnId column) {
  part_.plan.columns.push_back(site.plan->columns[column]);
  return static_cast<ColumnId>(part_.plan.columns.size() - 1);
}

SharedPart PartBuilder::finish() && {
  Sink& sink = part_.plan.sink;
  sink.names.resize(sink.columns.size());
  sink.locator.resize(sink.columns.size());
  std::iota(sink.locator.begin(), sink.locator.end(), 0);
  return std::move(part_);
}

}  // namespace domino::delta
