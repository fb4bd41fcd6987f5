#include "runtime/step/pace.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace domino::step {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr Seconds kPeriod = 100ms;
constexpr Seconds kFirstRest = 1ms;
/// Shares of the time in which the cores are idle. Between the two, the rest stays as it is.
constexpr double kScarce = 0.08;
constexpr double kAmple = 0.16;

}  // namespace

Pace::Clock::duration Pace::restAfter(Clock::duration serverTime, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (now - reviewed_ >= kPeriod) review(now);
  return std::min(std::max(serverTime, std::chrono::duration_cast<Clock::duration>(rest_)), kLongestRest);
}

void Pace::review(Clock::time_point now) {
  const Seconds elapsed = now - std::exchange(reviewed_, now);
  const Seconds before = std::exchange(idle_, idleTime_());
  const double idleShare = (idle_ - before) / elapsed;
  if (idleShare < kScarce) rest_ = std::clamp<Seconds>(2 * rest_, kFirstRest, kLongestRest);
  if (idleShare > kAmple) rest_ *= std::pow(0.25, elapsed / kPeriod);
}

}  // namespace domino::step
