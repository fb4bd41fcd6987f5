// Lets a visitor name the kinds of node that it treats alike. A visitor has no case for "all others", so that
// a new kind does not compile until each visitor has dealt with it.
#pragma once

#include <concepts>

namespace domino::ir {

template <typename Node, typename... Kinds>
concept OneOf = (std::same_as<std::remove_const_t<Node>, Kinds> || ...);

}  // namespace domino::ir
