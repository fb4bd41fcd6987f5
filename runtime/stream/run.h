// One generation of a stream's state, open and moving: from the TLog, through the dataflow, to the table.
#pragma once

#include "runtime/state/store.h"
#include "runtime/stream/checkpoint.h"
#include "runtime/stream/intake.h"
#include "runtime/stream/outbox.h"

namespace domino::stream {

/// Begins the error of a stream that needs Job::acceptsLatePartitions to go on.
inline constexpr std::string_view kLatePartition = "there may be a gap in the changes of its tables";

/// After any exception it must be discarded: the next one starts from the last checkpoint.
class Run {
 public:
  Run(Job& job, int64_t generation);

  /// Goes on from the checkpoint. Gives false if there is none, or the TLog and the table do not continue it.
  bool resume();
  /// Whether the checkpoint holds exactly the state behind the table's rows, whatever the TLog has.
  bool storedStateFitsTable() const;
  /// Takes changes from a position on, whatever the checkpoint says.
  void begin(Layouts layouts, Lsn position);

  driver::Dataflow& dataflow() { return dataflow_; }
  Intake& intake() { return *intake_; }
  Outbox& outbox() { return outbox_; }
  state::Store& store() { return store_; }
  Lsn position() const { return position_; }
  /// Whether the table is ahead of the state, which is computed again without output.
  bool isReplaying() const { return position_ < replayUntil_; }
  /// What was applied since the last commit.
  const Intake::Tally& pending() const { return intake_->tally(); }

  /// Applies the changes up to a position, or some of them if the deadline passes.
  void apply(Lsn to, Intake::Deadline deadline = std::nullopt);
  /// Completes the outbox. Throws RowFault.
  void flush();
  /// Brings the table up to the position, with `requests` in the same transaction. Gives false if it is
  /// locked: the run is then still sound.
  /// It may call `meanwhile`, on any thread, to apply() the next changes while the server writes.
  bool commit(const sink::Requests& requests = {}, const std::function<void()>& meanwhile = {});
  /// Call it only with nothing pending. During a replay it does nothing.
  void checkpoint();
  /// The checkpoint of a new generation, which must be durable before the commit that names it.
  void checkpointAhead();

 private:
  void save(Lsn sinkPosition);
  void readEnumLabels();
  void watchForStrays();
  void flushDataflow();
  void checkRevision(pg::Connection& connection) const;
  bool write(const sink::Requests& requests, bool forced, const std::function<void()>& meanwhile);
  void announce(Lsn position, const Intake::Tally& tally);

  Job& job_;
  const int64_t generation_;
  state::Database account_;
  state::Store store_;
  const std::optional<Checkpoint> stored_;
  const uint32_t lanes_;
  Outbox outbox_;
  driver::Dataflow dataflow_;
  std::optional<Intake> intake_;
  Lsn position_ = 0;
  Lsn replayUntil_ = 0;
  /// The table's position is known to be flushed up to here.
  Lsn flushed_ = 0;
  /// Whether the subscription follows this run's tables, from its position.
  bool following_ = false;
  /// Stands for the tables that may be partitions of which it was not told.
  std::optional<Oid> strays_;
};

}  // namespace domino::stream
