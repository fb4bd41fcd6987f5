// Ends a comparison that keeps someone else waiting for a lock.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::cli {

class Courtesy {
 public:
  /// Watches those backends, on a connection of its own.
  Courtesy(const std::string& conninfo, const std::vector<int>& backends);

  /// Whether it has ended them, which is then the cause of their errors.
  bool gaveWay() const { return gaveWay_; }

 private:
  void watch(const std::stop_token& stop, const std::string& backends);

  pg::Connection connection_;
  std::atomic<bool> gaveWay_ = false;
  std::jthread thread_;
};

}  // namespace domino::cli
