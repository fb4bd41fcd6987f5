#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

namespace domino::decoder {

/// Waits that end early once a stop is requested.
class Waiter {
 public:
  explicit Waiter(const std::stop_token& stop);
  Waiter(const Waiter&) = delete;

  bool isStopped() const { return stop_.stop_requested(); }
  /// Also ends when `descriptor`, if there is one, is readable.
  void wait(std::chrono::nanoseconds timeout, int descriptor = -1) const;

 private:
  struct Event {
    Event();
    ~Event();
    int descriptor;
  };

  std::stop_token stop_;
  Event event_;
  std::stop_callback<std::function<void()>> callback_;
};

}  // namespace domino::decoder
