// The ways to write the clock. Each becomes an expression of ir::clockValue().
#pragma once

#include "frontend/ast.h"
#include "frontend/expression/context.h"

namespace domino::frontend::expression {

// Each is about the text at `whole`, and gives null if that is something else.

/// now(), its synonyms, and age() of one argument.
ExprPtr clockFunction(Context& context, const ResolvedCall& call, Span whole);
/// CURRENT_DATE and its kin.
ExprPtr clockKeyword(Context& context, const ast::SessionValue& value, Span whole);
/// `'now'::text::date`, which old servers printed for CURRENT_DATE. Unlike `'now'::date`, it is read each
/// time.
ExprPtr clockText(Context& context, const ExprPtr& text, const ir::Type& type, Span whole);

}  // namespace domino::frontend::expression
