// Work that ends early, and is tried again.
#pragma once

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace domino {

/// A statement wants the stream, or the service is stopping.
struct Interrupted : std::runtime_error {
  Interrupted() : runtime_error("interrupted") {}
};

/// Nothing is broken, but this attempt is void. what() is what it waits for.
struct TryAgain : std::runtime_error {
  using runtime_error::runtime_error;
};

/// How long to wait after this many failed attempts.
inline std::chrono::milliseconds delayAfter(int attempts) {
  constexpr int kDoublings = 7;
  return std::chrono::milliseconds(10 << std::min(attempts, kDoublings));
}

}  // namespace domino
