// Takes up the stream statements that clients submit, several at a time.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <stop_token>
#include <thread>

#include "runtime/stream/statements/statement.h"

namespace domino::scheduler {

/// The statements of one client run in order. Only a CREATE may pass one that is down to its backfill, and a
/// DROP or a PAUSE one that takes long; within a transaction, none may.
class Dispatcher {
 public:
  Dispatcher(stream::Facilities& facilities, statements::Roster& roster);
  Dispatcher(const Dispatcher&) = delete;
  /// Waits for the running statements, which end soon once the facilities are stopping.
  ~Dispatcher();

  /// Returns when the facilities are stopping, and throws when the connection is lost.
  void run(pg::Connection& connection);

 private:
  struct Execution {
    std::chrono::steady_clock::time_point began;
    std::atomic<bool> ended = false;
    std::jthread thread;
  };

  bool dispatch(pg::Connection& connection);
  bool mustFollow(const catalog::Request& request, const catalog::Request& earlier) const;
  void execute(const catalog::Request& request);
  void wake() const;

  stream::Facilities& facilities_;
  statements::Roster& roster_;
  const int wakeDescriptor_;
  std::map<int64_t, Execution> executions_;
};

}  // namespace domino::scheduler
