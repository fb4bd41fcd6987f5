#pragma once

#include <ctime>
#include <stdexcept>

#include "cli/local/process.h"

namespace domino::testing {

using local::giveToUnprivileged;
using local::Outcome;
using local::Process;
using local::ProcessOptions;
using local::run;

inline double cpuSeconds(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0)
    throw std::runtime_error("a process has ended");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace domino::testing
