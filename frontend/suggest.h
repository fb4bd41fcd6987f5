// Guesses what a misspelt name was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace domino::frontend {

/// The first of the candidates that differ least from `name`, ignoring case. Empty if none is near.
std::string nearestName(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace domino::frontend
