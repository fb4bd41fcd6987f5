// Anonymous records whose fields are known.
//
// Such a type is `record` to the binder. It has the family Composite, and a name that stands for its fields.
// In SQL for the server, that name is replaced by that of a composite type made for the purpose, for the
// server can neither receive an anonymous record nor tell the names of its fields.
#pragma once

#include <vector>

#include "ir/expression.h"

namespace domino::ir {

/// Without its fields if one has no binary form, or is an anonymous record that lacks its own, or if two have
/// one name.
Type recordOf(std::vector<kernel::Field> fields);
/// Of such a record.
Type arrayOfRecords(const Type& record);

/// Plain `record`, or `record[]`.
Type withoutShape(const Type& anonymous);

/// Whether the type is an anonymous record or an array of them.
bool isAnonymous(const Type& type);
/// The same, if the fields are not known.
bool isShapeless(const Type& type);

/// Adds the anonymous records that the type is or holds, each once and after those that it holds.
void collectRecords(const Type& type, std::vector<Type>& records);

}  // namespace domino::ir
