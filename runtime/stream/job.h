// One stream as the catalog has it, with its compiled plan and all that its work draws on.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "runtime/catalog/streams.h"
#include "runtime/stream/facilities.h"
#include "runtime/stream/feed.h"
#include "runtime/stream/gauges.h"
#include "runtime/stream/slot_hold.h"
#include "runtime/stream/survival.h"

namespace domino::stream {

/// Only whoever has the stream's turn may use it.
struct Job {
  Job(Facilities& facilities, Feed& feed, catalog::StreamId id, std::function<void()> wake,
      std::function<void()> poll, std::function<bool()> isWanted);

  /// Reads the record again, and gives false if the stream is gone. No store of it may be open.
  bool load();
  /// Compiles the plan, unless that is done.
  const codegen::Program& program();

  std::string storeId(int64_t generation) const;
  /// Drops the state of every generation that was opened, but this one. They must be closed.
  void dropStoresBut(int64_t generation);

  /// Runs a query that may call users' code, and that can be ended if it hangs. `run` sets the query's
  /// backend. Throws Overdue if it must wait its turn or was ended.
  void watch(const std::string& what, bool mayYield, const std::function<void(SlowQueries::Query&)>& run);
  /// As watch(), for a query with no effect, which it repeats rather than lose the work before it.
  void ask(const std::string& what, const std::function<void(pg::Connection&)>& run);
  /// Throws TryAgain if the server's rules for a time zone that the plan uses are not those that it had.
  void checkZones();

  /// Limits the rebuilds that no statement asked for. Throws TryAgain.
  void takeRepairPermit();
  void returnRepairPermit();

  /// Shows and logs what holds the stream up; with nothing, that it goes on.
  void waitFor(const std::string& what);
  /// Sleeps before the next attempt, for longer after each. Throws Interrupted.
  void backOff(int attempt) const;

  Facilities& facilities;
  Feed& feed;
  const catalog::StreamId id;
  /// Throws Interrupted if the work should end.
  const std::function<void()> poll;
  Feed::Subscription subscription;
  SlotHold slotHold;
  Gauges gauges;
  Committer::Standing standing;

  catalog::StreamRecord record{};
  std::shared_ptr<const delta::Plan> plan;
  uint64_t planDigest = 0;
  Survival survival{};
  std::set<int64_t> generations;
  /// The statement that gets the notices; 0 for none.
  int64_t request = 0;
  /// Set during the RESUME of a stream that has failed over one.
  bool acceptsLatePartitions = false;
  /// The statements that are at work on it, or wait to try again. What they wait for stays on show.
  std::atomic<int> commands = 0;
  /// Set while a slow query is not worth waiting for.
  std::atomic<bool> isImpatient = false;

 private:
  /// The digests of the zones' rules that the plan has asked for, until checkZones() takes them.
  std::map<std::string, std::string> zones_;
  std::atomic<bool> hasRepairPermit_ = false;
  SlowQueries::Account account_;
  std::shared_ptr<const codegen::Program> program_;
};

/// How long to wait after this many failed attempts.
std::chrono::milliseconds delayAfter(int attempts);

std::string storeId(const std::string& prefix, catalog::StreamId stream, int64_t generation);

}  // namespace domino::stream
