// How much CPU time this machine has to spare.
#pragma once

#include <chrono>

namespace domino {

/// Since the machine started, for the average of the cores on which this process may run.
std::chrono::duration<double> idleTime();

}  // namespace domino
