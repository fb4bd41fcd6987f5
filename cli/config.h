// The TOML file that stands for flags.
#pragma once

#include <string>
#include <vector>

namespace domino::cli {

struct Setting {
  std::string key;                  ///< With `-` for each `_`.
  std::vector<std::string> values;  ///< As a flag would have them; several for an array.
  std::string place;                ///< The file and line.
};

/// Throws UsageError, which quotes no value: one may hold a password.
std::vector<Setting> readConfig(const std::string& path);

}  // namespace domino::cli
