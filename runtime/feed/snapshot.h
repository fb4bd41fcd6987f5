// The present rows of a stream's tables, at one snapshot that needs no slot of its own.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "runtime/catalog/sources.h"
#include "runtime/feed/layout.h"
#include "runtime/feed/row_gatherer.h"
#include "runtime/postgres/connection_pool.h"

namespace domino::feed {

/// Which transactions a snapshot sees. The order in which they become visible is not the order of their
/// commits, so no position can stand for it.
class Visibility {
 public:
  /// From the text of a pg_snapshot.
  explicit Visibility(std::string_view snapshot);
  bool sees(uint32_t xid) const;

 private:
  uint64_t end_ = 0;
  std::vector<uint64_t> running_;
};

/// The snapshots that are open. Each locks its tables against DDL, and so gives way when anyone waits for it.
class OpenSnapshots {
 public:
  bool empty();
  /// Ends those that hold up another connection.
  void giveWay(pg::Connection& connection);

 private:
  friend class Snapshot;
  struct Entry {
    pg::Connection& connection;
    std::atomic<bool> mustEnd = false;
  };
  std::mutex mutex_;
  std::list<Entry> entries_;
};

/// A read-only transaction. Any call may throw TryAgain.
class Snapshot {
 public:
  /// Of the plan's tables in one source, which must be published.
  Snapshot(pg::ConnectionPool& connections, OpenSnapshots& open, const delta::Plan& plan,
           catalog::SourceId source);
  Snapshot(const Snapshot&) = delete;
  ~Snapshot();

  const Visibility& visibility() const { return visibility_; }
  const Layouts& layouts() const { return layouts_; }
  /// How many rows the server thinks that a Source's table has.
  uint64_t estimate(delta::OperatorId source) const { return estimates_.at(source); }

  /// With a `cutoff`, it may leave out the rows in which the column of the Source's horizon is not at least
  /// that.
  void read(delta::OperatorId source, std::optional<int64_t> cutoff,
            const std::function<void(kernel::Oid leaf, const kernel::Batch&)>& consume);

 private:
  void readLayout(delta::OperatorId id, const delta::Source& source);
  std::string conditionOf(delta::OperatorId source, int64_t cutoff) const;
  void count(kernel::Oid leaf, size_t nulls, RowGatherer& rows);
  void copy(const std::string& sql, const std::vector<bool>& selected, RowGatherer& rows);

  const pg::ConnectionPool::Lease lease_;
  pg::Connection& connection_ = *lease_;
  OpenSnapshots& open_;
  const delta::Plan& plan_;
  std::string lockTables_;
  pg::Transaction transaction_;
  Visibility visibility_;
  Layouts layouts_;
  std::map<kernel::Oid, catalog::Leaf> leaves_;
  std::map<delta::OperatorId, uint64_t> estimates_;
  std::list<OpenSnapshots::Entry>::iterator entry_;
};

}  // namespace domino::feed
