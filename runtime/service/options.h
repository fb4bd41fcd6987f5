#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace domino::service {

struct ServiceOptions {
  std::vector<std::string> databases;  ///< Connection strings; an empty one takes libpq's environment.
  std::filesystem::path dataDirectory;
  unsigned workers = 0;  ///< 0 for one on each core.
  uint64_t memory = uint64_t{1} << 30;
  uint64_t tickSize = uint64_t{4} << 20;
  std::chrono::microseconds tickInterval = std::chrono::milliseconds(20);
  uint64_t tlogKeepSize = uint64_t{16} << 30;
};

}  // namespace domino::service
