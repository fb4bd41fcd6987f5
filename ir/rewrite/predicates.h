// What rewrites need to know about an expression.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "ir/expression.h"
#include "ir/walk.h"
#include "kernel/environment.h"

namespace domino::ir {

bool isSubset(const ColumnSet& part, const ColumnSet& whole);
bool intersects(const ColumnSet& a, const ColumnSet& b);

/// Whether some row could make it raise an error. Whatever the server computes could.
bool isFallible(const Expression& expression, const kernel::Settings& settings);

/// As isFallible, without the overflow of a numeric, which takes more than a hundred thousand digits.
bool isLikelyToFail(const Expression& expression, const kernel::Settings& settings);

/// Whether it reads the clock, and can fail only by an overflow. It need not wait for the joins, which then
/// keep no row that it has dropped.
bool isTimeTest(const Expression& test, const kernel::Settings& settings);

/// An equality that can be a join's key. Both sides have the collation under which they are compared.
struct Equation {
  ExprPtr left;
  ExprPtr right;
  bool identical = false;

  bool isFallible(const kernel::Settings& settings) const;
};

std::optional<Equation> asEquation(const Expression& expression);

/// Only if one side uses columns of `left` alone and the other of `right` alone, and turned that way.
std::optional<Equation> asEquation(const Expression& expression, const ColumnSet& left,
                                   const ColumnSet& right);

/// The columns of those sides of an equation that could raise an error.
ColumnSet fallibleKeyColumns(const Expression& test, const kernel::Settings& settings);

/// `eq`, `ne`, `lt`, `le`, `gt` or `ge`, if the call is that built-in comparison and its name starts with one
/// of `types`. Else empty.
std::string_view comparisonOf(const Call& call, std::initializer_list<std::string_view> types);

/// True if both are spelled alike, or NULL. It has no kernel: it must become a join's key.
ExprPtr makeIdentical(ExprPtr left, ExprPtr right);

/// `value` where `guard` is true, else NULL. A null guard always holds.
ExprPtr guarded(const ExprPtr& guard, const ExprPtr& value);

/// As mapChildren, with the condition under which each child is evaluated. That is made of `guard` and of
/// the earlier children, as they were mapped.
ExprPtr mapGuarded(const ExprPtr& expression, const ExprPtr& guard,
                   const std::function<ExprPtr(const ExprPtr& child, const ExprPtr& guard)>& mapper);

/// Columns that make the expression NULL, each by being NULL.
ColumnSet strictColumns(const Expression& expression);

/// Columns that are not NULL wherever the predicate is true.
ColumnSet requiredColumns(const Expression& predicate);

/// The conjuncts, with those that all branches of an OR share moved out of it, where that is safe.
std::vector<ExprPtr> factoredConjuncts(const ExprPtr& predicate, const kernel::Settings& settings);

/// The same bytes as `type`.
ExprPtr withType(const ExprPtr& expression, const Type& type);

}  // namespace domino::ir
