#include "frontend/query/block.h"

#include <algorithm>
#include <utility>

#include "ir/records.h"

namespace domino::frontend::query {
namespace {

/// The most times that the expression has one subquery, as BETWEEN has its first operand twice.
size_t subqueryRepeats(const ir::Expression& expression) {
  std::map<const ir::Relation*, size_t> counts;
  size_t most = 1;
  ir::contains(expression, [&](const ir::Expression& part) {
    if (const auto* subquery = std::get_if<ir::Subquery>(&part.node)) {
      most = std::max(most, ++counts[subquery->query.get()]);
    }
    return false;
  });
  return most;
}

}  // namespace

Block::Block(Context& shared, Surroundings around)
    : context(shared), surroundings(around), sizeAtStart(shared.size) {
  if (around.block) names.outer = &around.block->names;
}

ExprPtr Block::bind(const ast::Expr& expression, Clause where) {
  const Clause enclosing = std::exchange(clause, where);
  const size_t sizeBefore = context.size;
  ExprPtr value = context.expressions.bind(expression, *this);
  clause = enclosing;
  if (context.size > sizeBefore) {
    context.grow((context.size - sizeBefore) * (subqueryRepeats(*value) - 1), expression.span);
  }
  return value;
}

ExprPtr Block::bindCondition(const ast::Expr& expression, Clause where, std::string_view construct) {
  return context.expressions.toBoolean(bind(expression, where), construct, expression.span);
}

std::vector<Target> Block::bindExpanding(const ast::Expr& expression, Clause where) {
  const Span span = expression.span;
  std::vector<Target> values;
  if (const auto* star = std::get_if<ast::ColumnRef>(&expression.node); star && star->star) {
    for (const Column* found : names.expand(*star, span))
      values.push_back({found->name, use(*found, span), span});
  } else if (const auto* all = std::get_if<ast::FieldSelect>(&expression.node); all && all->field.empty()) {
    for (const Column& field : fieldColumns(context, bind(*all->input, where)))
      values.push_back({field.name, field.value, span});
  } else {
    values.push_back({{}, bind(expression, where), span});
  }
  return values;
}

const Range& Block::addRange(Range range) {
  const Range& added = names.ranges.emplace_back(std::move(range));
  for (const Column& item : added.columns) {
    for (const ColumnId id : ir::usedColumns(*item.value)) origins.try_emplace(id, Origin{&added, item.name});
  }
  return added;
}

const Range& Block::addRange(Range range, const RelationPtr& rows) {
  // It is computed directly above the rows, so that an outer join makes it NULL.
  range.makeWholeRow = [this, rows](const Range& self, Span span) {
    context.outline.wholeRows.push_back(span);
    std::vector<ExprPtr> fields;
    std::vector<std::string> labels;
    for (const Column& column : self.columns) {
      fields.push_back(column.use(span));
      labels.push_back(column.name);
    }
    const ExprPtr row = context.expressions.makeRow(fields, self.rowType, labels);
    if (ir::isShapeless(row->type) || std::ranges::any_of(self.columns, &Column::mayBeDuplicate)) {
      refuse(span, fmt::format("a stream cannot use the whole row of \"{}\"", self.name),
             "give its columns different names, and types that have a binary form");
    }
    if (self.rowType != kernel::oid::Record) context.uses.rowTypes.insert(self.rowType);
    ir::Relation& place = *std::const_pointer_cast<ir::Relation>(rows);
    Projection extended(context, ir::makeRelation(place.node));
    const ColumnId id = extended.addApart(row, self.name);
    place = *extended.withInput();
    origins.emplace(id, Origin{&self, "*"});
    return Column{self.name, context.reference(id)};
  };
  return addRange(std::move(range));
}

ExprPtr Block::use(const Column& found, Span span) {
  return uses_.emplace_back(found.use(span), span).first;
}

Span Block::placeOf(const ExprPtr& reference) const {
  std::optional<Span> ofSameColumn;
  for (const auto& [value, span] : uses_) {
    if (value == reference) return span;
    if (!ofSameColumn && ir::usedColumns(*value).contains(*columnOf(reference))) ofSameColumn = span;
  }
  return ofSameColumn.value_or(targets.empty() ? Span{} : targets.front().span);
}

Block& Block::ownerOf(const std::vector<ExprPtr>& values) {
  for (Block* level = this; level; level = level->surroundings.block) {
    for (const ExprPtr& value : values) {
      if (level->aggregateIn(value) || level->windowIn(value)) return *level;
      for (const ColumnId id : ir::usedColumns(*value)) {
        if (level->origins.contains(id)) return *level;
      }
    }
  }
  return *this;
}

std::optional<Span> Block::aggregateIn(const ExprPtr& value) const {
  const ir::ColumnSet used = ir::usedColumns(*value);
  for (const Call& call : groups.aggregates) {
    if (used.contains(call.result)) return call.span;
  }
  for (const GroupingTest& test : groups.tests) {
    if (used.contains(test.result)) return test.span;
  }
  return std::nullopt;
}

std::optional<Span> Block::windowIn(const ExprPtr& value) const {
  const ir::ColumnSet used = ir::usedColumns(*value);
  for (const WindowCall& windowed : windowCalls) {
    if (used.contains(windowed.call.result)) return windowed.call.span;
  }
  return std::nullopt;
}

std::optional<Span> Block::setIn(const ExprPtr& value) const {
  const ir::ColumnSet used = ir::usedColumns(*value);
  for (const SelectedSet& set : sets) {
    if (used.contains(set.result)) return set.call.span;
  }
  return std::nullopt;
}

ExprPtr Block::column(const ast::Expr& reference) {
  return use(names.find(std::get<ast::ColumnRef>(reference.node), reference.span), reference.span);
}

std::vector<ExprPtr> Block::star(const ast::Expr& star) {
  std::vector<ExprPtr> values;
  for (const Target& target : bindExpanding(star, clause)) values.push_back(target.value);
  return values;
}

}  // namespace domino::frontend::query
