// The phases of a stream. It is in exactly one, and only Lifecycle moves it to another.
//
//                       +--> AwaitingBackfill --+
//                       |                       v
//   start --> Closed ---+----------------> Running --> Drifted --+
//              ^        |                   ^ | |                |
//              |        +--> Repairing -----+ | +--> Repairing <-+
//              |        |                     v
//              |        +--> Stopped <---- Failing
//              |
//              +-- a passing fault in any phase        any phase --> Dropped
//
// After a crash a stream is Closed, and the catalog tells where it goes from there:
//
//   Stopped, Dropped    are stored, and so survive.
//   AwaitingBackfill    survives. The next service takes its CREATE STREAM up again.
//   Running             goes on from its checkpoint, and replays the TLog up to the table's position.
//   Repairing           is found again, from the same gap or the same revision, and starts over.
//   Drifted, Failing    are found again, for the step that failed was not committed.
//
// A row that divides by zero:  Running, Closed, Running (half the step), ..., Failing, Stopped; RESUME:
// Running. A TRUNCATE of a source:      Running, Repairing, Running.
#pragma once

#include <variant>

#include "runtime/stream/lifecycle/actions.h"

namespace domino::stream::phase {

/// Nothing is open. The next step reads the catalog.
struct Closed {
  std::optional<FaultSearch> search;
};

/// It has never had rows, and its CREATE STREAM is about to send Backfill.
struct AwaitingBackfill {};

/// It applies its sources' changes and commits them.
struct Running {
  std::unique_ptr<Run> run;
  /// Set while it looks for the transaction that a step failed on.
  std::optional<FaultSearch> search;
};

/// The TLog cannot take it on from where it is. The next step reads its tables again.
struct Repairing {
  std::optional<Damage> damage;  ///< Nothing if there was no checkpoint to go on from.
};

/// It has no history, and a retraction found nothing to take back. The catalog has yet to count that.
struct Drifted {
  std::string evidence;
};

/// It stands at its last good state. The catalog has yet to learn why.
struct Failing {
  catalog::Failure failure;
};

/// Paused or failed. It holds no memory, and keeps the TLog for when it goes on.
struct Stopped {};

struct Dropped {};

using Phase = std::variant<Closed, AwaitingBackfill, Running, Repairing, Drifted, Failing, Stopped, Dropped>;

}  // namespace domino::stream::phase
