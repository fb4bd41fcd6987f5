// What calls of aggregates and of window functions have in common.
#pragma once

#include "frontend/query/block.h"

namespace domino::frontend::query {

struct BoundCall {
  Call call;  ///< Without its result.
  const ir::FunctionInfo* function;
  ir::Type type;
  /// Of an aggregate with WITHIN GROUP, whose other arguments are its sort keys too.
  std::optional<std::vector<ExprPtr>> direct;
};

/// Binds the operands and chooses the function.
BoundCall bindCall(Block& block, const ast::Expr& expression);
// aggregate.cpp
/// Makes a call, which has no result yet, part of its query. Gives a reference to the result.
using AddCall = std::function<ExprPtr(Call, const ir::Type&)>;
/// The aggregate's value, made of compiled calls. Their rows come in the order of `rows`, where the call's
/// own leaves ties. `isSorted` tells whether a window puts them in order instead.
ExprPtr computeAggregate(Context& context, BoundCall bound, const Order& rows, bool isSorted,
                         const AddCall& add);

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
