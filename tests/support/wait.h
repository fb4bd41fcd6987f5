#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

namespace domino::testing {

#ifdef __SANITIZE_THREAD__
/// ThreadSanitizer makes the service about ten times slower.
inline constexpr std::chrono::seconds kPatience{600};
#else
inline constexpr std::chrono::seconds kPatience{60};
#endif

/// Polls until the condition holds. Gives false if the time runs out first.
[[nodiscard]] inline bool waitUntil(const std::function<bool()>& condition,
                                    std::chrono::milliseconds timeout = kPatience) {
  using namespace std::chrono_literals;
  auto deadline = std::chrono::steady_clock::now() + timeout;
  for (auto pause = 1ms; !condition(); pause = std::min(pause * 2, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace domino::testing
