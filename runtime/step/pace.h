// How long a stream rests between two steps. Longer rests make fewer, larger steps, which cost less in all.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "runtime/system/idle_time.h"

namespace domino::step {

/// All streams share one, and any thread may use it.
class Pace {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration kLongestRest = std::chrono::milliseconds(100);

  explicit Pace(std::function<std::chrono::duration<double>()> idleTime = domino::idleTime)
      : idleTime_(std::move(idleTime)) {}

  /// A step earns a rest as long as the server worked on it, and so takes half of a backend at most. While
  /// this machine has no CPU to spare, all rests grow until it has.
  Clock::duration restAfter(Clock::duration serverTime, Clock::time_point now);

 private:
  void review(Clock::time_point now);

  const std::function<std::chrono::duration<double>()> idleTime_;
  std::mutex mutex_;
  Clock::time_point reviewed_;
  std::chrono::duration<double> idle_{};
  std::chrono::duration<double> rest_{};
};

}  // namespace domino::step
