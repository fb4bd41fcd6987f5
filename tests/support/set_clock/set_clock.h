// What a test and the library that it preloads into a server share, in a file that both map.
#pragma once

#include <atomic>
#include <cstdint>

namespace domino::testing {

/// In microseconds.
struct ClockRule {
  static constexpr const char* kFileVariable = "DOMINO_CLOCK_FILE";

  std::atomic<int64_t> offset;      ///< From the machine's clock.
  std::atomic<int64_t> standstill;  ///< Since 1970. Unless it is zero, the clock stands there.
};

}  // namespace domino::testing
