// Edits of the text of a statement.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace domino::frontend {

/// By the offset at which a part of the text begins: where it ends, and what stands for it.
using Replacements = std::map<size_t, std::pair<size_t, std::string>>;

/// A replacement that begins inside another is left out.
std::string withReplacements(std::string_view sql, const Replacements& replacements);

}  // namespace domino::frontend
