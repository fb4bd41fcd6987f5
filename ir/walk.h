// Traversals of expressions, relations and plans.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::ir {

/// For std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

using ColumnSet = std::set<ColumnId>;
using Substitution = std::map<ColumnId, ExprPtr>;
using ExpressionMapper = std::function<ExprPtr(const ExprPtr&)>;
using RelationMapper = std::function<RelationPtr(const RelationPtr&)>;

/// In order of evaluation. A Subquery's only child is its test: its query is not entered.
std::vector<ExprPtr> children(const Expression& expression);
/// Replaces each child, in that order. Gives the same pointer if none changes, as all the mappers here do.
ExprPtr mapChildren(const ExprPtr& expression, const ExpressionMapper& mapper);
/// Replaces each node, children first.
ExprPtr transform(const ExprPtr& expression, const ExpressionMapper& mapper);
/// Whether the expression or any node below it passes the test.
bool contains(const Expression& expression, const std::function<bool(const Expression&)>& test);
bool hasSubquery(const Expression& expression);

/// The column that an expression merely names, if it does.
std::optional<ColumnId> renamedColumn(const Expression& expression);
/// The columns that it needs from around it, for its subqueries too.
ColumnSet usedColumns(const Expression& expression);
/// Replaces references to columns, in subqueries' expressions too.
ExprPtr substitute(const ExprPtr& expression, const Substitution& substitution);
RelationPtr substitute(const RelationPtr& relation, const Substitution& substitution);
/// Maps the relation's inputs, and the queries of its subqueries.
RelationPtr mapNested(const RelationPtr& relation, const RelationMapper& mapper);
/// Structural equality. The columns that a subquery defines may have other ids.
bool equal(const Expression& a, const Expression& b);
/// The operands of a top-level AND, in order. None for TRUE or a null pointer.
std::vector<ExprPtr> conjuncts(const ExprPtr& predicate);

std::vector<RelationPtr> children(const Relation& relation);
RelationPtr mapChildren(const RelationPtr& relation, const RelationMapper& mapper);
/// The expressions of this node alone.
std::vector<ExprPtr> expressions(const Relation& relation);
RelationPtr mapExpressions(const RelationPtr& relation, const ExpressionMapper& mapper);

std::vector<ColumnId> outputColumns(const Relation& relation);
/// The columns that this node alone reads, by name or in its expressions.
ColumnSet usedColumns(const Relation& relation);
/// The columns that the relation needs from the queries around it.
ColumnSet freeColumns(const Relation& relation);

/// Whether it has the WorkingTable of a Recursion around it. Subqueries are not entered.
bool readsWorkingTable(const Relation& relation);

std::vector<ColumnId> usedColumns(const AggregateCall& call);
std::vector<ColumnId> usedColumns(const WindowCall& call);

}  // namespace domino::ir

namespace domino::delta {

/// A Join's are left and right, a Lookup's input and dimension. A Ledger's Take is no input,
/// nor is a Recursion's WorkingTable.
std::vector<OperatorId> inputs(const Operator& op);
/// The WorkingTable of a Recursion and all that it feeds on the way to that, in order.
std::vector<OperatorId> loopOf(const Plan& plan, OperatorId recursion);

}  // namespace domino::delta
