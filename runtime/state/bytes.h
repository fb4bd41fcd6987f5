#pragma once

#include <cstring>
#include <string_view>

#include "kernel/endian.h"

namespace domino::state {

inline constexpr size_t kCacheLineBytes = 64;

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

/// As bytes.copy(), without a call for a short row.
inline void copyBytes(char* to, std::string_view bytes) {
  const auto copyEnds = [&](size_t size) {
    std::memcpy(to, bytes.data(), size);
    std::memcpy(to + bytes.size() - size, bytes.end() - size, size);
  };
  if (bytes.size() > 32 || bytes.size() < 4) {
    bytes.copy(to, bytes.size());
  } else if (bytes.size() >= 16) {
    copyEnds(16);
  } else if (bytes.size() >= 8) {
    copyEnds(8);
  } else {
    copyEnds(4);
  }
}

/// Orders strings as their first eight bytes do, padded with zeros.
inline uint64_t leadingBytes(std::string_view bytes) {
  if (bytes.size() >= sizeof(uint64_t)) return kernel::loadBigEndian<uint64_t>(bytes.data());
  uint64_t word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return kernel::swapBytes(word);
}

}  // namespace domino::state
