#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "cli/commands.h"
#include "cli/table.h"
#include "runtime/tlog/log.h"

namespace domino::cli {

int printTlog(const std::string& path) {
  const auto print = [](std::string_view line) { fmt::print("{}\n", printable(line)); };
  if (!std::filesystem::is_directory(path)) {
    tlog::printSegment(path, print);
    return kSuccess;
  }
  std::set<std::string> segments;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".tlog") segments.insert(entry.path());
  }
  if (segments.empty()) throw std::runtime_error("there is no TLog segment in " + path);
  for (const std::string& segment : segments) {
    print(segment);
    tlog::printSegment(segment, print);
  }
  return kSuccess;
}

}  // namespace domino::cli
