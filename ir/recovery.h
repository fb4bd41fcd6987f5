// How a stream comes through a gap in its changes, or the loss of its state.
#pragma once

#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

struct Recovery {
  enum class Method {
    Recompute,  ///< It has no history, so its tables tell all.
    Restore,    ///< It takes only inserts, and all that it must remember is in `mirrored`.
    Reconcile,  ///< Its ledgers can be compared with the tables, if they are still there.
    None,
  };
  Method method = Method::None;
  /// The aggregates whose groups are copied to the server. Their places here name them there.
  std::vector<OperatorId> mirrored;
};

Recovery recoveryOf(const Plan& plan);

}  // namespace domino::delta
