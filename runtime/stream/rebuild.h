// Making a stream's state from the present rows of its tables.
//
// Each way ends with a runner that has committed up to the present. The table is left alone until that one
// commit.
#pragma once

#include <memory>

#include "runtime/stream/runner.h"
#include "runtime/stream/table_scan.h"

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

// The parts of which these, and those in history/, are made.

/// As recompute(), but it commits nothing.
std::unique_ptr<Runner> compute(Context& context, TableScan& scan, bool withData);
/// Applies what the snapshots did not see. From `purgesFrom` on, it also takes the purges that they saw.
void followSnapshots(Context& context, Runner& runner, const Starts& starts, const Position& purgesFrom = {});
/// For a new generation that has given its whole result.
void commitDifference(Runner& runner, catalog::Advance::Outcome outcome, const Caller& caller);
/// Whether changes that matter lie between the table's position and the beginning of a TLog.
bool missedChanges(Context& context);
/// From where a stream whose state lives in the server needs a feed's changes.
pg::Lsn neededFrom(Context& context, feed::Feed& feed);

/// `place` is the aggregate's among those that are mirrored.
using GroupTaker = std::function<void(size_t place, std::string_view key, std::string_view state)>;
/// Has `take` give the dataflow the groups that the server has stored for a stream.
void loadGroups(Context& context, catalog::StreamId owner, dataflow::Dataflow& dataflow,
                const GroupTaker& take);
/// The stream's own.
void restoreGroups(Context& context, dataflow::Dataflow& dataflow);

/// For work that starts from a new snapshot when it is tried again.
void againIfDiverged(const std::function<void()>& work);

}  // namespace domino::stream
