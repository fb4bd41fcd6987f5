#pragma once

#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

/// The columns by whose order the plan's state is sorted.
std::vector<ColumnId> sortedColumns(const Plan& plan);

}  // namespace domino::delta
