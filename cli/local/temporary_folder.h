#pragma once

#include <filesystem>
#include <string>

namespace domino::local {

/// A new, empty folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Empty if there is no such file.
std::string readFile(const std::filesystem::path& path);

}  // namespace domino::local
