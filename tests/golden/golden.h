#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "tests/support/random.h"
#include "tests/support/temporary_folder.h"

namespace domino::testing {

inline void expectGolden(const std::filesystem::path& path, const std::string& actual) {
  if (numberFromEnvironment("DOMINO_UPDATE_GOLDENS", 0) != 0) std::ofstream(path, std::ios::binary) << actual;
  EXPECT_EQ(readFile(path), actual) << path
                                    << " differs. If the change is meant, run scripts/update-goldens.";
}

}  // namespace domino::testing
