// What calls of aggregates and of window functions have in common.
#pragma once

#include "frontend/query/block.h"

namespace domino::frontend::query {

struct BoundCall {
  Call call;  ///< Without its result.
  const ir::FunctionInfo* function;
  ir::Type type;
};

/// Binds the operands and chooses the function.
BoundCall bindCall(Block& block, const ast::Expr& expression);
/// Refuses an aggregate that cannot be kept exactly right, and drops what does not change its result.
/// `sorted` tells whether a window puts its rows in order.
void admitAggregate(Context& context, BoundCall& bound, bool sorted);

/// The arguments, the sort keys and the filter.
std::vector<ExprPtr> operandsOf(const Call& call);
/// These take null pointers too.
bool same(const ExprPtr& a, const ExprPtr& b);
bool same(const std::vector<ExprPtr>& a, const std::vector<ExprPtr>& b);
bool same(const std::vector<SortedValue>& a, const std::vector<SortedValue>& b);
/// Whether two calls give the same result.
bool same(const Call& a, const Call& b);

/// Gives the operands columns. None is computed for a row that the filter rejects.
ir::AggregateCall lowerCall(const Call& call, Projection& operands);

}  // namespace domino::frontend::query
