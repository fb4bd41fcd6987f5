// The phases of a stream. It is in exactly one, and only Lifecycle moves it to another.
//
//   From               To                 When
//   Closed             AwaitingBackfill   it is new
//                      Running            its checkpoint fits
//                      Repairing          none fits
//                      Stopped            the catalog has it paused or failed
//   AwaitingBackfill   Running            Backfill
//                      Closed             Replace, which has given the draft its table
//   Running            Closed             a step has failed, and can be halved
//                      Repairing          a gap, or a change that neither the TLog nor the state tells
//                      Drifted            drift, without history
//                      Failing            the transaction at fault is found
//                      Stopped            Pause
//   Drifted            Repairing          the catalog has counted it
//   Repairing          Running, Stopped   it is rebuilt, or has failed over the gap
//                      Failing            the rebuild has raised an error
//   Failing            Stopped            the catalog has the reason
//                      Closed             its plan was out of date, which may be all that is wrong
//   Stopped            Running            Resume; or Refresh, if it had failed
//   any                Closed             a passing fault, or a command that finds the record changed
//                      Grouped            the catalog has it in a group
//                      Dropped            it is gone from the catalog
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

/// It has never had rows, and its CREATE STREAM is about to send Backfill, or Replace.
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

/// Its group does all its work.
struct Grouped {};

struct Dropped {};

using Phase =
    std::variant<Closed, AwaitingBackfill, Running, Repairing, Drifted, Failing, Stopped, Grouped, Dropped>;

}  // namespace domino::stream::phase
