// Moves the calls that have no kernel out of expressions, into ServerCall operators.
#pragma once

#include "ir/plan/builder.h"

namespace domino::delta {

bool needsServer(const ir::Expression& expression, const kernel::Settings& settings);

/// Gives an equal expression whose calls all have kernels. The server evaluates a call only for the rows on
/// which the expression would have reached it.
ir::ExprPtr hoistServerCalls(Builder& builder, Flow& flow, const ir::ExprPtr& expression);

}  // namespace domino::delta
