// What a disk can do to a service.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "tests/support/service.h"

namespace domino::testing {

/// The files in a folder of the service's data directory, at any depth, that are not empty.
inline std::vector<std::filesystem::path> filesOf(const Service& service, const char* folder) {
  std::vector<std::filesystem::path> files;
  std::error_code missing;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(service.dataDirectory() / folder, missing)) {
    if (entry.is_regular_file() && entry.file_size() > 0) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// Flips the byte that lies so far through the file.
inline void corrupt(const std::filesystem::path& path, int percent) {
  const auto offset = static_cast<std::streamoff>((file_size(path) - 1) * percent / 100);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(offset).get();
  file.seekp(offset).put(static_cast<char>(~byte));
}

/// Makes the service's writes fail past this size of any file, as on a full disk. RLIM_INFINITY makes room
/// again.
inline void limitFileSize(Service& service, rlim_t bytes) {
  const rlimit limit{bytes, RLIM_INFINITY};
  if (prlimit(service.process().pid(), RLIMIT_FSIZE, &limit, nullptr) != 0) {
    throw std::system_error(errno, std::generic_category(), "prlimit");
  }
}

}  // namespace domino::testing
