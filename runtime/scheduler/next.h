// What a task says at the end of each step.
#pragma once

#include <chrono>

namespace domino::scheduler {

/// When it wants its next step.
struct Next {
  bool again = false;                          ///< Without being woken.
  std::chrono::steady_clock::duration rest{};  ///< Before that step, unless it is urgent.
};

}  // namespace domino::scheduler
