// Takes up the stream statements that clients submit, several at a time.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <stop_token>
#include <thread>

#include "runtime/statements/statement.h"

namespace domino::service {

/// The statements of one client run in order. Only a CREATE may pass one that is down to its backfill, and a
/// DROP or a PAUSE one that takes long; within a transaction, none may.
class Dispatcher {
 public:
  Dispatcher(stream::Resources& resources, statements::Registry& registry);
  Dispatcher(const Dispatcher&) = delete;
  /// Waits for the running statements, which end soon once the resources are stopping.
  ~Dispatcher();

  /// Returns when the resources are stopping or the database is disconnected, and throws when the connection
  /// is lost.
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

  stream::Resources& resources_;
  statements::Registry& registry_;
  const int wakeDescriptor_;
  std::map<int64_t, Execution> executions_;
};

}  // namespace domino::service
