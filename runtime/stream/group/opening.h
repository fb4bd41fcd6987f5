// Opens the state of a group. What cannot go on from its checkpoint is computed, but not committed.
#pragma once

#include "runtime/stream/group/joint_run.h"
#include "runtime/stream/group/roster.h"

namespace domino::stream {

struct Opening {
  /// A member that is computed anew in any case, as by REFRESH STREAM.
  StreamId refreshed = 0;
  /// A member that is left closed, for it is being replaced.
  StreamId omitted = 0;
};

/// The members must be loaded and planned. `run` is empty. Gives whether anything was computed.
bool openGroup(Roster& roster, const Wiring& wiring, Opening opening, JointRun& run, StreamId& culprit);

/// Fills a part from a snapshot. Unless `withOutput`, it keeps quiet about the rows that it then has.
JointRun::Unit computePart(std::shared_ptr<Context> context, uint64_t digest, bool withOutput);

/// As computePart() with output, from a copy of the part's store. Nothing if that cannot go on.
std::optional<JointRun::Unit> copyPart(std::shared_ptr<Context> context, uint64_t digest,
                                       const std::string& store);
std::string storeOf(const JointRun::Unit& unit);

/// Call it after a checkpoint. Drops the state that parts now keep for the members, and that of former parts.
void dropUnusedState(Roster& roster, JointRun& run);

}  // namespace domino::stream
