// A wait that another thread can cut short.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace domino {

class Alarm {
 public:
  /// Ends the present wait, or else the next.
  void ring() {
    const std::lock_guard lock(mutex_);
    rung_ = true;
    bell_.notify_all();
  }

  /// Gives false once a stop is requested.
  bool wait(const std::stop_token& stop, std::chrono::steady_clock::duration limit) {
    std::unique_lock lock(mutex_);
    bell_.wait_for(lock, stop, limit, [this] { return rung_; });
    rung_ = false;
    return !stop.stop_requested();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any bell_;
  bool rung_ = false;
};

}  // namespace domino
