// Reads the SET and RESET statements of a script.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace domino::frontend {

/// The value, if the statement is a SET or a RESET of that setting; empty for its default.
std::optional<std::string> settingOf(std::string_view statement, std::string_view name);
/// The schemas, if the statement is a SET or a RESET of search_path; none for its default.
std::optional<std::vector<std::string>> searchPathOf(std::string_view statement);

}  // namespace domino::frontend
