// Commits a stream's steps to its table, each in one transaction.
#pragma once

#include "runtime/server/activity.h"
#include "runtime/step/commit_policy.h"
#include "runtime/step/group_commit.h"
#include "runtime/step/step.h"

namespace domino::step {

class Writer {
 public:
  /// The database that has the stream's table.
  struct Target {
    pg::ConnectionPool& connections;
    GroupCommit& groupCommit;
    GroupCommit::Member& member;
  };
  Writer(Target target, const catalog::Entry& entry, const delta::Plan& plan, server::Activity& activity)
      : target_(target), entry_(entry), plan_(plan), activity_(activity) {}

  enum class Outcome {
    Written,
    Empty,   ///< All has cancelled, so nothing was sent.
    Locked,  ///< The table was locked, and nothing has changed.
  };
  /// Throws server::Drift if a retraction finds no row.
  Outcome commit(Step& step, CommitOptions options);

  /// Writes a step in the transaction that is open.
  void writeIn(pg::Connection& connection, Step& step);
  /// For the handler of a write's error. Unless the next attempt may go better, it throws the error, or
  /// server::Drift.
  void adaptTo(const pg::Error& error);
  bool isDistributed() { return sink().isDistributed(); }
  /// The step is committed.
  void finishStep();
  uint64_t rowsWritten() const { return rowsWritten_; }
  /// How long it has waited for the server.
  double seconds() const { return time_.count(); }

  /// Adds the table's rows with weight -1.
  void subtractTable(state::NetBuffer& rows);

 private:
  sink::Sink& sink();
  /// As server::Activity::watch().
  void watch(bool mayYield, const std::function<void(server::SlowQueries::Query&)>& run);
  /// Gives false if there was nothing to write.
  bool write(Step& step, CommitOptions options);
  /// Gives nothing unless the step is small enough for one round trip.
  std::optional<sink::Written> gather(Step& step, sink::Requests& requests);
  sink::Written writeLarge(pg::Connection& connection, Step& step);

  const Target target_;
  const catalog::Entry& entry_;
  const delta::Plan& plan_;
  server::Activity& activity_;
  std::optional<sink::Sink> sink_;
  /// Rows have left the table with a partition, so a missing one proves nothing.
  bool isPurged_ = false;
  uint64_t rowsWritten_ = 0;
  std::chrono::duration<double> time_{};
  // Of the present step.
  bool wasDenied_ = false;
  sink::Mode mode_ = sink::Mode::Fast;
  sink::Written written_;
};

/// Writes the skipped rows and the groups, in the open transaction.
void writeNotes(pg::Connection& connection, catalog::StreamId id, Changes& changes);

}  // namespace domino::step
