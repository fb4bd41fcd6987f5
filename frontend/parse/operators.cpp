// Expressions that are made of operators.
#include <fmt/format.h>

#include "frontend/parse/builder.h"
#include "frontend/parse/spelling.h"

namespace domino::frontend {
namespace {

using ast::ExprPtr;
using LogicalKind = ir::Logical::Kind;

std::string likeOperator(const Token& keyword, bool negated) {
  return std::string(negated ? "!" : "") + (keyword.is("like") ? "~~" : keyword.is("ilike") ? "~~*" : "~");
}

/// A minus belongs to the number after it, so that -2147483648 is an integer.
std::optional<ast::Literal> negatedNumber(const ast::Expr& value) {
  const auto* number = std::get_if<ast::Literal>(&value.node);
  using enum ast::Literal::Kind;
  if (number == nullptr || (number->kind != Integer && number->kind != Decimal)) return std::nullopt;
  return ast::Literal{number->kind,
                      number->text.starts_with('-') ? number->text.substr(1) : "-" + number->text};
}

}  // namespace

ExprPtr Builder::expr(Sql::ExprContext* expr) {
  if (auto* plain = dynamic_cast<Sql::PrimaryExprContext*>(expr)) return primary(plain->primary());
  const Nesting nesting(*this, expr);
  return dispatch<Sql::OperatorExprContext, Sql::CastExprContext, Sql::LogicalExprContext,
                  Sql::QuantifiedExprContext, Sql::CollateExprContext, Sql::ZoneExprContext,
                  Sql::EscapeExprContext, Sql::LikeExprContext, Sql::BetweenExprContext, Sql::InExprContext,
                  Sql::OverlapsExprContext, Sql::DistinctExprContext, Sql::IsExprContext,
                  Sql::NormalizedExprContext, Sql::NotExprContext>(expr);
}

Builder::Exprs Builder::exprs(Sql::ExprListContext* list) {
  Exprs all;
  if (list != nullptr) {
    for (Sql::ExprContext* each : list->expr()) all.push_back(expr(each));
  }
  return all;
}

ExprPtr Builder::operand(Sql::OperandContext* node) {
  if (Sql::PrimaryContext* plain = node->primary()) return primary(plain);
  const Nesting nesting(*this, node);
  const auto sides = node->operand();
  if (auto* type = node->typeName()) return make(node, ast::Cast{operand(sides[0]), buildType(tree_, type)});
  ExprPtr left = sides.size() == 2 ? operand(sides[0]) : nullptr;
  return apply(node, operatorName(node->op, node->comparison(), node->otherOperator()), std::move(left),
               operand(sides.back()));
}

ast::OperatorName Builder::operatorName(const antlr4::Token* symbol, const Node* comparison,
                                        Sql::OtherOperatorContext* other) const {
  ast::OperatorName name;
  if (other != nullptr && other->start != other->stop) {
    if (const Node* schema = other->name()) name.schema = tree_.identifier(schema).text;
    name.name = tree_.tokens()[other->stop->getTokenIndex() - 1].text;
    name.span = tree_.span(other);
  } else {
    const Token& token = tree_.token(symbol != nullptr  ? symbol
                                     : other != nullptr ? other->start
                                                        : comparison->start);
    name.name = token.text;
    name.span = token.span();
  }
  if (name.name == "!=") name.name = "<>";
  return name;
}

ExprPtr Builder::apply(const Node* at, ast::OperatorName name, ExprPtr left, ExprPtr right) const {
  if (!left && tree_.first(at).is("-")) {
    if (auto number = negatedNumber(*right)) return make(at, std::move(*number));
  }
  return make(at, ast::Operator{std::move(name), std::move(left), std::move(right)});
}

ExprPtr Builder::builtIn(const Node* at, std::string function, Exprs arguments) const {
  return make(at, ast::FunctionCall{.name = {"pg_catalog", std::move(function), tree_.span(at)},
                                    .arguments = std::move(arguments)});
}

ExprPtr Builder::negatedIf(const antlr4::Token* negated, ExprPtr value) const {
  return negated == nullptr ? value : make(value->span, ast::Logical{LogicalKind::Not, {value}});
}

ExprPtr Builder::build(Sql::CastExprContext* node) {
  return make(node, ast::Cast{expr(node->expr()), buildType(tree_, node->typeName())});
}

ExprPtr Builder::build(Sql::OperatorExprContext* node) {
  const auto sides = node->expr();
  ast::OperatorName name = operatorName(node->op, node->comparison(), node->otherOperator());
  auto* earlier = dynamic_cast<Sql::OperatorExprContext*>(sides[0]);
  if (node->comparison() != nullptr && earlier != nullptr && earlier->comparison() != nullptr) {
    refuseSyntax(name.span, fmt::format("syntax error at or near \"{}\"", tree_.text(name.span)),
                 "comparisons do not chain: join them with AND, or put the first in parentheses");
  }
  ExprPtr left = sides.size() == 2 ? expr(sides[0]) : nullptr;
  return apply(node, std::move(name), std::move(left), expr(sides.back()));
}

ExprPtr Builder::build(Sql::QuantifiedExprContext* node) {
  ast::OperatorName name =
      node->like != nullptr
          ? ast::OperatorName{"", likeOperator(tree_.token(node->like), node->negated != nullptr),
                              tree_.span(node->like)}
          : operatorName(nullptr, node->comparison(), node->otherOperator());
  ExprPtr left = expr(node->expr());
  Sql::QuantifiedContext* right = node->quantified();
  const bool all = right->all != nullptr;
  if (right->subquery() == nullptr) {
    return make(node, ast::ArrayComparison{std::move(name), all, std::move(left), expr(right->expr())});
  }
  return make(node, ast::Subquery{all ? ast::Subquery::Kind::All : ast::Subquery::Kind::Any,
                                  query(right->subquery()->query()), std::move(left), std::move(name)});
}

ExprPtr Builder::build(Sql::CollateExprContext* node) {
  return make(node, ast::Collate{expr(node->expr()), tree_.qualifiedName(node->qualifiedName())});
}

ExprPtr Builder::build(Sql::ZoneExprContext* node) {
  Exprs arguments;
  for (Sql::ExprContext* each : node->expr()) arguments.insert(arguments.begin(), expr(each));
  return builtIn(node, "timezone", std::move(arguments));
}

ExprPtr Builder::build(Sql::EscapeExprContext* node) {
  const Token& keyword = tree_.tokens()[node->expr(0)->stop->getTokenIndex() + 1];
  refuseSyntax(keyword.span(), fmt::format("syntax error at or near \"{}\"", keyword.text),
               "ESCAPE follows the pattern of LIKE, ILIKE or SIMILAR TO");
}

ExprPtr Builder::build(Sql::LikeExprContext* node) {
  const Token& keyword = tree_.token(node->op);
  ExprPtr input = expr(node->expr(0));
  auto* escaped = dynamic_cast<Sql::EscapeExprContext*>(node->expr(1));
  Exprs parts =
      escaped != nullptr ? Exprs{expr(escaped->expr(0)), expr(escaped->expr(1))} : Exprs{expr(node->expr(1))};
  ExprPtr pattern = keyword.is("similar") ? builtIn(node->expr(1), "similar_to_escape", std::move(parts))
                    : escaped != nullptr  ? builtIn(escaped, "like_escape", std::move(parts))
                                          : parts[0];
  return make(node, ast::Operator{{"", likeOperator(keyword, node->negated != nullptr), keyword.span()},
                                  std::move(input),
                                  std::move(pattern)});
}

ExprPtr Builder::build(Sql::BetweenExprContext* node) {
  return make(node, ast::Between{node->negated != nullptr, node->symmetric != nullptr, expr(node->expr(0)),
                                 operand(node->operand()), expr(node->expr(1))});
}

ExprPtr Builder::build(Sql::InExprContext* node) {
  ExprPtr input = expr(node->expr());
  if (node->subquery() == nullptr) {
    return make(node, ast::InList{node->negated != nullptr, std::move(input), exprs(node->exprList())});
  }
  return negatedIf(node->negated, make(node, ast::Subquery{ast::Subquery::Kind::Any,
                                                           query(node->subquery()->query()),
                                                           std::move(input),
                                                           {"", "=", tree_.span(node->op)}}));
}

ExprPtr Builder::build(Sql::OverlapsExprContext* node) {
  Exprs arguments;
  for (Sql::ExprContext* side : node->expr()) {
    const ExprPtr period = expr(side);
    const auto* row = std::get_if<ast::Row>(&period->node);
    if (row == nullptr || row->fields.size() != 2) {
      refuseSyntax(period->span,
                   fmt::format("wrong number of parameters on {} side of OVERLAPS expression",
                               arguments.empty() ? "left" : "right"),
                   "write (start, end) OVERLAPS (start, end)");
    }
    arguments.insert(arguments.end(), row->fields.begin(), row->fields.end());
  }
  return builtIn(node, "overlaps", std::move(arguments));
}

ExprPtr Builder::build(Sql::DistinctExprContext* node) {
  return make(node, ast::IsDistinct{node->negated != nullptr, expr(node->expr(0)), expr(node->expr(1))});
}

ExprPtr Builder::build(Sql::IsExprContext* node) {
  const Token& test = tree_.token(node->stop);
  using enum ast::Is::Kind;
  const auto kind = test.is("true") ? True : test.is("false") ? False : test.is("unknown") ? Unknown : Null;
  return make(node, ast::Is{kind, node->negated != nullptr, expr(node->expr())});
}

ExprPtr Builder::build(Sql::NormalizedExprContext* node) {
  Exprs arguments{expr(node->expr())};
  if (const Node* form = node->normalForm()) arguments.push_back(normalForm(form));
  return negatedIf(node->negated, builtIn(node, "is_normalized", std::move(arguments)));
}

ExprPtr Builder::build(Sql::NotExprContext* node) {
  return make(node, ast::Logical{LogicalKind::Not, {expr(node->expr())}});
}

/// A chain leans to the left, and is walked by a loop, so that its length is no depth.
ExprPtr Builder::build(Sql::LogicalExprContext* node) {
  std::vector<Sql::ExprContext*> reversed;
  Sql::ExprContext* rest = node;
  for (auto* link = node; link != nullptr && link->op->getType() == node->op->getType();
       link = dynamic_cast<Sql::LogicalExprContext*>(rest)) {
    reversed.push_back(link->expr(1));
    rest = link->expr(0);
  }
  ast::Logical chain{tree_.token(node->op).is("and") ? LogicalKind::And : LogicalKind::Or, {expr(rest)}};
  for (auto each = reversed.rbegin(); each != reversed.rend(); ++each) chain.operands.push_back(expr(*each));
  return make(node, std::move(chain));
}

}  // namespace domino::frontend
