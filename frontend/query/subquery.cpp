#include "frontend/query/block.h"
#include "frontend/query/call.h"
#include "kernel/container/array.h"

namespace domino::frontend::query {
namespace {

Rows bindInside(Block& block, const ast::Expr& expression) {
  block.context.outline.subqueries.push_back(expression.span);
  return bindQuery(block.context, *std::get<ast::Subquery>(expression.node).query, block.inside());
}

ExprPtr scalar(const Context& context, const Rows& rows, const Output& column) {
  return ir::makeExpression(context.columns[column.id].type,
                            ir::Subquery{ir::Subquery::Kind::Scalar, rows.relation, column.id, nullptr});
}

ExprPtr predicate(ir::Subquery::Kind kind, const Rows& rows, ExprPtr test) {
  return ir::makeExpression(kernel::builtinType(kernel::oid::Bool),
                            ir::Subquery{kind, rows.relation, 0, std::move(test)});
}

void requireOneColumn(const Rows& rows, Span span) {
  if (rows.columns.size() != 1) fail(state::Syntax, span, "subquery must return only one column");
}

/// ARRAY(query) is array_agg, but empty without rows.
ExprPtr arrayOf(Context& context, const Rows& rows, Span span) {
  requireOneColumn(rows, span);
  const ResolvedCall resolved = context.expressions.resolve({"pg_catalog", "array_agg", span},
                                                            {context.reference(rows.columns.front().id)});
  const Call call{.name = "array_agg",
                  .signature = resolved.function->arguments,
                  .arguments = resolved.arguments,
                  .span = span};
  Projection operands(context, rows.relation);
  ir::Aggregate all;
  const ExprPtr collected =
      computeAggregate(context, {call, resolved.function, resolved.result}, rows.order, true,
                       [&](Call made, const ir::Type& type) {
                         made.result = context.addColumn("array", type);
                         return context.reference(all.calls.emplace_back(lowerCall(made, operands)).result);
                       });
  all.input = operands.withInput();
  ir::Constant empty{.text = "{}"};
  const kernel::ArrayWriter writer(empty.wire.emplace(), resolved.result.element->oid);
  Projection result(context, ir::makeRelation(std::move(all)));
  const ColumnId id =
      result.add(ir::makeCoalesce({collected, ir::makeExpression(resolved.result, empty)}), "array");
  return scalar(context, {result.alone()}, {"array", id});
}

/// Compares the left side of IN, ANY or ALL with one of the subquery's rows.
ExprPtr bindTest(Block& block, const ast::Subquery& subquery, const Rows& rows, Span span) {
  std::vector<ExprPtr> left;
  if (const auto* row = std::get_if<ast::Row>(&subquery.left->node)) {
    for (const ast::ExprPtr& field : row->fields) {
      for (const Target& value : block.bindExpanding(*field, block.clause)) left.push_back(value.value);
    }
  } else {
    left.push_back(block.bind(*subquery.left, block.clause));
  }
  if (left.size() != rows.columns.size()) {
    fail(state::Syntax, span,
         fmt::format("subquery has too {} columns", left.size() < rows.columns.size() ? "many" : "few"));
  }
  if (left.empty()) fail(state::Unsupported, span, "cannot compare rows of zero length");
  std::vector<ExprPtr> right;
  for (const Output& column : rows.columns) right.push_back(block.context.reference(column.id));
  const ast::OperatorName& name = subquery.name;
  return block.context.expressions.compareRows({name.schema, name.name, name.span}, left, right);
}

}  // namespace

ExprPtr Block::subquery(const ast::Expr& expression) {
  using Kind = ast::Subquery::Kind;
  const auto& written = std::get<ast::Subquery>(expression.node);
  const Rows rows = bindInside(*this, expression);
  switch (written.kind) {
    case Kind::Scalar:
      requireOneColumn(rows, expression.span);
      context.subqueryNames[&expression] = rows.columns.front().name;
      return scalar(context, rows, rows.columns.front());
    case Kind::Exists:
      return predicate(ir::Subquery::Kind::Exists, rows, nullptr);
    case Kind::Any:
      return predicate(ir::Subquery::Kind::Any, rows, bindTest(*this, written, rows, expression.span));
    case Kind::All:
      return ir::makeNot(predicate(ir::Subquery::Kind::Any, rows,
                                   ir::makeNot(bindTest(*this, written, rows, expression.span))));
    case Kind::Array:
      break;
  }
  return arrayOf(context, rows, expression.span);
}

std::vector<ExprPtr> Block::subqueryFields(const ast::Expr& expression) {
  const Rows rows = bindInside(*this, expression);
  std::vector<ExprPtr> fields;
  for (const Output& column : rows.columns) fields.push_back(scalar(context, rows, column));
  return fields;
}

}  // namespace domino::frontend::query
