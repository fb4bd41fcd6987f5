// LIKE under a deterministic collation. The escape character of a pattern is the backslash.
#pragma once

#include <string_view>

#include "kernel/context.h"

namespace domino::kernel::text {

/// Only such a pattern can make `like` fail, and only if the match gets as far as that escape.
bool endsInEscape(std::string_view pattern);

/// Takes at worst the product of the two lengths.
Status like(Context& context, std::string_view text, std::string_view pattern, bool& result);

/// Rewrites a pattern that has another escape character, or none.
Status likeEscape(Context& context, std::string_view pattern, std::string_view escape,
                  std::string_view& result);

}  // namespace domino::kernel::text
