// One statement's parse tree.
#pragma once

#include <SqlParser.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/parse/scanner.h"
#include "frontend/statement.h"

namespace domino::frontend {

using Sql = grammar::SqlParser;

/// Owns the tokens and the nodes. Whatever reads them throws Refusal.
class Tree {
 public:
  using Node = antlr4::ParserRuleContext;

  explicit Tree(std::string_view sql);
  ~Tree();

  /// The whole text as one of the grammar's start rules. Call only one, once.
  Sql::StreamStatementContext* streamStatement();
  Sql::DeclarationContext* declaration();
  Sql::StandaloneExprContext* standaloneExpr();
  Sql::StandaloneQueryContext* standaloneQuery();

  std::string_view text(Span span) const { return sql_.substr(span.begin, span.end - span.begin); }
  const std::vector<Token>& tokens() const { return tokens_; }
  const Token& token(const antlr4::Token* token) const { return tokens_[token->getTokenIndex()]; }
  const Token& first(const Node* node) const { return token(node->start); }
  Span span(const antlr4::Token* at) const { return token(at).span(); }
  Span span(const Node* node) const { return {first(node).offset, token(node->stop).end()}; }

  Identifier identifier(const Node* name) const;
  /// None for null.
  std::vector<Identifier> identifiers(Sql::NameListContext* list) const;
  /// Of a node that is names with dots between them.
  QualifiedName qualifiedName(const Node* node) const;
  std::string constant(Sql::ConstantContext* constant) const;
  std::vector<Option> options(Sql::OptionListContext* list) const;

 private:
  class Machine;

  std::string_view sql_;
  std::vector<Token> tokens_;
  std::unique_ptr<Machine> machine_;
};

[[noreturn]] void refuseDepth(Span span);

}  // namespace domino::frontend
