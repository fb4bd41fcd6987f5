// Calls of functions, and the notation that they share with fields and casts.
#pragma once

#include "frontend/expression/binder.h"
#include "frontend/expression/context.h"

namespace domino::frontend::expression {

struct Arguments {
  Values values;
  std::vector<std::string> names;  ///< Empty, or one for each value: "" for a positional one.
  bool variadic = false;           ///< The last one has VARIADIC.
  std::optional<Span> call;        ///< Of the whole, if it is written as a call.
};

/// A plain function. With one argument the name may also be a type's, or a field's.
/// One that returns a set needs a scope.
ExprPtr applyFunction(Context& context, const QualifiedName& name, const Arguments& arguments,
                      Scope* scope = nullptr);
/// Puts the arguments under the call's collation, which the result takes too.
ResolvedCall withCollation(Context& context, ResolvedCall call);
/// Stands for what there is an obstacle to, so that binding can go on.
ExprPtr placeholder(const ir::Type& type);
/// A function of any kind.
ResolvedCall resolveFunction(Context& context, const QualifiedName& name, const Values& arguments);

/// The name may also be that of a function of one argument.
ExprPtr selectField(Context& context, const ExprPtr& composite, const std::string& field);
/// Of a composite type, or of a record as far as they are known.
std::vector<kernel::Field> describeFields(Context& context, const ExprPtr& composite);
/// `(composite).*`
Values allFields(Context& context, const ExprPtr& composite);

}  // namespace domino::frontend::expression
