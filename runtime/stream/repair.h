// Opens a stream's state where its table stands, by whatever means are left.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/stream/run.h"

namespace domino::stream {

/// Gives a run that goes on from the checkpoint, or null if the stream needs more than that.
std::unique_ptr<Run> reopen(Job& job);

/// Why the TLog cannot take a stream on from where it is.
struct Damage {
  std::string reason;
  /// The TLog has the changes, but they do not tell what happened.
  bool diverged = false;
  bool drifted = false;
};

/// Builds a stream that has no state yet, or follows the rule for a gap. The stream may be failed afterwards;
/// if it is also severed, there is no run.
std::unique_ptr<Run> repair(Job& job, const std::optional<Damage>& damage);

/// Computes a stream from the present rows, whatever history it has.
std::unique_ptr<Run> refresh(Job& job);

}  // namespace domino::stream
