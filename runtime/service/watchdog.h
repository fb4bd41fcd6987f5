// Notices when the server, or one connection to it, has gone silent, and lets the server notice when the
// service has.
#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <optional>

#include "runtime/postgres/endpoint.h"
#include "runtime/postgres/lsn.h"
#include "runtime/server/silence_watch.h"
#include "runtime/system/periodic.h"

namespace domino::service {

/// It asks the server a question four times a second, on the connection that holds the service's lock. With
/// no answer, it cuts all of the endpoint's connections. With no question, the server ends that session and
/// so frees the lock. Any thread may use it.
class Watchdog {
 public:
  explicit Watchdog(const pg::Endpoint& endpoint);

  bool tryLock();
  /// The process that holds the lock.
  int servicePid() const { return servicePid_; }
  /// From now on it shows in the catalog that the service is alive.
  void beginHeartbeat() { beats_ = true; }

  /// When the server's WAL was first seen to go past a position, in seconds since 1970; nothing unless that
  /// is more than a second ago.
  std::optional<double> passedSince(pg::Lsn position);
  /// A timestamptz that the server's clock has passed, as of its last answer; the least before the first.
  int64_t serverTime() const { return serverTime_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Sample {
    pg::Lsn end;
    double serverTime;
    Clock::time_point taken;
  };

  void probe();
  void sampleWal();

  const std::shared_ptr<pg::Sockets> sockets_;
  std::mutex connectionMutex_;
  pg::Connection connection_;
  const int servicePid_;
  std::atomic<bool> beats_ = false;
  std::atomic<int64_t> serverTime_ = INT64_MIN;
  std::mutex samplesMutex_;
  std::deque<Sample> samples_;
  server::SilenceWatch silence_{sockets_};
  Periodic prober_;
};

}  // namespace domino::service
