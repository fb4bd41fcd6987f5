// Three queries written by hand, as the peers of generated code. They take the same batches, honour NULLs,
// retractions and overflow, and give each change of their result to a buffer.
#pragma once

#include <cstdint>
#include <span>

#include "kernel/batch.h"

namespace domino::bench {

/// Batches of (k int, v bigint). Each function gives the sum of its changes' weights.
using Batches = std::span<const kernel::Batch>;

/// SELECT k, v * 2 FROM a WHERE v < 100
int64_t filterByHand(Batches a);
/// SELECT k, count(*), sum(v) FROM a GROUP BY k
int64_t rollUpByHand(Batches a);
/// SELECT a.v, b.v FROM a JOIN b USING (k), where b's rows come first
int64_t joinByHand(Batches a, Batches b);

}  // namespace domino::bench
