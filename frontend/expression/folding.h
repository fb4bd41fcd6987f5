// Computes at binding what does not depend on a row.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

/// The value of a Call, if its constant arguments decide it. One that raises an error is left for the rows
/// that reach it. The server is asked only if the call is `builtin`: users' code must not run under our role.
std::optional<ir::Constant> foldCall(Context& context, const ir::Expression& call, bool builtin);

/// An array of one dimension, if all its elements are constants.
std::optional<ir::Constant> foldArray(Context& context, const Values& elements, Oid element);

}  // namespace domino::frontend::expression
