// How a plan's work can be split by its DISTRIBUTED BY.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

/// For each Source, the positions of the columns that become the key. Rows whose bytes differ there never
/// meet in any operator. There are none if the plan keeps no state, so that any split will do.
using Distribution = std::map<OperatorId, std::vector<size_t>>;

/// Nothing if the plan cannot be split. Stored state is laid out by the answer, so the answer for a given
/// plan must never change from one to another.
std::optional<Distribution> distributionOf(const Plan& plan);

}  // namespace domino::delta
