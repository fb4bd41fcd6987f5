// Names for the operators' state that outlast a change of the plan.
//
// An OperatorId is a place in one plan. State is stored under a StateId instead, which an operator of the
// next plan inherits if it would hold exactly the same.
#pragma once

#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

using StateId = uint32_t;
/// One for each operator of a plan, in order.
using StateIds = std::vector<StateId>;

/// For each operator, and then for the sink, a hash of all that decides which bytes it holds: itself, its
/// inputs down to the tables, and the settings. Names, and the numbers of columns and operators, do not
/// count.
std::vector<uint64_t> stateFingerprints(const Plan& plan);

/// Those of a stream's first plan: each operator's place.
StateIds initialStateIds(const Plan& plan);
/// An operator gets the id of one in the earlier plan with its fingerprint, or else one that the earlier plan
/// did not use.
StateIds inheritStateIds(const Plan& plan, const Plan& earlier, const StateIds& earlierIds);

}  // namespace domino::delta
