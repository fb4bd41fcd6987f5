// Making a stream's state from the present rows of its tables.
//
// Each way ends with a runner that has committed up to the present. The table is left alone until that one
// commit.
#pragma once

#include <memory>

#include "runtime/stream/runner.h"

namespace domino::stream {

/// Computes the result from nothing, and writes its difference from the table. Without `withData`, only the
/// dimensions are read.
std::unique_ptr<Runner> recompute(Context& context, const Caller& caller, bool withData,
                                  catalog::State after);

/// Gives an insert-only stream its groups back, and takes the changes that the TLog still has. If any were
/// missed, it leaves the stream failed, with `reason`. Unless `trustsLog`, all up to the present count as
/// missed.
std::unique_ptr<Runner> restore(Context& context, const Caller& caller, const std::string& reason,
                                bool trustsLog);

/// Compares the ledgers of a runner that stands where the table does with the present rows.
void reconcile(Context& context, const Caller& caller, Runner& runner);

}  // namespace domino::stream
