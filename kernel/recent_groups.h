// A direct-mapped cache of an aggregate's groups, through which a generated loop adds a row to its group
// without leaving the loop. It serves keys of a few integers, none of them NULL.
//
// An entry is 64-bit words: the address of the group's state, or zero; the address at which that address is
// kept; then each part of the key. Whoever moves a state corrects its entry. An entry's place is the top bits
// of a hash that starts at zero, and for each part becomes (hash ^ part) * kMultiplier.
#pragma once

#include <cstdint>

namespace domino::kernel {

struct RecentGroups {
  static constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  static constexpr uint32_t kLeadingWords = 2;
  static constexpr uint32_t kMostParts = 4;

  const int64_t* entries;
  uint64_t shift;  ///< Takes a hash to a place.
};

}  // namespace domino::kernel
