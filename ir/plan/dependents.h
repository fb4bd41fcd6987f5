// What one column of a plan is made from, and what is made from it.
#pragma once

#include "ir/succession.h"

namespace domino::delta {

/// Whether a column of a Ledger is computed from the row that its Take took, and from nothing else.
bool followsFromTakenRow(const Plan& plan, OperatorId ledger, ColumnId column);

/// The aggregate calls that use a column that an operator gives. Nothing if a key, a filter or any other
/// state uses or carries it. The sink may show it.
std::optional<CallSet> callsThatRestOn(const Plan& plan, OperatorId producer, ColumnId column);

/// Whether a wider column of a table might give this one another kind of type, as it makes a numeric of a
/// sum.
bool mayChangeKind(const Plan& plan, ColumnId column);

/// Whether it may compute another value from the same integer once that is wider, as a shift does.
bool dependsOnWidth(const Plan& plan);

}  // namespace domino::delta
