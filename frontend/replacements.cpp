#include "frontend/replacements.h"

namespace domino::frontend {

std::string withReplacements(std::string_view sql, const Replacements& replacements) {
  std::string replaced;
  size_t copied = 0;
  for (const auto& [begin, replacement] : replacements) {
    if (begin < copied) continue;
    replaced.append(sql.substr(copied, begin - copied)).append(replacement.second);
    copied = replacement.first;
  }
  return replaced.append(sql.substr(copied));
}

}  // namespace domino::frontend
