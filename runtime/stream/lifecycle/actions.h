// The work that a stream's phases call for. Lifecycle decides what is done when; these do it.
//
// Any call may throw. The Run must then be discarded, and the record loaded again.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "runtime/postgres/connection.h"
#include "runtime/scheduler/next.h"
#include "runtime/stream/lifecycle/fault_search.h"

namespace domino::stream {

using Clock = std::chrono::steady_clock;
using scheduler::Next;

/// Why the TLog cannot take a stream on from where it is.
struct Damage {
  std::string reason;
  /// The TLog has the changes, but they do not tell what happened.
  bool diverged = false;
};

/// On whose behalf a stream is built or brought up to date.
struct Caller {
  int64_t request = 0;  ///< The statement that gets the notices; 0 for none.
  bool acceptsLatePartitions = false;
  bool acceptsGap = false;
  bool discardsHistory = false;
};

/// What RESUME accepts of a stream's failure. Throws if it cannot go on.
Caller resumerOf(const catalog::StreamRecord& record, int64_t request);

class Group;

/// How a draft takes the place of another stream.
struct Replacement {
  Caller caller;
  /// Keeps the old stream from working for as long as the result lives. If it `settles`, it first commits all
  /// up to the present, and stores its state.
  std::function<std::shared_ptr<void>(bool settles)> holdOld;
  /// Gives the old stream's, if it has one now.
  std::function<std::shared_ptr<Group>()> findGroup;
};

/// How a stream's table differs from its purged part and its present rows.
struct Findings {
  int64_t rows = 0;  ///< That it should have.
  int64_t differing = 0;
  std::vector<std::string> examples;
};

struct OperatorFigures {
  std::optional<uint64_t> rows;
  uint64_t stateBytes;
  double seconds = 0;
};

/// Connections that are to be left in transactions: the stream's table, as `table` sees it, has taken exactly
/// the changes that `sources` see.
struct SnapshotConnections {
  std::map<feed::SourceId, pg::Connection*> sources;
  pg::Connection* table;
};

/// A stream's state, open and following its sources.
class Run {
 public:
  virtual ~Run() = default;

  /// Applies some changes, and commits them if it is time. It moves the search on, and ends it, as it
  /// commits.
  /// Nothing if the table is locked: it then keeps the step, and tries that again.
  virtual std::optional<Next> step(std::optional<FaultSearch>& search) = 0;
  /// The transactions that it has applied and not committed.
  virtual feed::Spans uncommitted() const = 0;
  /// Applies all up to the present, and commits it as one step that leaves the stream running.
  virtual void catchUp(const Caller& caller) = 0;
  /// Call it with nothing uncommitted.
  virtual void checkpoint() = 0;
  virtual void openSnapshots(const SnapshotConnections& connections) = 0;
  /// The last are those of the sink.
  virtual std::vector<OperatorFigures> operatorFigures() = 0;
};

class Actions {
 public:
  virtual ~Actions() = default;

  /// Reads the record and the plan, and gives false if the stream is gone. No Run may be open.
  virtual bool load() = 0;
  virtual const catalog::StreamRecord& record() const = 0;
  /// Whether the catalog still has what record() says.
  virtual bool isCurrent() = 0;
  /// Whether DDL has dropped the stream or outdated its plan since load().
  virtual bool isOutdated() = 0;

  virtual void setState(catalog::State state, const std::optional<catalog::Failure>& failure) = 0;
  /// Takes back the word that it is backfilling, after a rebuild that did not end.
  virtual void endBuilding() = 0;
  virtual void noteDrift(const std::string& evidence) = 0;

  /// Goes on from the checkpoint; null if there is none that fits.
  virtual std::unique_ptr<Run> reopen() = 0;
  // These read the tables, and commit once, at the end.
  virtual std::unique_ptr<Run> backfill(const Caller& caller) = 0;
  /// Fills it from the work that it would share with a group, and has it join that. False if there is none.
  virtual bool fillInGroup(const std::shared_ptr<Group>& group, const Caller& caller) = 0;
  /// The stream may be failed afterwards.
  virtual std::unique_ptr<Run> repair(const std::optional<Damage>& damage, const Caller& caller) = 0;
  /// Of any history, at most its purged part stays. A paused stream stays paused.
  virtual std::unique_ptr<Run> refresh(const Caller& caller) = 0;
  /// Fills a draft, and gives it the table. It can be reopened afterwards.
  virtual void replace(const Replacement& replacement) = 0;
  /// Of a stream that keeps purged rows. It changes nothing.
  virtual Findings audit(const Caller& caller) = 0;
  virtual void publishSources(const Caller& caller) = 0;

  /// Tries to store the state as the table has it, with which the stream can come through a gap that opens
  /// while it stands. It does not throw.
  virtual void checkpointAtTable() = 0;
  /// Stops following the sources, and keeps the TLog from the checkpoint on.
  virtual void stopFollowing() = 0;
  /// Keeps nothing of the TLog or the slots. It does not throw.
  virtual void releaseFeeds() = 0;
  virtual void dropState() = 0;

  /// Shows what holds the stream up; with nothing, that it goes on.
  virtual void showWait(const std::string& what) = 0;
  /// Is told of each exception that ends some work.
  virtual void noteFault(const std::exception& error) = 0;
};

}  // namespace domino::stream
