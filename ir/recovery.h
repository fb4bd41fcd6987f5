// How a stream comes through a gap in its changes, or the loss of its state.
#pragma once

#include <vector>

#include "ir/delta_plan.h"

namespace domino::delta {

struct Recovery {
  enum class Method {
    Recompute,  ///< It has no history, so its tables tell all.
    Restore,    ///< It takes only inserts, and all that it must remember is in `mirrored`.
    Refold,     ///< It is its purged part, which is in `mirrored`, and the present rows of its table.
    Reconcile,  ///< Its ledgers can be compared with the tables, if they are still there.
    None,
  };
  Method method = Method::None;
  /// The aggregates whose groups are copied to the server; with on_purge = keep, the purged part of each.
  /// Their places here name them there.
  std::vector<OperatorId> mirrored;
  /// Whether the streamed rows also reach the table as they are, so that only the table has them.
  bool appendsRows = false;

  /// Whether it needs nothing of the data directory, as long as it has missed no change.
  bool livesInServer() const { return method == Method::Restore || method == Method::Refold; }
};

/// Throws ir::Unsupported if the plan is to keep purged rows, and cannot.
Recovery recoveryOf(const Plan& plan);

}  // namespace domino::delta
