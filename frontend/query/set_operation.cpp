#include "frontend/query/keys.h"
#include "frontend/query/query.h"

namespace domino::frontend::query {
namespace {

std::string_view nameOf(ir::SetOperation::Kind kind) {
  using Kind = ir::SetOperation::Kind;
  return kind == Kind::Union ? "UNION" : kind == Kind::Intersect ? "INTERSECT" : "EXCEPT";
}

/// The column as the common type. `unified` is what that type made of the expression that was written for it.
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

}  // namespace

Rows bindSetOperation(Context& context, const ast::SetOperation& operation, Surroundings surroundings) {
  const std::string_view name = nameOf(operation.kind);
  const Rows left = bindQuery(context, *operation.left, surroundings);
  const Rows right = bindQuery(context, *operation.right, surroundings);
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
  result.left.input = leftSide.alone();
  result.right.input = rightSide.alone();
  rows.relation = ir::makeRelation(std::move(result));
  return rows;
}

}  // namespace domino::frontend::query
