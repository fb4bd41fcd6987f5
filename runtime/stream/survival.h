// How a stream comes through a gap in its changes, or the loss of its state.
#pragma once

#include <vector>

#include "ir/delta_plan.h"

namespace domino::stream {

struct Survival {
  enum class Way {
    Recompute,  ///< It has no history, so its tables tell all.
    Restore,    ///< It takes only inserts, and all that it must remember is in `mirrored`.
    Reconcile,  ///< Its ledgers can be compared with the tables, if they are still there.
    None,
  };
  Way way;
  /// The aggregates whose groups are copied to the server. Their places here name them there.
  std::vector<delta::OperatorId> mirrored;
};

Survival survivalOf(const delta::Plan& plan);

}  // namespace domino::stream
