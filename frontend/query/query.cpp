#include "frontend/query/query.h"

#include <algorithm>
#include <utility>

#include "frontend/query/block.h"

namespace domino::frontend::query {
namespace {

/// For the restrictions, before any fault can stop the binding.
void outlineClauses(Outline& outline, const ast::Select& query) {
  if (query.with) outline.withClauses.push_back(query.with->keyword);
  if (!query.orderBy.empty()) outline.orders.push_back(query.orderKeyword);
  if (query.limit) outline.limits.push_back(query.limit->keyword);
  if (const auto* core = std::get_if<ast::SelectCore>(&query.body)) {
    if (core->distinct) outline.distincts.push_back(*core->distinct);
    if (core->having) outline.havings.push_back(core->havingKeyword);
  } else if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    outline.setOperations.push_back(operation->keyword);
  }
}

/// An explicit collation of an aggregate's argument passes on to its result.
const ir::ExprPtr& withoutCollate(const ir::ExprPtr& value) {
  const auto* relabel = std::get_if<ir::Relabel>(&value->node);
  return relabel && relabel->input->type.oid == value->type.oid ? relabel->input : value;
}

void outlineGrouping(Block& block, const ast::SelectCore& core, size_t streams) {
  Outline& outline = block.context.outline;
  const Grouping& groups = block.groups;
  Span span = core.groupKeyword;
  if (groups.sets.empty())
    span = groups.aggregates.empty() ? core.havingKeyword : groups.aggregates.front().span;
  const bool global = groups.sets.empty() || std::ranges::any_of(groups.sets, &std::vector<size_t>::empty);
  outline.groupings.push_back({streams, global, span});
  for (size_t i = 0; i < block.outputs; ++i) {
    const Target& target = block.targets[i];
    // Those others are expressions over compiled aggregates, and break a rule of their own.
    if (outline.otherAggregates.empty() && !columnOf(withoutCollate(target.value)) &&
        block.aggregateIn(target.value)) {
      outline.aggregatesInExpressions.push_back(target.span);
    }
  }
}

std::vector<size_t> outputsBesideKeys(const Block& block) {
  std::vector<size_t> others;
  for (size_t i = 0; i < block.outputs; ++i) {
    const auto same = [&](size_t key) {
      return ir::equal(*block.targets[key].value, *block.targets[i].value);
    };
    if (std::ranges::none_of(block.groups.keys, same)) others.push_back(i);
  }
  return others;
}

Rows bindSelect(Block& block, const ast::Select& query, const ast::SelectCore& core) {
  Outline& outline = block.context.outline;
  const size_t streamsBefore = outline.streams();
  block.hasGroupingSets = std::ranges::any_of(
      core.groupBy, [](const ast::GroupItem& item) { return item.kind != ast::GroupItem::Kind::List; });
  bindFrom(block, core.from);
  if (core.where) {
    const ExprPtr predicate = block.bindCondition(*core.where, {"WHERE"}, "WHERE");
    outline.conditions.push_back(predicate);
    block.relation = ir::makeRelation(ir::Filter{block.relation, predicate});
  }
  const size_t streams = outline.streams() - streamsBefore;

  bindWindowClause(block, core);
  bindSelectList(block, core.items);
  Grouping& groups = block.groups;
  if (core.having) groups.having = block.bindCondition(*core.having, {"HAVING", true}, "HAVING");
  bindGroupBy(block, core);
  const Ordering ordering = bindOrdering(block, query);

  std::vector<size_t> measures;
  if (!groups.sets.empty() || !groups.aggregates.empty() || !groups.tests.empty() || groups.having) {
    outlineGrouping(block, core, streams);
    measures = outputsBesideKeys(block);
    applyGrouping(block);
  }
  applyWindows(block);
  Rows rows = applyOrdering(block, ordering, core.distinct && core.distinctOn.empty());
  for (const size_t i : measures) outline.measures.insert(rows.columns[i].id);
  return rows;
}

Rows bindValues(Block& block, const ast::Values& written, Span span) {
  Context& context = block.context;
  std::vector<std::vector<ExprPtr>> byColumn;
  for (const std::vector<ast::ExprPtr>& row : written.rows) {
    std::vector<ExprPtr> values;
    for (const ast::ExprPtr& item : row) {
      for (const Target& target : block.bindExpanding(*item, {"VALUES"})) values.push_back(target.value);
    }
    if (&row == &written.rows.front()) byColumn.resize(values.size());
    if (values.size() != byColumn.size()) {
      fail(state::Syntax, row.front()->span, "VALUES lists must all be the same length");
    }
    for (size_t i = 0; i < values.size(); ++i) byColumn[i].push_back(values[i]);
  }
  ir::Values values{{}, std::vector<std::vector<ExprPtr>>(written.rows.size())};
  Rows rows;
  for (std::vector<ExprPtr>& column : byColumn) {
    const std::string name = fmt::format("column{}", rows.columns.size() + 1);
    const ColumnId id = context.addColumn(name, context.expressions.unify(column, "VALUES", span));
    values.columns.push_back(id);
    for (size_t i = 0; i < column.size(); ++i) values.rows[i].push_back(column[i]);
    rows.columns.push_back({name, id, context.reference(id), span});
  }
  if (values.rows.size() > 1) {
    values.columns.push_back(context.addColumn("place", kernel::builtinType(kernel::oid::Int4)));
    for (size_t i = 0; i < values.rows.size(); ++i)
      values.rows[i].push_back(ir::int4Constant(static_cast<int32_t>(i)));
    rows.order = {.keys = {{values.columns.back()}}, .isWhole = true};
  }
  context.grow(byColumn.size() * written.rows.size(), span);
  rows.relation = ir::makeRelation(std::move(values));
  return rows;
}

/// Applies ORDER BY and LIMIT to VALUES or a set operation.
Rows sortResult(Block& block, const ast::Select& query, const Rows& rows) {
  if (query.orderBy.empty() && !query.limit) return rows;
  const bool isValues = std::holds_alternative<ast::Values>(query.body);
  Range range = rangeOf(block.context, rows);
  if (isValues) range.name = "*VALUES*";
  block.relation = rows.relation;
  block.order = rows.order;
  block.names.visible = {{&block.addRange(std::move(range))}};
  for (const Output& column : rows.columns) {
    block.targets.push_back({column.name, block.context.reference(column.id), column.span});
  }
  block.outputs = block.targets.size();
  const Ordering ordering = bindOrdering(block, query);
  if (!isValues && block.targets.size() > block.outputs) {
    refuse(block.targets[block.outputs].span, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause",
           "sort by the names or positions of result columns, or move the set operation into FROM");
  }
  if (!block.groups.aggregates.empty() || !block.windowCalls.empty()) {
    refuse(query.orderKeyword, "a stream cannot sort VALUES by an aggregate or a window function",
           "move VALUES into FROM");
  }
  return applyOrdering(block, ordering, false);
}

Rows bindBody(Context& context, const ast::Select& query, Surroundings surroundings) {
  Block block(context, surroundings);
  if (const auto* core = std::get_if<ast::SelectCore>(&query.body)) return bindSelect(block, query, *core);
  if (const auto* values = std::get_if<ast::Values>(&query.body)) {
    return sortResult(block, query, bindValues(block, *values, query.span));
  }
  const auto& operation = std::get<ast::SetOperation>(query.body);
  for (CommonTable* table = surroundings.commonTables; table; table = table->previous) {
    if (table->beingBound && table->definition->query.get() == &query &&
        operation.kind == ir::SetOperation::Kind::Union)
      return sortResult(block, query, bindRecursion(context, *table, surroundings));
  }
  const Rows left = bindQuery(context, *operation.left, surroundings);
  return sortResult(block, query,
                    combine(context, operation, left, bindQuery(context, *operation.right, surroundings)));
}

std::deque<CommonTable> declare(const ast::With& with, Surroundings& surroundings) {
  std::deque<CommonTable> tables;
  for (const ast::CommonTable& definition : with.tables) {
    const Identifier& name = definition.alias.name;
    for (const CommonTable& earlier : tables) {
      if (earlier.definition->alias.name.text != name.text) continue;
      fail(state::DuplicateAlias, name.span,
           fmt::format("WITH query name \"{}\" specified more than once", name.text));
    }
    surroundings.commonTables =
        &tables.emplace_back(CommonTable{&definition, surroundings, surroundings.commonTables});
  }
  if (with.recursive) {
    for (CommonTable& table : tables) table.surroundings = surroundings;
  }
  return tables;
}

}  // namespace

Rows bindQuery(Context& context, const ast::Select& query, Surroundings surroundings) {
  context.grow(Context::kRelationSize, query.span);
  outlineClauses(context.outline, query);
  if (!query.with) return bindBody(context, query, surroundings);
  std::deque<CommonTable> tables = declare(*query.with, surroundings);
  Rows rows = bindBody(context, query, surroundings);
  for (CommonTable& table : tables) {
    if (table.used) continue;
    // It must be valid, but is no part of the stream.
    Outline outline = std::exchange(context.outline, {});
    bindCommonTable(context, table, table.definition->alias.name.span);
    context.outline = std::move(outline);
  }
  return rows;
}

Rows bindCommonTable(Context& context, CommonTable& table, Span use) {
  const ast::Alias& alias = table.definition->alias;
  if (table.working) {
    ++table.workingUses;
    return *table.working;
  }
  if (table.beingBound) {
    fail(state::InvalidRecursion, use,
         fmt::format(
             "recursive query \"{}\" does not have the form non-recursive-term UNION [ALL] recursive-term",
             alias.name.text));
  }
  if (++context.commonTableDepth > Context::kMaxCommonTableDepth) {
    fail(state::TooComplex, use,
         fmt::format("WITH queries read each other more than {} deep", Context::kMaxCommonTableDepth),
         "split the query into several streams");
  }
  table.used = table.beingBound = true;
  Rows rows = bindQuery(context, *table.definition->query, table.surroundings);
  table.beingBound = false;
  --context.commonTableDepth;
  Range range = rangeOf(context, rows);
  renameColumns(range.columns, alias, "WITH query");
  for (size_t i = 0; i < rows.columns.size(); ++i) rows.columns[i].name = range.columns[i].name;
  return rows;
}

}  // namespace domino::frontend::query
