// Which rows of a batch a stage reads.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernel/batch.h"

namespace domino::dataflow {

/// By kernel::Change.
using Weights = std::array<int64_t, 4>;

/// A bit for each row of a batch, from the first one on.
using Marks = std::vector<uint64_t>;

inline size_t wordsOfMarks(uint32_t rows) {
  return (rows + 63) / 64;
}

/// The rows from `begin` to `end`; with `marks`, only those that are marked.
struct Slice {
  const kernel::Batch& batch;
  uint32_t begin;
  uint32_t end;
  const Marks* marks = nullptr;

  /// Replaces the list with the rows' numbers.
  void list(std::vector<uint32_t>& rows) const;
  /// Its rows whose weight is not zero.
  uint64_t count(const Weights& weights) const;
  /// True only if each row is an insertion that weighs one, with no NULL in that many first columns.
  bool isPlain(const Weights& weights, size_t columns) const;
};

}  // namespace domino::dataflow
