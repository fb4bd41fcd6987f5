#include "frontend/suggest.h"

#include <algorithm>

#include "kernel/text/utf8.h"

namespace domino::frontend {
namespace {

bool sameLetter(char a, char b) {
  return kernel::text::asciiLower(a) == kernel::text::asciiLower(b);
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
size_t edits(std::string_view a, std::string_view b) {
  const size_t width = b.size() + 1;
  std::vector<size_t> cost((a.size() + 1) * width);
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      const size_t here = i * width + j;
      if (i == 0 || j == 0) {
        cost[here] = i + j;
        continue;
      }
      const size_t replaced = cost[here - width - 1] + (sameLetter(a[i - 1], b[j - 1]) ? 0 : 1);
      cost[here] = std::min({replaced, cost[here - width] + 1, cost[here - 1] + 1});
      if (i > 1 && j > 1 && sameLetter(a[i - 1], b[j - 2]) && sameLetter(a[i - 2], b[j - 1])) {
        cost[here] = std::min(cost[here], cost[here - 2 * width - 2] + 1);
      }
    }
  }
  return cost.back();
}

}  // namespace

std::string nearestName(std::string_view name, const std::vector<std::string>& candidates) {
  std::string nearest;
  size_t tooFar = std::min<size_t>(name.size() / 2, 3) + 1;
  for (const std::string& candidate : candidates) {
    const size_t distance = edits(name, candidate);
    if (distance >= tooFar) continue;
    tooFar = distance;
    nearest = candidate;
  }
  return nearest;
}

}  // namespace domino::frontend
