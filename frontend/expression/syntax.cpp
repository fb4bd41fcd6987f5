// Literals, operators, calls, casts and COLLATE.
#include "frontend/expression/syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "frontend/expression/casts.h"
#include "frontend/expression/clock.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/functions.h"
#include "frontend/expression/literals.h"
#include "frontend/expression/mutability.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/operators.h"
#include "frontend/expression/types/type_names.h"
#include "frontend/expression/types/type_rules.h"
#include "ir/build.h"
#include "ir/walk.h"

namespace domino::frontend::expression {
namespace {

const Note& measure(Context& context, const ExprPtr& value) {
  Note& note = context.notes[value];
  if (note.expandedSize > 0) return note;
  note.expandedSize = note.expandedDepth = 1;
  for (const ExprPtr& child : ir::children(*value)) {
    const Note& part = measure(context, child);
    note.expandedSize += part.expandedSize;
    note.expandedDepth = std::max(note.expandedDepth, part.expandedDepth + 1);
  }
  return note;
}

ExprPtr integerLiteral(const std::string& text) {
  int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return nullptr;
  return std::in_range<int32_t>(number) ? ir::int4Constant(static_cast<int32_t>(number))
                                        : ir::int8Constant(number);
}

void refuseAggregateSyntax(Context& context, const ast::FunctionCall& call) {
  const std::string name = written(call.name);
  const std::pair<bool, std::string> clauses[] = {{call.star, name + "(*)"},
                                                  {call.distinct, "DISTINCT"},
                                                  {call.withinGroup, "WITHIN GROUP"},
                                                  {!call.orderBy.empty(), "ORDER BY"},
                                                  {call.filter != nullptr, "FILTER"}};
  for (const auto& [isWritten, clause] : clauses) {
    if (!isWritten) continue;
    context.refuse("42809", fmt::format("{} specified, but {} is not an aggregate function", clause, name));
  }
}

}  // namespace

/// The types of the arguments are not known yet, so their number must tell.
bool isAggregate(Context& context, const ast::FunctionCall& call) {
  if (call.over) return false;
  bool hasAggregate = false;
  bool hasOther = false;
  for (const ir::FunctionInfo* function : context.catalog.functions(call.name.schema, call.name.name)) {
    const bool aggregates = function->kind == ir::FunctionInfo::Kind::Aggregate;
    if (aggregates && (call.withinGroup || function->arguments.size() == call.arguments.size())) return true;
    (aggregates ? hasAggregate : hasOther) = true;
  }
  return hasAggregate && !hasOther;
}

ExprPtr SyntaxBinder::bind(const ast::Expr& expression) {
  const At at(context_, expression.span);
  ExprPtr value = std::visit([&](const auto& node) { return bindNode(node, expression); }, expression.node);
  const Note& note = measure(context_, value);
  if (note.expandedDepth > ExpressionBinder::kMaxExpandedDepth) {
    context_.refuse(
        "54001",
        fmt::format("the expression expands to more than {} levels", ExpressionBinder::kMaxExpandedDepth),
        "compute parts of it in a subquery");
  }
  if (note.expandedSize > ExpressionBinder::kMaxExpandedSize) {
    context_.refuse(
        "54001",
        fmt::format("the expression expands to more than {} operations", ExpressionBinder::kMaxExpandedSize),
        "compute parts of it in a subquery");
  }
  return value;
}

Values SyntaxBinder::bindAll(const std::vector<ast::ExprPtr>& expressions) {
  Values values;
  for (const ast::ExprPtr& expression : expressions) values.push_back(bind(*expression));
  return values;
}

ExprPtr SyntaxBinder::bindCondition(const ast::Expr& expression, std::string_view construct) {
  const At at(context_, expression.span);
  return toBoolean(context_, bind(expression), construct);
}

ExprPtr SyntaxBinder::compare(const std::string& op, const ExprPtr& left, const ExprPtr& right) {
  return applyOperator(context_, {"", op, context_.span}, {left, right});
}

ExprPtr SyntaxBinder::bindNode(const ast::Literal& literal, const ast::Expr&) {
  using enum ast::Literal::Kind;
  if (literal.kind == Null) return untypedLiteral(context_, std::nullopt);
  if (literal.kind == Boolean) return ir::booleanConstant(literal.text == "true");
  if (ExprPtr integer = literal.kind == Integer ? integerLiteral(literal.text) : nullptr) return integer;
  ExprPtr text = untypedLiteral(context_, literal.text);
  if (literal.kind == String) return text;
  return readLiteral(context_, text, literal.kind == BitString ? ir::type_oid::Bit : oid::Numeric);
}

ExprPtr SyntaxBinder::bindNode(const ast::Operator& op, const ast::Expr& whole) {
  const QualifiedName name{op.name.schema, op.name.name, op.name.span};
  if (!op.left) return applyOperator(context_, name, {bind(*op.right)});
  if (op.name.name == "=" && op.name.schema.empty() &&
      context_.environment.settings().valueOr("transform_null_equals", "off") == "on") {
    const auto isNull = [](const ast::ExprPtr& side) {
      const auto* literal = std::get_if<ast::Literal>(&side->node);
      return literal && literal->kind == ast::Literal::Kind::Null;
    };
    if (isNull(op.left) || isNull(op.right))
      return bindNode(ast::Is{ast::Is::Kind::Null, false, isNull(op.left) ? op.right : op.left}, whole);
  }
  const ExprPtr left = bind(*op.left);
  const auto* subquery = std::get_if<ast::Subquery>(&op.right->node);
  const Values* row = std::holds_alternative<ast::Row>(op.left->node) ? fieldsOf(context_, left) : nullptr;
  if (!row || !subquery || subquery->kind != ast::Subquery::Kind::Scalar)
    return applyOperator(context_, name, {left, bind(*op.right)});
  const Values fields = scope_.subqueryFields(*op.right);
  if (fields.size() != row->size()) {
    context_.refuse("42601",
                    fmt::format("subquery has too {} columns", row->size() < fields.size() ? "many" : "few"));
  }
  return compareRows(context_, name, *row, fields);
}

ExprPtr SyntaxBinder::bindNode(const ast::FunctionCall& call, const ast::Expr& whole) {
  if (!call.over && !isAggregate(context_, call)) {
    ExprPtr value =
        applyFunction(context_, call.name,
                      {bindAll(call.arguments), call.argumentNames, call.variadic, whole.span}, &scope_);
    refuseAggregateSyntax(context_, call);
    return value;
  }
  ExprPtr value = call.over ? scope_.window(whole) : scope_.aggregate(whole);
  const auto isCollated = [](const ast::ExprPtr& argument) {
    return std::holds_alternative<ast::Collate>(argument->node);
  };
  const ir::Type& type = value->type;
  if (!type.collation.oid || std::ranges::none_of(call.arguments, isCollated)) return value;
  return relabel(context_, value, type.oid, type.typmod,
                 {Derivation::Strength::Explicit, type.collation.oid});
}

ExprPtr SyntaxBinder::bindNode(const ast::SessionValue& value, const ast::Expr& whole) {
  if (ExprPtr clock = clockKeyword(context_, value, whole.span)) return clock;
  objectToMutable(context_, value.keyword);
  ++context_.volatileCalls;
  return placeholder(context_.catalog.type(oid::Name));
}

ExprPtr SyntaxBinder::bindNode(const ast::Cast& cast, const ast::Expr& whole) {
  const ir::Type type = bindType(context_, cast.type);
  const auto* array = type.element ? std::get_if<ast::Array>(&cast.input->node) : nullptr;
  const int32_t typmod = withoutDomains(context_.catalog, type.oid, type.typmod).second;
  const ExprPtr input = array ? bindArray(*array, type.base, typmod) : bind(*cast.input);
  if (ExprPtr clock = clockText(context_, input, type, whole.span)) return clock;
  return explicitCast(context_, input, type.oid, type.typmod);
}

ExprPtr SyntaxBinder::bindNode(const ast::Collate& collate, const ast::Expr&) {
  const ExprPtr input = bind(*collate.input);
  const At at(context_, collate.collation.span);
  if (!isUntyped(input) && !isCollatable(context_, input->type.oid)) {
    context_.refuse("42804", "collations are not supported by type " + context_.typeName(input));
  }
  const Oid collation = context_.catalog.findCollation(collate.collation.schema, collate.collation.name);
  if (!collation) {
    context_.refuse("42704", fmt::format("collation \"{}\" for encoding \"UTF8\" does not exist",
                                         written(collate.collation)));
  }
  return relabel(context_, input, input->type.oid, input->type.typmod,
                 {Derivation::Strength::Explicit, collation});
}

}  // namespace domino::frontend::expression
