// The folder that holds a service's TLog, state and compiled code.
#pragma once

#include <filesystem>

#include "runtime/system/file.h"

namespace domino::service {

/// Keeps every other service out of the folder, for as long as it lives.
class DataDirectory {
 public:
  /// Creates the folder if it is missing. Throws std::runtime_error if it is in use, or a later release made
  /// it.
  explicit DataDirectory(const std::filesystem::path& path);

 private:
  File folder_;
};

}  // namespace domino::service
