#include "runtime/dataflow/selection.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

namespace domino::dataflow {

namespace {

constexpr uint32_t kWordRows = 64;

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

using Four [[gnu::vector_size(4 * sizeof(uint32_t))]] = uint32_t;

/// The places of a byte's set bits.
struct Places {
  alignas(16) std::array<uint32_t, 8> places;
  uint32_t count;
};

constexpr auto kPlaces = [] {
  std::array<Places, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (uint32_t bits = byte; bits != 0; bits &= bits - 1)
      table[byte].places[table[byte].count++] = std::countr_zero(bits);
  }
  return table;
}();

}  // namespace

void Slice::list(std::vector<uint32_t>& rows) const {
  rows.resize(end - begin + 8);  // Eight are written at once.
  uint32_t* next = rows.data();
  forEachWord(*this, [&](uint32_t first, uint64_t bits) {
    if (bits == 0) return;
    Four base = Four{} + first;
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8, base += 8) {
      const auto [places, count] = kPlaces[bits >> shift & 0xff];
      const auto halves = std::bit_cast<std::array<Four, 2>>(places);
      const Four numbers[] = {halves[0] + base, halves[1] + base};
      std::memcpy(next, numbers, sizeof numbers);
      next += count;
    }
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

}  // namespace domino::dataflow
