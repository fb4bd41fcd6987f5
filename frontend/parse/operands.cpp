// Expressions that need no operator: literals, columns, calls, and the standard's special syntax.
#include <fmt/format.h>

#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"
#include "frontend/parse/syntax_error.h"

namespace domino::frontend {

using ast::ExprPtr;
using LiteralKind = ast::Literal::Kind;

ExprPtr Builder::primary(Sql::PrimaryContext* primary) {
  // Parentheses make no node. The server prints a pair around every operator, which must not double the
  // depth.
  const Nesting nesting(*this, primary, tree_.first(primary).is("(") ? 0 : 1);
  return dispatch<Sql::ColumnContext, Sql::ParameterReferenceContext, Sql::LiteralContext,
                  Sql::CallPrimaryContext, Sql::ParenthesizedContext, Sql::TypedLiteralContext,
                  Sql::IntervalLiteralContext, Sql::ScalarSubqueryContext, Sql::ExistsContext,
                  Sql::ArrayContext, Sql::RowContext, Sql::CaseOfContext, Sql::CastContext,
                  Sql::SpecialCallContext, Sql::ExtractContext, Sql::PositionContext, Sql::KeywordCallContext,
                  Sql::TrimContext, Sql::NormalizeContext, Sql::CollationForContext,
                  Sql::SessionValueContext>(primary);
}

ExprPtr Builder::text(Span span, std::string value) const {
  return make(span, ast::Literal{LiteralKind::String, std::move(value)});
}

ExprPtr Builder::normalForm(const Node* form) const {
  return text(tree_.span(form), upperCase(tree_.first(form).text));
}

ExprPtr Builder::typedText(const Node* at, const Node* string, ast::TypeName type) const {
  return make(at, ast::Cast{text(tree_.span(string), stringOf(tree_.first(string))), std::move(type)});
}

ExprPtr Builder::build(Sql::LiteralContext* node) {
  const Token& token = tree_.first(node);
  const std::string prefix = lowerCase(token.text.substr(0, 1));
  switch (token.kind) {
    case Token::Kind::Integer:
      return make(node, ast::Literal{LiteralKind::Integer, numberOf(token)});
    case Token::Kind::Decimal:
      return make(node, ast::Literal{LiteralKind::Decimal, numberOf(token)});
    case Token::Kind::BitString:
      return make(node, ast::Literal{LiteralKind::BitString, prefix + stringOf(token)});
    case Token::Kind::String:
      if (prefix != "n") return text(token.span(), stringOf(token));
      return typedText(node, node, {.name = {"pg_catalog", "bpchar", token.span()}, .span = token.span()});
    default:
      return make(node, token.is("null") ? ast::Literal{LiteralKind::Null}
                                         : ast::Literal{LiteralKind::Boolean, lowerCase(token.text)});
  }
}

ExprPtr Builder::build(Sql::TypedLiteralContext* node) {
  if (auto* keywords = node->keywordType())
    return typedText(node, node->string(), buildKeywordType(tree_, keywords, true));
  return typedText(node, node->string(),
                   {.name = tree_.qualifiedName(node->callName()), .span = tree_.span(node->callName())});
}

ExprPtr Builder::build(Sql::IntervalLiteralContext* node) {
  return typedText(
      node, node->string(),
      buildIntervalType(tree_, tree_.span(node->start), node->precision(), node->intervalFields()));
}

ast::FunctionCall Builder::call(Sql::CallContext* node) {
  refuseJsonOrXmlSyntax(tree_.first(node));
  ast::FunctionCall made{.name = tree_.qualifiedName(node->callName()),
                         .star = node->star != nullptr,
                         .distinct = node->distinct != nullptr};
  bool named = false;
  for (Sql::ArgumentContext* argument : node->argument()) {
    if (made.variadic) refuseSyntax(tree_.span(argument), "no argument may follow a VARIADIC one");
    made.variadic = argument->variadic != nullptr;
    const Node* name = argument->functionName();
    if (named && name == nullptr)
      refuseSyntax(tree_.span(argument), "positional argument cannot follow named argument");
    named = name != nullptr;
    made.argumentNames.push_back(named ? tree_.identifier(name).text : "");
    made.arguments.push_back(expr(argument->expr()));
  }
  if (!named) made.argumentNames.clear();
  made.orderBy = sortItems(node->orderBy());
  return made;
}

ExprPtr Builder::build(Sql::CallPrimaryContext* node) {
  if (const Node* string = node->string()) {
    ast::TypeName type{.name = tree_.qualifiedName(node->call()->callName()),
                       .span = tree_.span(node->call())};
    for (const Node* modifier : node->call()->argument())
      type.modifiers.emplace_back(tree_.text(tree_.span(modifier)));
    return typedText(node, string, std::move(type));
  }
  ast::FunctionCall made = call(node->call());
  if (auto* group = node->withinGroup()) {
    if (!made.orderBy.empty())
      refuseSyntax(tree_.span(group), "cannot use multiple ORDER BY clauses with WITHIN GROUP");
    made.withinGroup = true;
    made.orderBy = sortItems(group->orderBy());
  }
  if (auto* filter = node->filter()) made.filter = expr(filter->expr());
  if (auto* spec = node->window()) made.over = window(spec);
  if (const Node* name = node->name()) {
    made.over =
        ast::WindowSpec{.base = tree_.identifier(name), .parenthesized = false, .span = tree_.span(name)};
  }
  return make(node, std::move(made));
}

ExprPtr Builder::build(Sql::ColumnContext* node) {
  const auto all = node->indirection();
  std::span steps(all);
  ast::ColumnRef column{{tree_.identifier(node->name()).text}};
  Span span = tree_.span(node->name());
  for (; !steps.empty() && !column.star && tree_.first(steps.front()).is("."); steps = steps.subspan(1)) {
    const Node* label = steps.front()->label();
    column.star = label == nullptr;
    if (!column.star) column.names.push_back(tree_.identifier(label).text);
    span.end = tree_.span(steps.front()).end;
  }
  if (column.star && !steps.empty()) refuseSyntax(tree_.span(steps.front()), "improper use of \"*\"");
  const Nesting nesting(*this, node, steps.size());
  return indirect(make(span, std::move(column)), steps);
}

ExprPtr Builder::build(Sql::ParameterReferenceContext* node) {
  const auto steps = node->indirection();
  const Nesting nesting(*this, node, steps.size());
  const Token& number = tree_.token(node->Integer()->getSymbol());
  const Span span{tree_.first(node).offset, number.end()};
  return indirect(make(span, ast::ColumnRef{{"$" + std::string(number.text)}}), steps);
}

ExprPtr Builder::indirect(ExprPtr value, std::span<Sql::IndirectionContext* const> steps) {
  for (size_t i = 0; i < steps.size();) {
    const size_t begin = value->span.begin;
    if (tree_.first(steps[i]).is(".")) {
      const Node* field = steps[i]->label();
      value = make(Span{begin, tree_.span(steps[i++]).end},
                   ast::FieldSelect{value, field == nullptr ? "" : tree_.identifier(field).text});
      continue;
    }
    ast::Subscript subscript{value};
    for (; i < steps.size() && tree_.first(steps[i]).is("["); ++i) {
      const bool slice = steps[i]->colon != nullptr;
      subscript.indexes.push_back({slice, slice ? optional(steps[i]->lower) : nullptr,
                                   optional(slice ? steps[i]->upper : steps[i]->lower)});
    }
    value = make(Span{begin, tree_.span(steps[i - 1]).end}, std::move(subscript));
  }
  return value;
}

ExprPtr Builder::build(Sql::ParenthesizedContext* node) {
  const auto steps = node->indirection();
  const auto inner = node->exprList()->expr();
  const Nesting nesting(*this, node, steps.size() + (inner.size() > 1 ? 1 : 0));
  return indirect(inner.size() > 1 ? make(node, ast::Row{exprs(node->exprList())}) : expr(inner[0]), steps);
}

ExprPtr Builder::build(Sql::ScalarSubqueryContext* node) {
  const auto steps = node->indirection();
  const Nesting nesting(*this, node, steps.size());
  return indirect(
      make(node->subquery(), ast::Subquery{ast::Subquery::Kind::Scalar, query(node->subquery()->query())}),
      steps);
}

ExprPtr Builder::build(Sql::ExistsContext* node) {
  return make(node, ast::Subquery{ast::Subquery::Kind::Exists, query(node->subquery()->query())});
}

ExprPtr Builder::arrayList(Sql::ArrayListContext* list) {
  const Nesting nesting(*this, list);
  ast::Array array{exprs(list->exprList())};
  for (Sql::ArrayListContext* inner : list->arrayList()) array.elements.push_back(arrayList(inner));
  const bool outermost = dynamic_cast<Sql::ArrayContext*>(list->parent) != nullptr;
  return make(outermost ? static_cast<Node*>(list->parent) : list, std::move(array));
}

ExprPtr Builder::build(Sql::ArrayContext* node) {
  if (auto* list = node->arrayList()) return arrayList(list);
  return make(node, ast::Subquery{ast::Subquery::Kind::Array, query(node->subquery()->query())});
}

ExprPtr Builder::build(Sql::RowContext* node) {
  return make(node, ast::Row{exprs(node->exprList()), true});
}

ExprPtr Builder::build(Sql::CaseOfContext* node) {
  ast::Case made{optional(node->input)};
  for (auto* branch : node->whenClause())
    made.branches.push_back({expr(branch->expr(0)), expr(branch->expr(1))});
  made.otherwise = optional(node->otherwise);
  return make(node, std::move(made));
}

ExprPtr Builder::build(Sql::CastContext* node) {
  return make(node, ast::Cast{expr(node->expr()), buildType(tree_, node->typeName())});
}

ExprPtr Builder::build(Sql::SpecialCallContext* node) {
  const Token& word = tree_.first(node);
  using enum ast::SpecialCall::Kind;
  const auto kind = word.is("coalesce")   ? Coalesce
                    : word.is("nullif")   ? NullIf
                    : word.is("greatest") ? Greatest
                    : word.is("least")    ? Least
                                          : Grouping;
  Exprs arguments = exprs(node->exprList());
  if (kind == NullIf && arguments.size() != 2) refuseSyntax(tree_.span(node), "NULLIF takes two arguments");
  return make(node, ast::SpecialCall{kind, std::move(arguments)});
}

ExprPtr Builder::build(Sql::ExtractContext* node) {
  const Token& field = tree_.tokens()[node->open()->stop->getTokenIndex() + 1];
  return builtIn(node, "extract",
                 {text(field.span(), field.isName() ? nameOf(field) : stringOf(field)), expr(node->expr())});
}

ExprPtr Builder::build(Sql::PositionContext* node) {
  return builtIn(node, "position", {operand(node->operand(1)), operand(node->operand(0))});
}

ExprPtr Builder::build(Sql::KeywordCallContext* node) {
  const std::string function = lowerCase(tree_.first(node).text);
  Exprs arguments{expr(node->expr())};
  const auto parts = node->keywordArgument();
  if (parts.empty()) {
    for (ExprPtr& each : exprs(node->exprList())) arguments.push_back(std::move(each));
    return make(node, ast::FunctionCall{.name = {"", function, tree_.span(node->start)},
                                        .arguments = std::move(arguments)});
  }
  std::string form = function;
  for (Sql::KeywordArgumentContext* part : parts) {
    form += " " + lowerCase(tree_.first(part).text);
    auto* escaped = dynamic_cast<Sql::EscapeExprContext*>(part->expr());
    if (escaped != nullptr && form == "substring similar") {
      form += " escape";
      for (Sql::ExprContext* each : escaped->expr()) arguments.push_back(expr(each));
    } else {
      arguments.push_back(expr(part->expr()));
    }
  }
  if (form == "substring for from") {
    std::swap(arguments[1], arguments[2]);
  } else if (form == "substring for") {
    const Span span = arguments[1]->span;
    arguments.push_back(
        make(span, ast::Cast{arguments[1], {.name = {"pg_catalog", "int4", span}, .span = span}}));
    arguments[1] = make(span, ast::Literal{LiteralKind::Integer, "1"});
  } else if (form != "substring from" && form != "substring from for" && form != "substring similar escape" &&
             form != "overlay placing from" && form != "overlay placing from for") {
    refuseSyntax(tree_.span(node), fmt::format("syntax error in the arguments of {}", upperCase(function)),
                 function == "overlay" ? "write OVERLAY(text PLACING text FROM start [FOR count])"
                                       : "write SUBSTRING(text [FROM start] [FOR count]) "
                                         "or SUBSTRING(text SIMILAR pattern ESCAPE character)");
  }
  return builtIn(node, function, std::move(arguments));
}

ExprPtr Builder::build(Sql::TrimContext* node) {
  Exprs arguments = exprs(node->source);
  for (ExprPtr& each : exprs(node->exprList(0))) arguments.push_back(std::move(each));
  const bool both = node->side == nullptr || tree_.token(node->side).is("both");
  return builtIn(node,
                 both                                    ? "btrim"
                 : tree_.token(node->side).is("leading") ? "ltrim"
                                                         : "rtrim",
                 std::move(arguments));
}

ExprPtr Builder::build(Sql::NormalizeContext* node) {
  Exprs arguments{expr(node->expr())};
  if (const Node* form = node->normalForm()) arguments.push_back(normalForm(form));
  return builtIn(node, "normalize", std::move(arguments));
}

ExprPtr Builder::build(Sql::CollationForContext* node) {
  return builtIn(node, "pg_collation_for", {expr(node->expr())});
}

ExprPtr Builder::build(Sql::SessionValueContext* node) {
  ast::SessionValue value{lowerCase(tree_.first(node).text)};
  if (auto* precision = node->precision())
    value.precision = numberOf(tree_.token(precision->Integer()->getSymbol()));
  return make(node, std::move(value));
}

}  // namespace domino::frontend
