// The present rows of a stream's tables, at one snapshot that needs no slot of its own.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "runtime/feed/table_reader.h"
#include "runtime/postgres/connection_pool.h"
#include "runtime/shards/snapshots.h"

namespace domino::shards {
class Cluster;
}

namespace domino::feed {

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

/// A read-only transaction, with one on each node that has rows of its tables. Any call may throw TryAgain.
class Snapshot {
 public:
  struct Setting {
    pg::ConnectionPool& connections;
    OpenSnapshots& open;
    shards::Cluster& cluster;
    std::function<void()> poll;
  };
  /// Of the plan's tables in one source, which must be published.
  Snapshot(const Setting& setting, const delta::Plan& plan, catalog::SourceId source);
  Snapshot(const Snapshot&) = delete;
  ~Snapshot();

  /// It sees the cuts that have the rows of the nodes.
  const pg::Visibility& visibility() const { return *visibility_; }
  const Layouts& layouts() const { return layouts_; }
  /// How many rows the servers think that a Source's table has.
  uint64_t estimate(delta::OperatorId source) const { return estimates_.at(source); }

  /// With a `cutoff`, it may leave out the rows in which the column of the Source's horizon is not at least
  /// that. It reads all nodes at once.
  void read(delta::OperatorId source, std::optional<int64_t> cutoff, const BatchTaker& take);

 private:
  void begin(const Setting& setting, const std::map<delta::OperatorId, const delta::Source*>& sources);
  Columns columnsOf(const delta::Source& source);
  void readLayout(delta::OperatorId id, const delta::Source& source);

  const pg::ConnectionPool::Lease lease_;
  pg::Connection& connection_ = *lease_;
  OpenSnapshots& open_;
  const delta::Plan& plan_;
  std::optional<pg::Transaction> transaction_;
  std::optional<pg::Visibility> visibility_;
  shards::Snapshots remote_;
  Layouts layouts_;
  /// The leaves whose rows are in this database.
  std::map<kernel::Oid, shards::Portion> local_;
  std::map<delta::OperatorId, uint64_t> estimates_;
  std::list<OpenSnapshots::Entry>::iterator entry_;
};

}  // namespace domino::feed
