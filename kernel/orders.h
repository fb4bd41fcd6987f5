// The B-tree orders of types that have one spelling for each value, over their binary transfer formats.
// Each gives a negative number, zero or a positive one.
#pragma once

#include <string_view>

namespace domino::kernel {

/// Also of cidr.
int compareInets(std::string_view a, std::string_view b);
int compareLtrees(std::string_view a, std::string_view b);
int compareTsvectors(std::string_view a, std::string_view b);

}  // namespace domino::kernel
