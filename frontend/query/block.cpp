#include "frontend/query/block.h"

#include <algorithm>
#include <utility>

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
    const ExprPtr composite = bind(*all->input, where);
    const ir::TypeInfo& type = context.catalog.typeInfo(composite->type.base);
    if (type.oid == kernel::oid::Record) {
      refuse(span, "a stream cannot expand an anonymous record", "select its fields themselves");
    }
    if (type.kind != ir::TypeInfo::Kind::Composite) {
      fail(state::WrongObjectType, span,
           fmt::format("type {} is not composite", context.catalog.displayName(composite->type.oid)));
    }
    for (const ir::Attribute& field : type.fields) {
      values.push_back({field.name, context.expressions.selectField(composite, {field.name, span}), span});
    }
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

ExprPtr Block::column(const ast::Expr& reference) {
  return use(names.find(std::get<ast::ColumnRef>(reference.node), reference.span), reference.span);
}

std::vector<ExprPtr> Block::star(const ast::Expr& star) {
  std::vector<ExprPtr> values;
  for (const Target& target : bindExpanding(star, clause)) values.push_back(target.value);
  return values;
}

}  // namespace domino::frontend::query
