// One stream's rows in the catalog, with a copy of them that each change keeps in step.
#pragma once

#include <functional>
#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection_pool.h"

namespace domino::catalog {

/// What the catalog learns in the transaction that writes the stream's table.
struct Advance {
  int64_t generation;
  std::map<SourceId, Progress> progress;
  /// Ends a build or a pause.
  struct Outcome {
    State state;
    std::optional<Failure> failure;
    /// The rows were computed from nothing, so the skipped rows and mirrored groups that were noted are void.
    bool replacesAll = false;
    /// But for those skipped rows: they belong to the history of an insert-only stream.
    bool keepsErrors = false;
  };
  std::optional<Outcome> outcome;
  std::optional<int64_t> clock;
  /// The time of the last commit that the table then reflects, as a timestamptz; 0 if there is no new one.
  int64_t lastCommit = 0;
};

/// The SQLSTATE of an Advance of a stream that is no longer as it was read.
inline constexpr std::string_view kFenced = "DM001";

/// Any thread may use the const calls that do not read the record.
class Entry {
 public:
  Entry(pg::ConnectionPool& catalog, StreamId id) : catalog_(catalog), id_(id) {}

  StreamId id() const { return id_; }
  const StreamRecord& record() const { return record_; }

  /// Reads the record, and gives the plan's text; nothing if the stream is gone.
  std::optional<std::string> read();
  /// Whether the catalog still has what record() says.
  bool isCurrent();
  void followMissedDdl() const;
  /// Follows any DDL that was missed, and tells whether the stream has been dropped or revised since read().
  bool isOutdated() const;
  /// Whether the plan is out of date, once a revision that is being committed has become visible.
  bool awaitRevision() const;

  /// It also ends a build. A severed stream stays failed.
  void setState(State state, const std::optional<Failure>& failure = std::nullopt);
  void setBuilding(bool isBuilding);
  void sever(const std::string& reason);
  void setBehind(bool isBehind) const;
  /// Counts a drift, unless the plan is out of date, and gives whether it did. A stream without history is
  /// also revised, so that its rebuild is not forgotten.
  bool noteDrift();
  /// Gives whether the stream was revised, for it was computed with other rules for that zone.
  bool noteZone(const std::string& zone, const std::string& rulesDigest) const;
  /// Whether rows have left the table with a partition.
  bool wasPurged() const;
  /// Calls `install` in the transaction that notes the table's owner as the sink's.
  void renewSink(bool canWiden, const std::function<void(pg::Connection&)>& install);

  /// They fail with kFenced unless the stream is still as record() has it.
  std::vector<pg::Connection::Request> requestsFor(const Advance& advance) const;
  void noteCommitted(const Advance& advance);

 private:
  void noteState(State state, const std::optional<Failure>& failure);

  pg::ConnectionPool& catalog_;
  const StreamId id_;
  StreamRecord record_;
};

}  // namespace domino::catalog
