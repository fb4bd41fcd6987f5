#pragma once

#include <string>
#include <string_view>

namespace domino::testing {

/// Runs a case on a new database of the shared server. Gives what went wrong, with the service's log; or
/// nothing. `flags` are those of `domino serve`, with spaces between.
std::string runCase(std::string_view script, const std::string& flags);

}  // namespace domino::testing
