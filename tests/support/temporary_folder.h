#pragma once

#include <fstream>
#include <string_view>

#include "cli/local/temporary_folder.h"

namespace domino::testing {

using local::readFile;
using local::TemporaryFolder;

inline void writeFile(const std::filesystem::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace domino::testing
