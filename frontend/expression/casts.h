// Converts values to other types.
#pragma once

#include <string_view>

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

/// To the type and its modifier. Null if there is no such cast.
ExprPtr tryCast(Context& context, const ExprPtr& value, Oid type, int32_t typmod, CastContext strength);
/// As CAST does it.
ExprPtr explicitCast(Context& context, const ExprPtr& value, Oid type, int32_t typmod = -1);
/// A value that has the type already keeps its modifier. One passed for "any" keeps its type.
ExprPtr implicitCast(Context& context, const ExprPtr& value, Oid type);

/// Makes an untyped literal text.
ExprPtr resolveUnknown(Context& context, const ExprPtr& value);
/// `construct` names what demands the type, for the message.
ExprPtr coerce(Context& context, const ExprPtr& value, Oid type, int32_t typmod, CastContext strength,
               std::string_view construct);
ExprPtr toBoolean(Context& context, const ExprPtr& value, std::string_view construct);

/// Refuses values of different categories.
Oid commonType(Context& context, const Values& values, std::string_view construct);
Values castAll(Context& context, Values values, Oid type, std::string_view construct);

}  // namespace domino::frontend::expression
