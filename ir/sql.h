// Expressions as SQL for the server.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ir/expression.h"

namespace domino::ir {

/// SQL that means the same under any search_path. `column` gives SQL of the column's base type; domains and
/// collations are added here. Throws std::logic_error for a Raise or a Subquery.
std::string toSql(const Expression& expression, const std::function<std::string(ColumnId)>& column);

/// Whether a COLLATE clause may follow a value of the type.
bool isCollatable(const Type& type);

/// A string constant that reads the same whatever standard_conforming_strings is, and has no `$` in it.
std::string quoteLiteral(std::string_view text);

}  // namespace domino::ir
