// The options of CREATE STREAM ... WITH and ALTER STREAM ... SET.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/statement.h"

namespace domino::statements {

/// The options that are Domino's own, and the others as SQL.
struct Options {
  explicit Options(const std::vector<frontend::Option>& all);

  std::optional<std::string> dialect;
  std::optional<std::string> onError;
  std::optional<std::string> onPurge;
  std::optional<bool> paused;
  std::optional<std::string> clock;
  std::optional<std::string> group;            ///< Empty for none.
  std::map<std::string, std::string> storage;  ///< By name, each as `name = value`.

  std::string storageSql() const;
};

}  // namespace domino::statements
