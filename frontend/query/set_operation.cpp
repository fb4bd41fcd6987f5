#include "frontend/query/keys.h"
#include "frontend/query/query.h"
#include "ir/records.h"

namespace domino::frontend::query {
namespace {

std::string_view nameOf(ir::SetOperation::Kind kind) {
  using Kind = ir::SetOperation::Kind;
  return kind == Kind::Union ? "UNION" : kind == Kind::Intersect ? "INTERSECT" : "EXCEPT";
}

/// The rows of UNION ALL come side after side. Each side's keys are NULL in the other.
Order addOrder(Context& context, const Rows& left, const Rows& right, ir::SetOperation& all,
               Projection& leftSide, Projection& rightSide) {
  Order order{.isWritten = true};
  const auto add = [&](const ExprPtr& first, const ExprPtr& second, ir::SortKey key) {
    all.left.columns.push_back(leftSide.add(first));
    all.right.columns.push_back(rightSide.add(second));
    key.column = all.columns.emplace_back(context.addColumn("order", first->type));
    order.keys.push_back(key);
  };
  add(ir::booleanConstant(false), ir::booleanConstant(true), {});
  for (const Rows* side : {&left, &right}) {
    for (const ir::SortKey& key : side->order.keys) {
      const ExprPtr own = context.reference(key.column);
      const ExprPtr null = ir::nullConstant(own->type);
      add(side == &left ? own : null, side == &left ? null : own, key);
    }
  }
  return order;
}

}  // namespace

ExprPtr convert(Context& context, const Output& column, const ExprPtr& unified, const ir::Type& type,
                std::string_view construct) {
  ExprPtr value = column.written->type.oid == kernel::oid::Unknown ? unified : context.reference(column.id);
  if (value->type.base != type.base) {
    value = context.expressions.coerce(value, context.catalog.type(type.base),
                                       ir::CastInfo::Context::Implicit, construct, column.span);
  }
  const ir::Type& has = value->type;
  if (has.oid == type.oid && has.typmod == type.typmod && has.collation.oid == type.collation.oid)
    return value;
  return ir::makeExpression(type, ir::Relabel{value});
}

Rows combine(Context& context, const ast::SetOperation& operation, const Rows& left, const Rows& right) {
  const std::string_view name = nameOf(operation.kind);
  if (left.columns.size() != right.columns.size()) {
    fail(state::Syntax, operation.right->span,
         fmt::format("each {} query must have the same number of columns", name));
  }
  ir::SetOperation result{operation.kind, operation.all};
  Projection leftSide(context, left.relation);
  Projection rightSide(context, right.relation);
  Rows rows;
  for (size_t i = 0; i < left.columns.size(); ++i) {
    const Output& first = left.columns[i];
    const Output& second = right.columns[i];
    if (ir::isAnonymous(first.written->type) && ir::isAnonymous(second.written->type) &&
        first.written->type.name != second.written->type.name) {
      refuse(second.span,
             fmt::format("a stream cannot use {} of rows whose fields differ in name or type", name),
             "cast both to one composite type");
    }
    std::vector<ExprPtr> unified{first.written, second.written};
    const ir::Type type = context.expressions.unify(unified, name, second.span);
    result.left.columns.push_back(leftSide.add(convert(context, first, unified[0], type, name), first.name));
    result.right.columns.push_back(
        rightSide.add(convert(context, second, unified[1], type, name), first.name));
    const ColumnId id = context.addColumn(first.name, type);
    if (!operation.all || operation.kind != ir::SetOperation::Kind::Union) {
      requireEquality(context, context.reference(id), first.span);
    }
    result.columns.push_back(id);
    rows.columns.push_back({first.name, id, context.reference(id), first.span});
  }
  if (operation.all && operation.kind == ir::SetOperation::Kind::Union &&
      (left.order.isWritten || right.order.isWritten))
    rows.order = addOrder(context, left, right, result, leftSide, rightSide);
  result.left.input = leftSide.alone();
  result.right.input = rightSide.alone();
  rows.relation = ir::makeRelation(std::move(result));
  return rows;
}

}  // namespace domino::frontend::query
