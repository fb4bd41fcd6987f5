// Makes IR nodes from operands that already have the right types. Each derives the collation and folds
// constants, dropping the operands that PostgreSQL's planner drops.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

/// Fills in the call's collation. `builtin` says that it runs no code of a user's.
ExprPtr makeCall(Context& context, ir::Call call, Oid type, int32_t typmod = -1, bool builtin = true);
/// What the function table knows the function by.
std::string callName(const ir::FunctionInfo& function);
/// The pieces of SQL around `count` arguments in a list.
std::vector<std::string> listSql(const std::string& open, size_t count, const std::string& close);

ExprPtr allOf(const Values& conditions);
ExprPtr anyOf(const Values& conditions);
ExprPtr negation(const ExprPtr& condition);
ExprPtr isNull(const ExprPtr& value);
ExprPtr isTrue(const ExprPtr& condition);

/// The results have one type.
ExprPtr makeCase(Context& context, const Values& conditions, const Values& results, const ExprPtr& otherwise);
ExprPtr makeCoalesce(Context& context, const Values& operands);
/// The modifier that all the values have, or -1.
int32_t commonModifier(const Values& values);

/// The elements have the array's element type, or else they are all arrays, which makes one more dimension.
ExprPtr makeArray(Context& context, const Values& elements, Oid array);
/// Of a composite type, or of `record`. No field is untyped.
ExprPtr makeRow(Context& context, const Values& fields, Oid type, const std::vector<std::string>& names = {});
/// What a row or an array of one dimension was made of, or null.
const Values* partsOf(Context& context, const ExprPtr& value);
/// The same, for ROW(...) alone.
const Values* fieldsOf(Context& context, const ExprPtr& value);

}  // namespace domino::frontend::expression
