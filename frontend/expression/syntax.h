// Binds each kind of node of the syntax tree. The definitions are in syntax.cpp, predicates.cpp,
// conditionals.cpp and containers.cpp.
#pragma once

#include "frontend/ast.h"
#include "frontend/expression/binder.h"
#include "frontend/expression/context.h"

namespace domino::frontend::expression {

bool isAggregate(Context& context, const ast::FunctionCall& call);

class SyntaxBinder {
 public:
  SyntaxBinder(Context& context, Scope& scope) : context_(context), scope_(scope) {}

  ExprPtr bind(const ast::Expr& expression);

 private:
  Values bindAll(const std::vector<ast::ExprPtr>& expressions);
  ExprPtr bindCondition(const ast::Expr& expression, std::string_view construct);
  /// Applies the operator that a piece of syntax stands for.
  ExprPtr compare(const std::string& op, const ExprPtr& left, const ExprPtr& right);

  ExprPtr bindNode(const ast::Literal& literal, const ast::Expr&);
  ExprPtr bindNode(const ast::ColumnRef&, const ast::Expr& whole) { return scope_.column(whole); }
  ExprPtr bindNode(const ast::Subquery&, const ast::Expr& whole) { return scope_.subquery(whole); }
  ExprPtr bindNode(const ast::Operator& op, const ast::Expr&);
  ExprPtr bindNode(const ast::FunctionCall& call, const ast::Expr& whole);
  ExprPtr bindNode(const ast::SessionValue& value, const ast::Expr&);
  ExprPtr bindNode(const ast::Cast& cast, const ast::Expr&);
  ExprPtr bindNode(const ast::Collate& collate, const ast::Expr&);

  ExprPtr bindNode(const ast::Logical& logical, const ast::Expr&);
  ExprPtr bindNode(const ast::Is& test, const ast::Expr&);
  ExprPtr bindNode(const ast::IsDistinct& test, const ast::Expr&);
  ExprPtr bindNode(const ast::Between& between, const ast::Expr&);
  ExprPtr bindNode(const ast::InList& list, const ast::Expr&);
  ExprPtr bindNode(const ast::ArrayComparison& comparison, const ast::Expr&);

  ExprPtr bindNode(const ast::Case& choice, const ast::Expr&);
  ExprPtr bindNode(const ast::SpecialCall& call, const ast::Expr& whole);

  ExprPtr bindNode(const ast::Array& array, const ast::Expr&) { return bindArray(array, 0, -1); }
  ExprPtr bindNode(const ast::Row& row, const ast::Expr&);
  ExprPtr bindNode(const ast::Subscript& subscript, const ast::Expr&);
  ExprPtr bindNode(const ast::FieldSelect& select, const ast::Expr&);
  /// `type` is the array type that a cast around it asks for, or 0.
  ExprPtr bindArray(const ast::Array& array, Oid type, int32_t typmod);
  ExprPtr subscriptArray(const ExprPtr& array, Oid element, const ast::Subscript& subscript);
  ExprPtr subscriptJsonb(ExprPtr value, const ast::Subscript& subscript);

  Context& context_;
  Scope& scope_;
};

}  // namespace domino::frontend::expression
