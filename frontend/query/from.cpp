#include <algorithm>
#include <utility>

#include "frontend/query/block.h"

namespace domino::frontend::query {
namespace {

using JoinKind = ast::Join::Kind;

struct Item {
  RelationPtr relation;
  Namespace names;
  const Range* top = nullptr;  ///< Has the item's columns.
  ColumnId firstColumn = 0;
  bool hasStream = false;
};

Item bindItem(Block& block, const ast::FromItem& item);

/// An Unnest may only be the right side of a join.
RelationPtr standalone(const RelationPtr& relation) {
  if (!std::holds_alternative<ir::Unnest>(relation->node)) return relation;
  return ir::makeRelation(ir::Join{ir::Join::Kind::Inner, oneRow(), relation, nullptr});
}

/// That of a nested loop.
Order joinedOrder(Order left, const Order& right) {
  left.keys.insert(left.keys.end(), right.keys.begin(), right.keys.end());
  return {std::move(left.keys), left.isWritten || right.isWritten};
}

RelationPtr makeJoin(Context& context, JoinKind kind, const Item& left, const Item& right,
                     const ExprPtr& condition, Span span) {
  const bool outer = kind != JoinKind::Inner && kind != JoinKind::Cross;
  if (condition) context.outline.conditions.push_back(condition);
  if (left.hasStream && right.hasStream) {
    context.outline.joins.push_back({outer, left.firstColumn, right.firstColumn, context.nextColumn(), span});
  }
  ir::Join join{outer ? ir::Join::Kind::Left : ir::Join::Kind::Inner, left.relation, right.relation,
                condition};
  if (kind == JoinKind::Right) std::swap(join.left, join.right);
  if (kind == JoinKind::Full) {
    join.kind = ir::Join::Kind::Full;
    join.right = standalone(join.right);
  }
  join.left = standalone(join.left);
  return ir::makeRelation(std::move(join));
}

std::vector<Identifier> sharedNames(const Range& left, const Range& right, Span span) {
  std::vector<Identifier> names;
  for (const Column& column : left.columns) {
    if (std::ranges::count(right.columns, column.name, &Column::name) > 0)
      names.push_back({column.name, span});
  }
  return names;
}

const Column& usingColumn(const Range& range, const Identifier& name, std::string_view side) {
  const auto count = std::ranges::count(range.columns, name.text, &Column::name);
  if (count == 0) {
    fail(state::UndefinedColumn, name.span,
         fmt::format("column \"{}\" specified in USING clause does not exist in {} table", name.text, side));
  }
  if (count > 1) {
    fail(state::AmbiguousColumn, name.span,
         fmt::format("common column name \"{}\" appears more than once in {} table", name.text, side));
  }
  return *std::ranges::find(range.columns, name.text, &Column::name);
}

/// It is NULL where both sides are, so it may be computed above any further outer join.
ExprPtr mergedValue(Context& context, JoinKind kind, const ExprPtr& left, const ExprPtr& right, Span span) {
  std::vector<ExprPtr> both{left, right};
  context.expressions.unify(both, "JOIN/USING", span);
  if (kind == JoinKind::Full) return ir::makeCoalesce(both);
  const auto converted = [](const ExprPtr& before, const ExprPtr& after) {
    return before->type.oid != after->type.oid || before->type.typmod != after->type.typmod;
  };
  const bool takesRight = kind == JoinKind::Right ||
                          (kind == JoinKind::Inner && converted(left, both[0]) && !converted(right, both[1]));
  return both[takesRight ? 1 : 0];
}

/// Adds the merged columns to `joined`, and gives the condition.
ExprPtr bindUsing(Context& context, const ast::Join& join, const Range& left, const Range& right,
                  Range& joined) {
  std::vector<ExprPtr> equalities;
  for (const Identifier& name : join.natural ? sharedNames(left, right, join.keyword) : join.usingColumns) {
    const ExprPtr a = usingColumn(left, name, "left").use(name.span);
    const ExprPtr b = usingColumn(right, name, "right").use(name.span);
    if (std::ranges::count(joined.columns, name.text, &Column::name) > 0) {
      fail(state::DuplicateColumn, name.span,
           fmt::format("column name \"{}\" appears more than once in USING clause", name.text));
    }
    const ExprPtr equality = context.expressions.applyOperator({"", "=", name.span}, a, b);
    equalities.push_back(context.expressions.toBoolean(equality, "JOIN/USING", name.span));
    joined.columns.push_back({name.text, mergedValue(context, join.kind, a, b, name.span)});
  }
  return equalities.empty() ? nullptr : ir::makeAnd(equalities);
}

Item bindJoin(Block& block, const ast::Join& join, const std::optional<ast::Alias>& alias) {
  Namespace& visible = block.names.visible;
  const Namespace lateral = visible;
  const Item left = bindItem(block, *join.left);
  for (Visible item : left.names) {
    item.forbidden = join.kind == JoinKind::Right || join.kind == JoinKind::Full;
    visible.push_back(item);
  }
  const Item right = bindItem(block, *join.right);
  visible = combine(left.names, right.names, join.right->span);

  Range joined;
  const ExprPtr condition = join.on ? block.bindCondition(*join.on, {"JOIN conditions"}, "JOIN/ON")
                                    : bindUsing(block.context, join, *left.top, *right.top, joined);
  Item result{makeJoin(block.context, join.kind, left, right, condition, join.keyword),
              std::exchange(visible, lateral)};
  for (Visible& item : result.names) item.byColumn = false;
  const std::vector<Column> merged = joined.columns;
  if (join.usingAlias) {
    const Range& range = block.addRange({join.usingAlias->text, merged});
    result.names = combine(result.names, {{&range, false}}, join.usingAlias->span);
  }
  for (const Range* side : {left.top, right.top}) {
    for (const Column& column : side->columns) {
      if (std::ranges::count(merged, column.name, &Column::name) == 0) joined.columns.push_back(column);
    }
  }
  joined.order = joinedOrder(left.top->order, right.top->order);
  if (alias) {
    joined.name = alias->name.text;
    renameColumns(joined.columns, *alias, "join expression");
    result.names.clear();
  }
  result.top = &block.addRange(std::move(joined), result.relation);
  result.names.push_back({result.top});
  return result;
}

CommonTable* findCommonTable(const Block& block, const QualifiedName& name) {
  CommonTable* table = name.schema.empty() ? block.surroundings.commonTables : nullptr;
  while (table && table->definition->alias.name.text != name.name) table = table->previous;
  return table;
}

RelationPtr bindNamed(Block& block, const ast::FromItem& item, Range& range) {
  const auto& reference = std::get<ast::TableRef>(item.node);
  const Span span = item.span;
  CommonTable* common = findCommonTable(block, reference.name);
  if (!common) return bindTable(block.context, item, range);
  if (reference.mode) {
    refuse(span, fmt::format("STREAMING needs a table, and \"{}\" is a WITH query", reference.name.name),
           "write STREAMING before the tables inside that query");
  }
  const Rows rows = bindCommonTable(block.context, *common, span);
  range = rangeOf(block.context, rows);
  range.name = reference.name.name;
  // `*` has the columns of SEARCH and CYCLE only in the query that the WITH belongs to.
  const bool isInner = common->beingBound || block.surroundings.block != common->surroundings.block;
  for (size_t i = 0; i < rows.columns.size(); ++i)
    range.columns[i].isHidden = isInner && rows.columns[i].isAdded;
  return rows.relation;
}

RelationPtr bindDerived(Block& block, const ast::DerivedTable& derived, Range& range) {
  const Namespace lateral = block.names.visible;
  if (!derived.lateral) block.names.visible.clear();
  const Rows rows = bindQuery(block.context, *derived.query, block.inside());
  block.names.visible = lateral;
  range = rangeOf(block.context, rows);
  return rows.relation;
}

/// Columns of one value share an id, but a grouping set may have one and not the other. So each gets its own.
RelationPtr separateColumns(Context& context, const RelationPtr& relation, Range& range) {
  Projection copies(context, relation);
  ir::ColumnSet seen;
  for (Column& column : range.columns) {
    const std::optional<ColumnId> id = columnOf(column.value);
    if (id && !seen.insert(*id).second)
      column.value = context.reference(copies.addApart(column.value, column.name));
  }
  return copies.withInput();
}

Item bindLeaf(Block& block, const ast::FromItem& item) {
  Range range;
  RelationPtr relation;
  if (std::holds_alternative<ast::TableRef>(item.node)) {
    relation = bindNamed(block, item, range);
  } else if (const auto* derived = std::get_if<ast::DerivedTable>(&item.node)) {
    relation = bindDerived(block, *derived, range);
  } else {
    relation = bindFunctionTable(block, item, range);
  }
  if (block.hasGroupingSets) relation = separateColumns(block.context, relation, range);
  if (item.alias) {
    range.name = item.alias->name.text;
    range.aliased = true;
    renameColumns(range.columns, *item.alias, "table");
  }
  const Range* added = &block.addRange(std::move(range), relation);
  return {relation, {{added}}, added};
}

/// What is visible while an item is bound is what LATERAL may use.
Item bindItem(Block& block, const ast::FromItem& item) {
  Context& context = block.context;
  context.grow(Context::kRelationSize, item.span);
  const ColumnId firstColumn = context.nextColumn();
  const size_t streamsBefore = context.outline.streams();
  const auto* join = std::get_if<ast::Join>(&item.node);
  Item bound = join ? bindJoin(block, *join, item.alias) : bindLeaf(block, item);
  bound.firstColumn = firstColumn;
  bound.hasStream = context.outline.streams() > streamsBefore;
  return bound;
}

}  // namespace

void bindFrom(Block& block, const std::vector<ast::FromPtr>& items) {
  std::optional<Item> all;
  for (const ast::FromPtr& item : items) {
    const Item next = bindItem(block, *item);
    block.names.visible = combine(block.names.visible, next.names, item->span);
    if (all) {
      all->relation = makeJoin(block.context, JoinKind::Cross, *all, next, nullptr, item->span);
      all->hasStream |= next.hasStream;
      block.order = joinedOrder(block.order, next.top->order);
    } else {
      all = next;
      block.order = next.top->order;
    }
  }
  block.relation = all ? standalone(all->relation) : oneRow();
}

Range rangeOf(const Context& context, const Rows& rows) {
  Range range{.order = rows.order};
  for (const Output& column : rows.columns)
    range.columns.push_back({column.name, context.reference(column.id)});
  return range;
}

}  // namespace domino::frontend::query
