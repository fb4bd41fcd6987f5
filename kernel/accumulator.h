// Aggregates whose running state has no fixed size.
#pragma once

#include <cstdint>
#include <span>

#include "kernel/site.h"

namespace domino::kernel {

/// The bytes that one aggregate keeps for one group. They are stored as they are: little-endian, without
/// pointers, and not aligned. A state that holds nothing has no bytes, so a group can be seen to be empty.
struct AccumulatorState {
  char* data;
  size_t size;
  /// Sets `data` and `size`, keeps the common prefix, and zeroes what is new.
  void (*reallocate)(AccumulatorState& state, size_t size);
  void* owner;
  uint32_t index;

  void resize(size_t newSize) { reallocate(*this, newSize); }
};

/// Weights may be negative, and a value may be taken out before it is put in: the result depends only on the
/// net weight of each value, and `finish` is defined, if meaningless, while some are negative.
/// An ordered aggregate is instead given its group's rows in order, with positive weights, on an empty state.
struct Accumulator {
  void (*add)(Context& context, const Site& site, AccumulatorState& state, const Datum* arguments,
              const bool* nulls, int64_t weight);
  Status (*finish)(Context& context, const Site& site, std::span<const char> state, Datum& result);
  /// `add` does no more than put a short value's coefficient in the bin of its scale, as in aggregate/bins.h.
  /// Generated code may do that in its place.
  bool sumsByScale = false;
  /// Adds all that another state holds, or with a `sign` of -1 takes it out. An ordered aggregate has none.
  void (*merge)(AccumulatorState& state, std::span<const char> other, int64_t sign) = nullptr;
};

}  // namespace domino::kernel
