// Ranges in the binary transfer format: a byte of flags, and then each finite bound after its size.
#pragma once

#include <optional>
#include <string_view>

#include "kernel/wire_reader.h"

namespace domino::kernel {

struct RangeParts {
  struct Bound {
    std::optional<std::string_view> value;  ///< In the transfer format; absent if it is infinite.
    bool isInclusive = false;
  };

  explicit RangeParts(std::string_view wire) : flags(wire.front()) {
    constexpr char kLowerInclusive = 2, kUpperInclusive = 4, kLowerInfinite = 8, kUpperInfinite = 16;
    if (isEmpty()) return;
    WireReader reader(wire.substr(1));
    if ((flags & kLowerInfinite) == 0) lower = {reader.value(), (flags & kLowerInclusive) != 0};
    if ((flags & kUpperInfinite) == 0) upper = {reader.value(), (flags & kUpperInclusive) != 0};
  }

  bool isEmpty() const { return (flags & 1) != 0; }

  char flags;
  Bound lower;
  Bound upper;
};

}  // namespace domino::kernel
