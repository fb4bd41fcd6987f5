// Applies operators: to values, to rows, and to the elements of an array.
#pragma once

#include "frontend/expression/context.h"
#include "frontend/statement.h"

namespace domino::frontend::expression {

/// An operator with its overload chosen.
struct Operation {
  const ir::OperatorInfo* op;
  Values operands;  ///< Cast to what it takes.
  Oid result;
};

/// There is one operand for a prefix operator, or else two.
Operation chooseOperator(Context& context, const QualifiedName& name, const Values& operands);
ExprPtr apply(Context& context, const Operation& operation);
/// Two row constructors are compared field by field.
ExprPtr applyOperator(Context& context, const QualifiedName& name, const Values& operands);

ExprPtr compareRows(Context& context, const QualifiedName& name, const Values& left, const Values& right);
/// `left op ANY (array)`, or ALL.
ExprPtr compareWithArray(Context& context, const QualifiedName& name, bool all, const ExprPtr& left,
                         const ExprPtr& array);

}  // namespace domino::frontend::expression
