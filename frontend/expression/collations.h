// How collations rise through an expression.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

bool isCollatable(Context& context, Oid type);

Derivation derivationOf(Context& context, const ExprPtr& value);
/// What an operation on the values works under. Refuses two explicit collations.
Derivation combinedDerivation(Context& context, const Values& values);

/// An anonymous record, or an array of them, has the fields of those among the operands, if they agree. Any
/// other type stays as it is.
ir::Type withShapeOf(ir::Type type, const Values& operands);

using Node = decltype(ir::Expression::node);

/// A value that takes its collation from `inputs`, or else from its type. After a conflict it has none.
ExprPtr derive(Context& context, Node node, Oid type, int32_t typmod, Derivation inputs);

/// The same bytes under another type, modifier or collation.
ExprPtr relabel(Context& context, const ExprPtr& value, Oid type, int32_t typmod, Derivation derivation);
ExprPtr relabel(Context& context, const ExprPtr& value, Oid type, int32_t typmod = -1);
/// Leaves alone what has that collation, or cannot have one.
ExprPtr underCollation(Context& context, const ExprPtr& value, Derivation derivation);

/// Refuses a collatable value that has no collation.
void requireCollation(Context& context, const ExprPtr& value);
/// Refuses a call whose arguments have no collation in common, unless it is known not to need one.
void requireCollation(Context& context, const ir::Call& call, Derivation derivation);

}  // namespace domino::frontend::expression
