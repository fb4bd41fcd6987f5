// Making a stream's state from the present rows of its tables: the backfill, REFRESH, and the repair of a
// gap.
//
// Each gives a run that has committed up to the present, with the stream in the state that it is told. The
// table is left alone until that one commit.
#pragma once

#include <memory>

#include "runtime/stream/run.h"

namespace domino::stream {

/// Computes the result from nothing, and writes its difference from the table. Without `withData`, only the
/// dimensions are read.
std::unique_ptr<Run> recompute(Job& job, bool withData, catalog::State after);

/// Gives an insert-only stream its groups back, and takes the changes that the TLog still has. If any were
/// missed, it leaves the stream failed, with `reason`. Unless `trustsLog`, all up to the present count as
/// missed.
std::unique_ptr<Run> restore(Job& job, const std::string& reason, bool trustsLog);

/// Compares the ledgers of a run that stands where the table does with the present rows.
void reconcile(Job& job, Run& run);

/// Applies everything up to the present, and commits it as one step that leaves the stream running.
void catchUp(Job& job, Run& run);

}  // namespace domino::stream
