// How long a busy stream rests between steps, so that it commits more at once and leaves the server to
// others.
#pragma once

#include <algorithm>
#include <chrono>

namespace domino::stream {

/// Steps get slow when the server or the machine is short of time. So the rest grows with the square of
/// their length: quick ones follow each other closely, and slow ones take a small share.
class Pace {
 public:
  using Duration = std::chrono::steady_clock::duration;
  static constexpr Duration kLongestRest = std::chrono::milliseconds(40);

  Duration restAfter(Duration step) {
    usual_ += (std::min(step, kSlowStep) - usual_) / 8;
    return std::min(usual_ * usual_.count() / kQuickStep.count(), kLongestRest);
  }

 private:
  /// One of this length earns a rest as long.
  static constexpr Duration kQuickStep = std::chrono::microseconds(300);
  static constexpr Duration kSlowStep = std::chrono::milliseconds(4);

  Duration usual_{};
};

}  // namespace domino::stream
