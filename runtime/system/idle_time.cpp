#include "runtime/system/idle_time.h"

#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string>

namespace domino {

std::chrono::duration<double> idleTime() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::ifstream file("/proc/stat");
  double ticks = 0;
  int cores = 0;
  // The first line has the sums. Each of the next is a core's: cpuN user nice system idle iowait ...
  std::string line;
  for (std::getline(file, line); std::getline(file, line) && line.starts_with("cpu");) {
    size_t core = 0;
    double busy = 0, idle = 0, waiting = 0;
    std::istringstream(line.substr(3)) >> core >> busy >> busy >> busy >> idle >> waiting;
    if (!CPU_ISSET(core, &allowed)) continue;
    ticks += idle + waiting;
    ++cores;
  }
  // A machine that does not tell counts as idle.
  if (cores == 0 || ticks == 0) return std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(ticks / cores / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

}  // namespace domino
