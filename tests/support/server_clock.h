// A server's clock that a test sets. The service keeps the machine's.
#pragma once

#include <chrono>
#include <string>

#include "tests/support/cluster.h"
#include "tests/support/set_clock/set_clock.h"

namespace domino::testing {

class ServerClock {
 public:
  ServerClock();
  ServerClock(const ServerClock&) = delete;
  ~ServerClock();

  /// For the server that is to follow it.
  Cluster::Origin origin() const;
  /// It runs on from there. The time is `2024-03-31 00:59:30`, in UTC.
  void set(const std::string& time);
  void advance(std::chrono::seconds amount);

  /// A stream's rows, and those of a query in a transaction whose now() is the stream's clock. Its tables
  /// must be at rest. A table that has no clock is compared at the present.
  std::pair<pg::Result, pg::Result> read(pg::Connection& connection, const std::string& stream,
                                         const std::string& query);

 private:
  TemporaryFolder folder_;
  ClockRule* rule_;
};

/// One clock for all the tests of a program, and a server that follows it.
ServerClock& sharedClock();
Cluster& clusterOfSharedClock();

}  // namespace domino::testing
