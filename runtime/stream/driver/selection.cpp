#include "runtime/stream/driver/selection.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace domino::driver {

namespace {

using kernel::Rep;

constexpr uint32_t kWordRows = 64;
using Hashes = std::array<uint32_t, kWordRows>;

/// Calls `visit(first, bits)` for the slice's part of each word of its marks.
template <typename Visit>
void forEachWord(const Slice& slice, const Visit& visit) {
  for (uint32_t first = slice.begin / kWordRows * kWordRows; first < slice.end; first += kWordRows) {
    uint64_t bits = slice.marks != nullptr ? (*slice.marks)[first / kWordRows] : ~uint64_t{0};
    if (first < slice.begin) bits &= ~uint64_t{0} << (slice.begin - first);
    if (slice.end - first < kWordRows) bits &= (uint64_t{1} << (slice.end - first)) - 1;
    visit(first, bits);
  }
}

// Loops of a fixed length over a copy are ones that the compiler turns into vector instructions.
template <typename Word>
[[gnu::always_inline]] inline void mixIntegers(Hashes& hashes, const kernel::Column& column, uint32_t first,
                                               uint32_t count) {
  std::array<Word, kWordRows> values{};
  const Word* source = static_cast<const Word*>(column.values) + first;
  if (count == kWordRows) {
    std::memcpy(values.data(), source, sizeof values);
  } else {
    std::copy_n(source, count, values.begin());
  }
  for (uint32_t i = 0; i < kWordRows; ++i)
    hashes[i] ^= static_cast<uint32_t>(values[i] ^ uint64_t{values[i]} >> 32);
}

void mixBytes(Hashes& hashes, const kernel::Column& column, uint32_t first, uint32_t count) {
  const uint32_t* offsets = static_cast<const uint32_t*>(column.values) + first;
  for (uint32_t i = 0; i < count; ++i)
    hashes[i] ^= static_cast<uint32_t>(XXH3_64bits(column.heap + offsets[i], offsets[i + 1] - offsets[i]));
}

/// A NULL counts as zero, or as no bytes.
[[gnu::always_inline]] inline void mix(Hashes& hashes, const kernel::Column& column, Rep rep, uint32_t first,
                                       uint32_t count) {
  switch (rep) {
    case Rep::Bool:
      mixIntegers<uint8_t>(hashes, column, first, count);
      break;
    case Rep::Int16:
      mixIntegers<uint16_t>(hashes, column, first, count);
      break;
    case Rep::Int32:
      mixIntegers<uint32_t>(hashes, column, first, count);
      break;
    case Rep::Int64:
      mixIntegers<uint64_t>(hashes, column, first, count);
      break;
    default:
      mixBytes(hashes, column, first, count);
  }
  for (uint32_t& hash : hashes) hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
}

/// From bytes that are 0 or 1.
uint64_t packBits(const std::array<uint8_t, kWordRows>& flags) {
  uint64_t bits = 0;
  for (size_t i = 0; i < kWordRows; i += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, &flags[i], sizeof eight);
    bits |= eight * 0x0102040810204080 >> 56 << i;
  }
  return bits;
}

}  // namespace

void Slice::list(std::vector<uint32_t>& rows) const {
  rows.resize(end - begin);
  if (marks == nullptr) return std::iota(rows.begin(), rows.end(), begin);
  uint32_t* next = rows.data();
  forEachWord(*this, [&](uint32_t first, uint64_t bits) {
    for (; bits != 0; bits &= bits - 1) *next++ = first + std::countr_zero(bits);
  });
  rows.resize(next - rows.data());
}

uint64_t Slice::count(const Weights& weights) const {
  const bool takesAll = std::ranges::find(weights, 0) == weights.end();
  uint64_t taken = 0;
  forEachWord(*this, [&](uint32_t first, uint64_t bits) {
    if (takesAll) taken += std::popcount(std::exchange(bits, 0));
    for (; bits != 0; bits &= bits - 1)
      taken += weights[static_cast<size_t>(batch.changes[first + std::countr_zero(bits)])] != 0;
  });
  return taken;
}

bool Slice::isPlain(const Weights& weights, size_t columns) const {
  if (begin == end || weights[static_cast<size_t>(kernel::Change::Insert)] != 1) return false;
  const auto areAll = [](const void* bytes, size_t count, uint8_t value) {
    const auto* first = static_cast<const uint8_t*>(bytes);
    return count == 0 || (*first == value && std::memcmp(first, first + 1, count - 1) == 0);
  };
  const uint8_t lastRows = (1 << end % 8) - 1;
  return areAll(batch.changes + begin, end - begin, static_cast<uint8_t>(kernel::Change::Insert)) &&
         std::ranges::all_of(std::span(batch.columns).first(columns), [&](const kernel::Column& column) {
           return areAll(column.valid + begin / 8, end / 8 - begin / 8, 0xff) &&
                  (lastRows == 0 || (column.valid[end / 8] & lastRows) == lastRows);
         });
}

void markLane(const kernel::Batch& batch, uint32_t end, std::span<const KeyColumn> key, uint32_t lane,
              uint32_t lanes, Marks& marks) {
  marks.resize(wordsOfMarks(end));
  for (uint32_t first = 0; first < end; first += kWordRows) {
    Hashes hashes{};
    for (const auto& [position, rep] : key)
      mix(hashes, batch.columns[position], rep, first, std::min(kWordRows, end - first));
    std::array<uint8_t, kWordRows> isOurs;
    for (uint32_t i = 0; i < kWordRows; ++i) isOurs[i] = (hashes[i] >> 16) * lanes >> 16 == lane;
    marks[first / kWordRows] = packBits(isOurs);
  }
}

}  // namespace domino::driver
