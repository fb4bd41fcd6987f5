#pragma once

#include <string_view>

#include "kernel/endian.h"

namespace domino::state {

/// As a.compare(b). Most rows differ in their first word, and most keys are short, which saves a call.
inline int compareBytes(std::string_view a, std::string_view b) {
  using kernel::loadBigEndian;
  const auto compare = [](uint64_t left, uint64_t right) { return (left > right) - (left < right); };
  if (a.size() >= 8 && b.size() >= 8) {
    if (const int order = compare(loadBigEndian<uint64_t>(a.data()), loadBigEndian<uint64_t>(b.data())))
      return order;
  } else if (a.size() == b.size() && a.size() >= 4) {
    const auto ends = [](std::string_view bytes) {
      return uint64_t{loadBigEndian<uint32_t>(bytes.data())} << 32 |
             loadBigEndian<uint32_t>(bytes.data() + bytes.size() - 4);
    };
    return compare(ends(a), ends(b));
  }
  return a.compare(b);
}

}  // namespace domino::state
