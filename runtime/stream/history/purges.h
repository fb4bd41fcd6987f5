// Computes a stream with on_purge = keep from its purged part, which the server has, and its present rows.
//
// Rows may be purged between the position of that part and the snapshot. The TLog has those that were
// deleted, but of a TRUNCATE or a dropped partition only the old state knows what they took.
#pragma once

#include "runtime/stream/rebuild.h"

namespace domino::stream {

/// What to wait for after a refolding has missed a purge.
constexpr const char* kHoldStill = "a moment in which no partition of its table is dropped or truncated";

struct Refolding {
  std::unique_ptr<Runner> runner;  ///< It has given its whole result, and committed nothing.
  bool missedPurge;
};
/// `addPurged` gives the dataflow the purged part as of the position.
Refolding refold(Context& context, TableScan& scan, const Position& position,
                 const std::function<void(dataflow::Dataflow&)>& addPurged, bool keepsClock = false);

/// Fails the stream, and gives null.
std::unique_ptr<Runner> failOverGap(Context& context, const std::string& reason);
/// It fails over the gap if that may hide a purge, unless the caller accepts it.
std::unique_ptr<Runner> refoldAfterGap(Context& context, const Caller& caller, const std::string& reason);
/// For REFRESH. `isCurrent` says that the old state has just been committed, and so can be again.
std::unique_ptr<Runner> refoldOnRequest(Context& context, const Caller& caller, catalog::State after,
                                        bool isCurrent);

/// Compares the table with a refolding. `running` stands where the table does, and goes on to meet that.
Findings auditPurged(Context& context, const Caller& caller, Runner& running);

}  // namespace domino::stream
