// Gives each use of the clock in an expression an operator, which keeps the rows that the clock may change.
#pragma once

#include "ir/plan/builder.h"

namespace domino::delta {

/// Gives the values over the columns of those operators, which are appended to the flow. They end its ledger.
std::vector<ir::ExprPtr> hoistClockUses(Builder& builder, Flow& flow, std::vector<ir::ExprPtr> values);

}  // namespace domino::delta
