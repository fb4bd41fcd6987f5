// Reading a case (see tests/cases/README.md). It shares no code with the front end, whose work it judges.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace domino::testing {

struct Step {
  int line;
  std::string directive;  ///< Empty for a statement.
  std::string text;       ///< The directive's argument, or the statement without comments and semicolon.
};

/// Throws std::runtime_error if the last statement has no semicolon.
std::vector<Step> readSteps(std::string_view script);

/// What a stream statement does to the set of streams.
struct StreamChange {
  enum class Kind { Create, Drop, Rename, None };
  Kind kind = Kind::None;
  std::string name;     ///< As written.
  std::string query;    ///< For Create: what gives its rows and column names.
  std::string newName;  ///< For Rename, with the old name's schema.
  bool replaces = false;
};

/// Nothing unless it is a stream statement.
std::optional<StreamChange> readStreamStatement(std::string_view statement);

}  // namespace domino::testing
