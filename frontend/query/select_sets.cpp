// Set-returning functions in a select list. They become lateral joins: first those whose arguments have none,
// all side by side, and then those around them.

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "frontend/query/block.h"
#include "frontend/query/call.h"
#include "frontend/query/sets.h"

namespace domino::frontend::query {
namespace {

SetRows sideBySide(Context& context, std::span<const SelectedSet> sets) {
  if (sets.size() == 1) return rowsOfSet(context, sets.front().call);
  ServerRows server(context);
  std::vector<kernel::Field> columns;
  const auto add = [&](const SetCall& set, const std::string& before, const std::string& after,
                       const ir::Type& type) {
    server.addText((columns.empty() ? "" : ", ") + before);
    server.addCall(set.sql, set.resolved.arguments);
    server.addText(after);
    columns.push_back({fmt::format("f{}", columns.size() + 1), type});
  };
  for (const auto& [result, set] : sets) {
    admitSet(context, set);
    if (set.resolved.outputs.size() <= 1) {
      add(set, "", "", set.resolved.result);
      continue;
    }
    // The server cannot cast an anonymous record, so it gives whether there is one, and then each field.
    add(set, "pg_catalog.num_nonnulls(", ")::pg_catalog.bool", kernel::builtinType(kernel::oid::Bool));
    for (const kernel::Field& field : namedOutputs(set.resolved))
      add(set, "(", ")." + ir::quoteAlways(field.name), field.type);
  }
  SetRows rows = server.finish(columns, /*isFrom=*/false, sets.front().call.span);
  const std::vector<ExprPtr> given = context.expressions.allFields(rows.values.front());
  rows.values.clear();
  auto next = given.begin();
  for (const auto& [result, set] : sets) {
    ExprPtr& value = rows.values.emplace_back(*next++);
    if (set.resolved.outputs.size() <= 1) continue;
    std::vector<ExprPtr> fields;
    std::vector<std::string> names;
    for (const kernel::Field& field : namedOutputs(set.resolved)) {
      fields.push_back(*next++);
      names.push_back(field.name);
    }
    const ExprPtr record = context.expressions.makeRow(fields, kernel::oid::Record, names);
    value = ir::makeCase({{value, record}}, ir::nullConstant(record->type));
  }
  return rows;
}

void stack(Block& block, std::span<const SelectedSet> sets) {
  Context& context = block.context;
  context.grow(Context::kRelationSize, sets.front().call.span);
  const SetRows rows = sideBySide(context, sets);
  const auto* values = std::get_if<ir::Values>(&block.relation->node);
  const bool wasWhole = block.order.isWhole || (values && values->rows.size() == 1);
  ir::Project results{
      ir::makeRelation(ir::Join{ir::Join::Kind::Inner, block.relation, rows.relation, nullptr})};
  for (const ColumnId id : ir::outputColumns(*results.input))
    results.columns.push_back({id, context.reference(id)});
  for (size_t i = 0; i < sets.size(); ++i) results.columns.push_back({sets[i].result, rows.values[i]});
  block.relation = ir::makeRelation(std::move(results));
  block.order.keys.insert(block.order.keys.end(), rows.order.keys.begin(), rows.order.keys.end());
  block.order.isWhole = wasWhole && rows.order.binds();
}

}  // namespace

ExprPtr Block::setReturning(SetCall call) {
  if (!clause.allowsSets)
    fail(state::Unsupported, call.span,
         fmt::format("set-returning functions are not allowed in {}", clause.name));
  for (const auto& [result, known] : sets) {
    if (known.sql == call.sql && same(known.resolved.arguments, call.resolved.arguments))
      return context.reference(result);
  }
  const ColumnId result = context.addColumn(call.resolved.function->name, elementType(call.resolved));
  origins.emplace(result, Origin{&names.ranges.emplace_back(), call.resolved.function->name});
  sets.push_back({result, std::move(call)});
  return context.reference(result);
}

void applySets(Block& block, const std::optional<std::vector<ExprPtr>>& values) {
  ir::ColumnSet wanted;
  for (const ExprPtr& value : values.value_or(std::vector<ExprPtr>{})) wanted.merge(ir::usedColumns(*value));
  // One comes after those in its arguments.
  for (auto set = block.sets.rbegin(); set != block.sets.rend(); ++set) {
    if (values && !wanted.contains(set->result)) continue;
    wanted.insert(set->result);
    for (const ExprPtr& argument : set->call.resolved.arguments) wanted.merge(ir::usedColumns(*argument));
  }
  for (;;) {
    std::vector<SelectedSet> ready;
    std::ranges::copy_if(block.sets, std::back_inserter(ready), [&](const SelectedSet& set) {
      return wanted.contains(set.result) &&
             std::ranges::none_of(set.call.resolved.arguments,
                                  [&](const ExprPtr& each) { return block.setIn(each).has_value(); });
    });
    if (ready.empty()) return;
    for (const SelectedSet& set : ready) {
      block.context.outline.setFunctions.push_back(set.call.span);
      std::erase_if(block.sets, [&](const SelectedSet& other) { return other.result == set.result; });
    }
    stack(block, ready);
  }
}

}  // namespace domino::frontend::query
