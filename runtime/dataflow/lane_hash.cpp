#include "runtime/dataflow/lane_hash.h"

#include <xxhash.h>

#include <cstring>

namespace domino::dataflow {

namespace {

using kernel::Rep;

constexpr uint32_t kRows = 8;

template <typename Word>
using Vector [[gnu::vector_size(kRows * sizeof(Word))]] = Word;
using Hashes = Vector<uint32_t>;

template <typename Word>
[[gnu::always_inline]] inline void mixIntegers(Hashes& hashes, const kernel::Column& column, uint32_t first,
                                               uint32_t count) {
  Vector<Word> values{};
  std::memcpy(&values, static_cast<const Word*>(column.values) + first, count * sizeof(Word));
  if constexpr (sizeof(Word) == sizeof(uint64_t)) values ^= values >> 32;
  hashes ^= __builtin_convertvector(values, Hashes);
}

[[gnu::always_inline]] inline void mixBytes(Hashes& hashes, const kernel::Column& column, uint32_t first,
                                            uint32_t count) {
  const uint32_t* offsets = static_cast<const uint32_t*>(column.values) + first;
  Hashes values{};
  for (uint32_t i = 0; i < count; ++i)
    values[i] = static_cast<uint32_t>(XXH3_64bits(column.heap + offsets[i], offsets[i + 1] - offsets[i]));
  hashes ^= values;
}

/// A bit for each of `count` rows. A NULL counts as zero, or as no bytes.
[[gnu::always_inline]] inline uint8_t marksOf(const kernel::Batch& batch, uint32_t first, uint32_t count,
                                              std::span<const KeyColumn> key, uint32_t lane, uint32_t lanes) {
  Hashes hashes{};
  for (const auto& [position, rep] : key) {
    const kernel::Column& column = batch.columns[position];
    if (rep == Rep::Int32) {
      mixIntegers<uint32_t>(hashes, column, first, count);
    } else if (rep == Rep::Int64) {
      mixIntegers<uint64_t>(hashes, column, first, count);
    } else if (rep == Rep::Int16) {
      mixIntegers<uint16_t>(hashes, column, first, count);
    } else if (rep == Rep::Bool) {
      mixIntegers<uint8_t>(hashes, column, first, count);
    } else {
      mixBytes(hashes, column, first, count);
    }
    hashes = (hashes ^ hashes >> 15) * 0x2c1b3c6dU;
  }
  const Hashes bits = Hashes((hashes >> 16) * lanes >> 16 == lane) & Hashes{1, 2, 4, 8, 16, 32, 64, 128};
  const auto half =
      __builtin_shufflevector(bits, bits, 0, 1, 2, 3) | __builtin_shufflevector(bits, bits, 4, 5, 6, 7);
  const auto quarter = half | __builtin_shufflevector(half, half, 2, 3, 0, 1);
  return quarter[0] | quarter[1];
}

/// Calls `work`, which must be inlined, in a copy that is compiled for the host's vector instructions.
template <typename Work>
void withWidestVectors(const Work& work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return [&]() __attribute__((target("avx2"))) { work(); }();
#endif
  work();
}

}  // namespace

void markLane(const kernel::Batch& batch, uint32_t end, std::span<const KeyColumn> key, uint32_t lane,
              uint32_t lanes, Marks& marks) {
  marks.resize(wordsOfMarks(end));
  auto* bytes = reinterpret_cast<uint8_t*>(marks.data());
  withWidestVectors([=, &batch]() __attribute__((always_inline)) {
    uint32_t first = 0;
    for (; first + kRows <= end; first += kRows)
      bytes[first / kRows] = marksOf(batch, first, kRows, key, lane, lanes);
    if (first < end) bytes[first / kRows] = marksOf(batch, first, end - first, key, lane, lanes);
  });
}

}  // namespace domino::dataflow
