#include "runtime/dataflow/lane_hash.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace domino::dataflow {

namespace {

using kernel::Rep;

/// One word of marks.
constexpr uint32_t kRows = 64;
constexpr uint32_t kVectorRows = 8;

template <typename Word>
using Vector [[gnu::vector_size(kVectorRows * sizeof(Word))]] = Word;
using Hashes = std::array<Vector<uint32_t>, kRows / kVectorRows>;

template <typename Word>
[[gnu::always_inline]] inline void mixIntegers(Hashes& hashes, const kernel::Column& column, uint32_t first,
                                               uint32_t count) {
  const Word* values = static_cast<const Word*>(column.values) + first;
  std::array<Word, kRows> padded;
  if (count < kRows) {
    std::fill(std::copy_n(values, count, padded.begin()), padded.end(), 0);
    values = padded.data();
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < hashes.size(); ++i) {
    Vector<Word> some;
    std::memcpy(&some, values + i * kVectorRows, sizeof some);
    if constexpr (sizeof(Word) == sizeof(uint64_t)) some ^= some >> 32;
    hashes[i] ^= __builtin_convertvector(some, Vector<uint32_t>);
  }
}

[[gnu::always_inline]] inline void mixBytes(Hashes& hashes, const kernel::Column& column, uint32_t first,
                                            uint32_t count) {
  const uint32_t* offsets = static_cast<const uint32_t*>(column.values) + first;
  std::array<uint32_t, kRows> values{};
  for (uint32_t i = 0; i < count; ++i)
    values[i] = static_cast<uint32_t>(XXH3_64bits(column.heap + offsets[i], offsets[i + 1] - offsets[i]));
  mixIntegers<uint32_t>(hashes, {nullptr, values.data(), nullptr}, 0, kRows);
}

/// A bit for each of `count` rows, and any bits after those. A NULL counts as zero, or as no bytes.
[[gnu::always_inline]] inline uint64_t marksOf(const kernel::Batch& batch, uint32_t first, uint32_t count,
                                               std::span<const KeyColumn> key, uint32_t lane,
                                               uint32_t lanes) {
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
#pragma GCC unroll 8
    for (auto& some : hashes) some = (some ^ some >> 15) * 0x2c1b3c6dU;
  }
  // Each element gathers the bits of its rows in one half of the word.
  Vector<uint32_t> halves[2]{};
#pragma GCC unroll 8
  for (size_t i = 0; i < hashes.size(); ++i) {
    const Vector<uint32_t> bits = Vector<uint32_t>{1, 2, 4, 8, 16, 32, 64, 128} << (i % 4 * kVectorRows);
    halves[i / 4] |= Vector<uint32_t>((hashes[i] >> 16) * lanes >> 16 == lane) & bits;
  }
  const auto words =
      Vector<uint32_t>(__builtin_shufflevector(halves[0], halves[1], 0, 8, 1, 9, 4, 12, 5, 13) |
                       __builtin_shufflevector(halves[0], halves[1], 2, 10, 3, 11, 6, 14, 7, 15));
  const auto parts = std::bit_cast<std::array<uint64_t, 4>>(words);
  return parts[0] | parts[1] | parts[2] | parts[3];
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
  uint64_t* words = marks.data();
  withWidestVectors([=, &batch]() __attribute__((always_inline)) {
    for (uint32_t first = 0; first < end; first += kRows)
      words[first / kRows] = marksOf(batch, first, std::min(kRows, end - first), key, lane, lanes);
  });
}

}  // namespace domino::dataflow
