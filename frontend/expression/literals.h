// Turns the text of literals into values: here where that is sure to agree with the server, and else there.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

/// A string or NULL that awaits its type.
ExprPtr untypedLiteral(Context& context, const std::optional<std::string>& text);

/// Reads an untyped literal as a type that is no domain. Only an interval's modifier is applied.
ExprPtr readLiteral(Context& context, const ExprPtr& literal, Oid type, int32_t typmod = -1);

/// Has the server read, in one request, those of the values that readLiteral would ask it about one by one.
void prefetchLiterals(Context& context, const Values& values, Oid type);

}  // namespace domino::frontend::expression
