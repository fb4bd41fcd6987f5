#pragma once

#include "ir/relation.h"

namespace domino::frontend::query {

/// Gives each definition of a column an id of its own, by copying the relations that the query uses twice.
/// Columns that nothing defines leave the query's table.
void renumber(ir::Query& query);

}  // namespace domino::frontend::query
