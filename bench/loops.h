// Three queries written by hand, as the peers of generated code. They take the same batches, honour NULLs,
// retractions and overflow, and give each change of their result to a buffer.
#pragma once

#include <absl/hash/hash.h>
#include <absl/types/span.h>

#include <cstdint>
#include <optional>
#include <span>

#include "kernel/batch.h"

namespace domino::bench {

using Value = std::optional<int64_t>;

/// What a query's changes add up to. A timed run looks only at their weights.
struct Digest {
  bool readsValues = false;
  int64_t rows = 0;
  uint64_t checksum = 0;

  void add(std::span<const Value> row, int64_t weight) {
    rows += weight;
    if (readsValues) checksum += weight * absl::HashOf(absl::Span<const Value>(row));
  }
  bool operator==(const Digest&) const = default;
};

/// Batches of (k int, v bigint).
using Batches = std::span<const kernel::Batch>;

/// SELECT k, v * 2 FROM a WHERE v < 100
void filterByHand(Batches a, Digest& digest);
/// SELECT k, count(*), sum(v) FROM a GROUP BY k
void rollUpByHand(Batches a, Digest& digest);
/// SELECT k, a.v, b.v FROM a JOIN b USING (k), where b's rows come first
void joinByHand(Batches a, Batches b, Digest& digest);

}  // namespace domino::bench
