// How long a busy stream rests between steps, so that it commits more at once and leaves the server to
// others.
#pragma once

#include <algorithm>
#include <chrono>

namespace domino::stream {

/// Steps get slow when the server or the machine is short of time. So the rest grows with the cube of
/// their length: quick ones follow each other closely, and slow ones take a small share.
class Pace {
 public:
  using Duration = std::chrono::steady_clock::duration;
  static constexpr Duration kLongestRest = std::chrono::milliseconds(40);

  Duration restAfter(Duration step) {
    usual_ += (std::min(step, kSlowStep) - usual_) / 8;
    const double slowness = std::chrono::duration<double>(usual_) / kQuickStep;
    return std::min(std::chrono::duration_cast<Duration>(usual_ * slowness * slowness), kLongestRest);
  }

 private:
  /// One of this length earns a rest as long.
  static constexpr Duration kQuickStep = std::chrono::microseconds(250);
  static constexpr Duration kSlowStep = std::chrono::milliseconds(4);

  Duration usual_{};
};

}  // namespace domino::stream
