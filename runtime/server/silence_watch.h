// Notices when one connection to a server has gone silent, while others still get through.
#pragma once

#include <chrono>
#include <map>

#include "runtime/postgres/endpoint.h"

namespace domino::server {

class SilenceWatch {
 public:
  explicit SilenceWatch(std::shared_ptr<pg::Sockets> sockets) : sockets_(std::move(sockets)) {}

  /// Cuts those that have. Call it every second or so, with a connection to the same server.
  void look(pg::Connection& connection);

 private:
  using Clock = std::chrono::steady_clock;
  /// A connection that has been in one wait since a time.
  struct Wait {
    uint64_t turn;
    Clock::time_point since;
    /// It is a walsender that was seen with nothing to do, so it had the time to answer.
    bool hasIdled = false;
  };

  const std::shared_ptr<pg::Sockets> sockets_;
  /// By backend.
  std::map<int, Wait> waits_;
};

}  // namespace domino::server
