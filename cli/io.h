// Standard input and output.
#pragma once

#include <string>
#include <string_view>

namespace domino::cli {

/// The whole of a file, or of standard input for `-`. Throws std::system_error.
std::string readScript(const std::string& path);

/// Writes to standard output at once, so that it keeps its order with standard error. Throws if it cannot.
void output(std::string_view text);

}  // namespace domino::cli
