// Moves the clocks of the streams that have rows due, while no commit does.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/catalog/record.h"
#include "runtime/dataflow/host.h"
#include "runtime/postgres/connection_pool.h"
#include "runtime/system/alarm.h"

namespace domino::stream {

/// A stream that has done its work leaves a test here. This calls the tests several times a second, which
/// costs less than working out when each will pass, and holds if the server's clock is set. The move reaches
/// the stream through the WAL. Any thread may use it.
class Timekeeper {
 public:
  /// `serverTime` gives a timestamptz that the server's clock has passed, without asking it.
  Timekeeper(pg::ConnectionPool& catalog, std::function<int64_t()> serverTime);

  /// Replaces the stream's test, or with an empty one removes it. A test is forgotten once it has passed.
  void watch(catalog::StreamId id, dataflow::DueTest test);

 private:
  void moveDueClocks();

  pg::ConnectionPool& catalog_;
  const std::function<int64_t()> serverTime_;
  std::mutex mutex_;
  std::map<catalog::StreamId, std::shared_ptr<const dataflow::DueTest>> tests_;
  Alarm alarm_;
  std::jthread thread_;
};

}  // namespace domino::stream
