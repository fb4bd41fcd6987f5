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

  /// Adds the table's rows with weight -1.
  void subtractTable(state::NetBuffer& rows);

 private:
  sink::Sink& sink();
  std::optional<sink::Written> write(Step& step, CommitOptions options, sink::Mode mode);
  sink::Written writeLarge(Step& step, sink::Mode mode);

  const Target target_;
  const catalog::Entry& entry_;
  const delta::Plan& plan_;
  server::Activity& activity_;
  std::optional<sink::Sink> sink_;
  /// Rows have left the table with a partition, so a missing one proves nothing.
  bool isPurged_ = false;
};

// These two work in the open transaction.

/// Writes the skipped rows and the groups.
void writeNotes(pg::Connection& connection, catalog::StreamId id, Changes& changes);
/// Makes the table hold just the step's rows, which are a whole result. The step cannot be used again.
void replaceRows(pg::Connection& connection, catalog::StreamId id, const delta::Plan& plan, Step& step);

}  // namespace domino::step
