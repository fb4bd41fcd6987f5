#pragma once

#include <cstdint>
#include <random>

namespace domino {

/// A positive number that no other history or generation has.
inline int64_t uniqueNumber() {
  std::random_device source;
  return std::uniform_int_distribution<int64_t>(1)(source);
}

}  // namespace domino
