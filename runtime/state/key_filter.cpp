#include "runtime/state/key_filter.h"

#include <algorithm>

namespace domino::state {
namespace {

constexpr size_t kHashesPerWord = 4;
constexpr int kBitsPerHash = 5;
/// Each layer costs a probe a cache miss, so they grow quickly.
constexpr size_t kGrowth = 3;

size_t placeOf(uint32_t hash, size_t words) {
  return uint64_t{hash} * words >> 32;
}

uint64_t bitsOf(uint32_t hash) {
  uint64_t mixed = hash * uint64_t{0x9e3779b97f4a7c15};
  uint64_t bits = 0;
  for (int i = 0; i < kBitsPerHash; ++i, mixed <<= 6) bits |= uint64_t{1} << (mixed >> 58);
  return bits;
}

}  // namespace

void KeyFilter::add(uint32_t hash, size_t coming) {
  if (mayContain(hash)) return;
  if (room_ == 0) {
    const size_t words = kGrowth * (empty() ? coming / kHashesPerWord + 1 : layers_.back().size());
    layers_.emplace_back(words);
    room_ = words * kHashesPerWord;
    bytes_ += words * sizeof(uint64_t);
    total_ += words * sizeof(uint64_t);
  }
  layers_.back()[placeOf(hash, layers_.back().size())] |= bitsOf(hash);
  --room_;
}

bool KeyFilter::mayContain(uint32_t hash) const {
  const uint64_t bits = bitsOf(hash);
  return std::ranges::any_of(layers_, [&](const std::vector<uint64_t>& words) {
    return (words[placeOf(hash, words.size())] & bits) == bits;
  });
}

}  // namespace domino::state
