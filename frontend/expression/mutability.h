// Objects to what can change with no change of data. A stream's settings are fixed, so what depends only on
// them passes.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

/// `what` names a part of the query.
void objectToMutable(Context& context, const std::string& what);

/// Gives whether it passes. `given` has the types of its arguments.
bool admitFunction(Context& context, const ir::FunctionInfo& function, const std::vector<Oid>& given);
/// The value of current_setting, if its arguments name a setting that the stream fixes. Else null.
ExprPtr fixedSetting(Context& context, const ResolvedCall& call);
/// For a cast that prints a value and reads the text.
void admitTextCast(Context& context, Oid source, Oid target);
void admitLiteral(Context& context, const std::string& text, Oid type);

/// Whether the type's input function knows words such as `now`.
bool readsClock(ir::Catalog& catalog, Oid type);
/// SQL to put before and after a value, which gives its text with those words made unreadable.
std::pair<std::string, std::string> clockGuard();

/// regclass and its relatives, whose text follows renames and the search path.
bool isObjectName(const ir::TypeInfo& type);

}  // namespace domino::frontend::expression
