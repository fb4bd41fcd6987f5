// What is done to a delta plan once it is built.
#pragma once

#include "ir/delta_plan.h"

namespace domino::delta {

/// Removes the operators, calls and columns that the sink does not depend on, and renumbers the rest. Before
/// it, each operator lists every column that it could give.
///
/// It completes the identity of a Take that has none, or whose input is no Source, with the columns that the
/// Take passes on.
void prune(Plan& plan);

/// Gives Joins the Bands that the Filters after them have. The plan is pruned, before and after.
void addBands(Plan& plan);

/// Throws ir::Unsupported for a key, an order or an aggregate on which this machine might not agree with the
/// server.
void refuseInexact(const Plan& plan);
/// The same for one key.
void requireEquality(const ir::ColumnInfo& column);

/// Throws std::logic_error if the plan breaks a rule of delta_plan.h.
void verify(const Plan& plan);

}  // namespace domino::delta
