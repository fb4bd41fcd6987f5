// Feeds a dataflow from the TLog: picks its tables' frames, follows their layouts, keeps dimensions in step,
// and moves its clock.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "runtime/dataflow/dataflow.h"
#include "runtime/feed/layout.h"
#include "runtime/feed/position.h"
#include "runtime/feed/projection.h"
#include "runtime/feed/snapshot.h"
#include "runtime/tlog/log.h"

namespace domino::feed {

using tlog::Lsn;

/// After any exception it must be discarded, with its dataflow. It throws server::Diverged and tlog::Gap.
class Intake {
 public:
  /// `view` is the stream's query, whose events move its clock, or say that its plan is out of date.
  Intake(const delta::Plan& plan, kernel::Oid view, dataflow::Dataflow& dataflow, const tlog::Log& log,
         Layouts layouts);

  /// Has a Source skip the transactions that a snapshot sees, until stopSkipping(). It must outlive that.
  void skip(delta::OperatorId source, const pg::Visibility& visibility) { skipping_[source] = &visibility; }
  void stopSkipping() { skipping_.clear(); }
  /// Has these Sources take no rows, for they get them in another way.
  void bypass(std::set<delta::OperatorId> sources) { bypassed_ = std::move(sources); }
  /// Whether a streamed row was joined with a dimension that already held a later change.
  bool joinedTooLate() const { return joinedTooLate_; }

  /// Of the transactions that it skips, it still takes the purges: their rows are in no snapshot.
  void takeSkippedPurges() { takesSkippedPurges_ = true; }
  /// Whether it has skipped a TRUNCATE or a detachment since, whose rows the TLog does not have.
  bool missedPurge() const { return missedPurge_; }

  /// Tells whether a table that no layout has may be a partition of this one.
  using PartitionTest = std::function<bool(kernel::Oid root, kernel::Oid table)>;
  /// A partition that no event trigger saw is not announced before its rows.
  void watchForPartitions(PartitionTest test) { mayBePartition_ = std::move(test); }

  using Deadline = std::optional<std::chrono::steady_clock::time_point>;
  /// Applies the transactions from one position to another, or to the end of a tick once past the deadline.
  /// Gives the position that it reached. It leaves the last flush to the caller.
  Lsn apply(Lsn from, Lsn to, Deadline deadline = std::nullopt);

  /// Before any position between the two lie exactly the transactions that a snapshot sees. There may be
  /// none.
  struct Frontier {
    Lsn afterSeen;
    Lsn firstUnseen;
  };
  /// Narrows the frontier by the transactions in a range that change its streamed tables.
  void narrow(Frontier& frontier, const pg::Visibility& visibility, Lsn from, Lsn to) const;

  /// When the last transaction that it took committed, as a timestamptz; 0 before the first.
  int64_t lastCommitTime() const { return lastCommitTime_; }

  const Layouts& layouts() const { return layouts_; }

  /// What was applied since takeTally().
  struct Tally {
    uint64_t rows = 0;
    Span commits;
    bool layoutChanged = false;
    bool revised = false;  ///< The catalog may have found the plan out of date.
    /// A table of which a partition was noticed only after it had rows, so that some changes are not known.
    std::string withLatePartition;
  };
  const Tally& tally() const { return tally_; }
  Tally takeTally() { return std::exchange(tally_, {}); }

 private:
  using Sources = std::vector<delta::OperatorId>;
  using Frames = std::span<const tlog::Frame>;

  void lookForPartition(const tlog::Frame& frame);
  void applyTick(const tlog::Tick& tick, Lsn from, Lsn to);
  int64_t timeOf(Lsn commit);
  void applyChanges(const tlog::Tick& tick, Lsn from, Lsn to);
  /// A passage of a cut, or else all the frames that lie between two cuts.
  void applyPassage(Frames frames, Lsn from, Lsn to);
  /// Moves the clock up to the transactions of a streamed table, before the dataflow gets their changes.
  void keepUpWith(delta::OperatorId source, std::span<const tlog::Rows::Run> runs);
  void applyInTurns(Frames frames, Lsn from, Lsn to);
  Lsn nextCommit(Frames frames, const Sources& sources, Lsn from, Lsn to);
  void deliver(Frames frames, const Sources& sources, Lsn from, Lsn to);
  bool concerns(delta::OperatorId source, const tlog::Frame& frame) const;
  bool concernsAny(const Sources& sources, const tlog::Frame& frame) const;
  bool takes(delta::OperatorId source, tlog::Commit commit);
  std::shared_ptr<const tlog::Rows> load(const tlog::Frame& frame);

  /// Throws server::Diverged if the plan needs more of a row than the TLog has.
  void requireRowsFromLog() const;
  void deliverRows(delta::OperatorId source, const tlog::Frame& frame, Lsn from, Lsn to);
  /// The frame's first transaction, which has called domino.purge().
  void deliverPurge(delta::OperatorId source, const tlog::Frame& frame);
  void noteSkipped(delta::OperatorId source, const tlog::Frame& frame);
  void deliverEvent(delta::OperatorId source, const tlog::Event& event);
  void changeColumns(delta::OperatorId source, Columns columns, bool inTime);
  void insertAttachedRows(delta::OperatorId source, WireReader wire);
  void retractLeaf(delta::OperatorId source, kernel::Oid leaf);
  const delta::Source& node(delta::OperatorId source) const;

  const delta::Plan& plan_;
  const kernel::Oid view_;
  dataflow::Dataflow& dataflow_;
  const tlog::Log& log_;
  const bool takesRows_;
  const bool followsCommits_;  ///< Its clock moves to the time of each commit.
  Layouts layouts_;
  Sources streamed_;
  Sources dimensions_;
  std::map<delta::OperatorId, const pg::Visibility*> skipping_;
  std::set<delta::OperatorId> bypassed_;
  std::set<delta::OperatorId> muted_;
  PartitionTest mayBePartition_;
  std::set<kernel::Oid> otherTables_;  ///< Tables that were found to be no partitions.
  bool tookStreamedRows_ = false;
  bool joinedTooLate_ = false;
  bool takesSkippedPurges_ = false;
  bool missedPurge_ = false;
  Tally tally_;
  int64_t lastCommitTime_ = 0;
  /// The frames of the present tick that hold several transactions, which each turn looks at again.
  std::map<const tlog::Frame*, std::shared_ptr<const tlog::Rows>> loaded_;
  const tlog::Tick* tick_ = nullptr;
  /// Those of the present tick, once they are needed.
  std::vector<tlog::TimedCommit> commits_;
  Projection projection_{plan_};
};

}  // namespace domino::feed
