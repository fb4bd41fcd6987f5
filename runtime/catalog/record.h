// What the catalog says of one stream.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ir/state_ids.h"
#include "runtime/postgres/lsn.h"

namespace domino::catalog {

using kernel::Oid;
using StreamId = int64_t;

/// A source is a database whose WAL is read.
using SourceId = int;
/// The database that holds the catalog.
inline constexpr SourceId kLocalSource = 0;
/// A place in the WAL of each of a stream's sources.
using Position = std::map<SourceId, pg::Lsn>;

enum class State { Running, Paused, Failed };

enum class FailureReason {
  Error,          ///< A row, a constraint or the server raised one.
  Rights,         ///< Its owner may not read a source in full.
  Gap,            ///< It has missed changes. RESUME goes on without them.
  LatePartition,  ///< A partition had rows before it was noticed. RESUME takes them as they were then.
  Unguarded,      ///< Its table may have been written to. RESUME takes it as it is.
  Drift,          ///< A retraction found nothing to take back.
  Severed,        ///< Its tables are no longer followed, so only a rebuild can start it again.
};

/// Both throw std::runtime_error for a name that this release does not know.
State parseState(std::string_view name);
FailureReason parseFailureReason(std::string_view name);
std::string_view nameOf(State state);
std::string_view nameOf(FailureReason reason);

struct Failure {
  FailureReason reason;
  std::string summary;  ///< It shows no row's values, so anyone may see it.
  std::optional<std::string> withValues;

  bool operator==(const Failure&) const = default;
};

/// How far the stream's table has come in one source.
struct Progress {
  int64_t epoch = 0;  ///< Names one unbroken run of the slot.
  std::string systemId;
  int timeline = 0;
  pg::Lsn lsn = 0;
  std::string layouts;

  bool operator==(const Progress&) const = default;
};

struct StreamRecord {
  StreamId id = 0;
  Oid table = 0;
  std::string name;  ///< Qualified and quoted.
  Oid query = 0;     ///< Its view; 0 if that was dropped.
  /// A version 1 stream: it has a slot, a decoder and a worker to itself.
  bool isDedicated = false;
  bool skipErrors = false;
  bool hasHistory = false;  ///< Purged rows that it keeps count too.
  bool isExtended = false;  ///< Its dialect.
  uint64_t planDigest = 0;
  /// Empty for a plan of catalog format 2, which has those of delta::initialStateIds().
  delta::StateIds stateIds;
  /// It rises when something that the query depends on changes.
  int revision = 0;
  int plannedRevision = 0;
  State state = State::Running;
  std::optional<Failure> failure;
  /// Users see it as backfilling.
  bool isBuilding = false;
  /// The slots may have been confirmed past changes that it needs. See feed::SlotHold.
  bool isBehind = true;
  /// Its table has another owner, or an earlier release made the functions that write it.
  bool needsNewSink = false;
  /// Its CREATE STREAM has not returned.
  bool hasCreator = false;
  /// A draft is built beside this stream, and then takes its table.
  std::optional<StreamId> replaces;
  /// Columns of its tables have become wider, and its history must follow when it is next planned.
  bool isWidened = false;
  /// Its state still belongs to the plan from before that.
  bool hasFormerPlan = false;
  std::string group;  ///< Empty unless it is in a stream group.
  /// Names the state that belongs to the table's rows. Each rebuild makes a new one; 0 before the backfill.
  int64_t generation = 0;
  std::map<SourceId, Progress> progress;
  /// That of the table's rows, as a timestamptz. Nothing if the stream reads none.
  std::optional<int64_t> clock;
  /// In microseconds. It counts only with ir::ClockPace::Periodic.
  int64_t clockPeriod = 0;

  bool isSevered() const { return failure && failure->reason == FailureReason::Severed; }
  bool needsPlanning() const { return isSevered() || revision != plannedRevision; }
  /// The table has the result of all changes before it.
  Position position() const;

  bool operator==(const StreamRecord&) const = default;
};

}  // namespace domino::catalog
