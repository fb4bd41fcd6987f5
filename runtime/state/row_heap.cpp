#include "runtime/state/row_heap.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace domino::state {
namespace {

using kernel::Bytes;
using kernel::Record;

constexpr size_t kFirstBlockBytes = 128;
constexpr size_t kMostDoublings = 6;
constexpr int kMostDealtBits = 16;

}  // namespace

size_t RowHeap::grow(size_t size) {
  if (!blocks_.empty()) blocks_.back().end = next_;
  room_ = std::max(size, kFirstBlockBytes << std::min(blocks_.size(), kMostDoublings));
  next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(room_)).memory.get();
  return room_ + sizeof(Block);
}

std::span<const Record> RowHeap::Sorter::net(const RowHeap& heap, std::string_view key) {
  list(heap);
  sort();
  records_.resize(sorted_.size());
  Record* end = records_.data();
  for (size_t i = 0; i < sorted_.size(); ++i) {
    const bool repeats = i > 0 && compare(sorted_[i - 1], sorted_[i]) == 0;
    end -= repeats;
    const int64_t weight = kernel::load<int64_t>(sorted_[i].entry) + end->weight * repeats;
    *end++ = {weight, Bytes::of(key), Bytes::of(sorted_[i].row())};
  }
  return {records_.data(), end};
}

void RowHeap::Sorter::list(const RowHeap& heap) {
  items_.clear();
  const std::string_view first = Item{0, heap.blocks_.front().memory.get()}.row();
  std::string_view shared = first;
  bool areAlikeInSize = true;
  for (const Block& block : heap.blocks_) {
    const char* end = &block == &heap.blocks_.back() ? heap.next_ : block.end;
    for (const char* line = block.memory.get(); line < end; line += kCacheLineBytes) __builtin_prefetch(line);
    for (const char* entry = block.memory.get(); entry != end;) {
      const std::string_view row = items_.emplace_back(Item{0, entry}).row();
      while (compareBytes(row.substr(0, shared.size()), shared) != 0) shared.remove_suffix(1);
      areAlikeInSize &= row.size() == first.size();
      entry = row.end();
    }
  }
  sharedBytes_ = shared.size();
  wordsSuffice_ = areAlikeInSize && first.size() <= shared.size() + sizeof(uint64_t);
  for (Item& item : items_) item.word = leadingBytes(item.row().substr(shared.size()));
}

inline int RowHeap::Sorter::compare(const Item& a, const Item& b) const {
  if (wordsSuffice_ || a.word != b.word) return (a.word > b.word) - (a.word < b.word);
  return compareBytes(a.row().substr(sharedBytes_), b.row().substr(sharedBytes_));
}

/// Deals the items by the highest bits in which their words differ, which leaves few to compare.
void RowHeap::Sorter::sort() {
  uint64_t differing = 0;
  for (const Item& item : items_) differing |= item.word ^ items_.front().word;
  // The bits come from two places, since a small little-endian number leaves a gap after its first byte.
  const int bits = std::min<int>(std::bit_width(items_.size()), kMostDealtBits);
  const int highBits = std::min(bits, 8);
  const uint64_t lower = differing & ~uint64_t{0} >> highBits;
  const int lowBits = bits - highBits;
  const int lowShift = std::max<int>(std::bit_width(lower), lowBits) - lowBits;
  const auto pileOf = [&](const Item& item) {
    const uint64_t low = (item.word & lower) >> lowShift;
    return item.word >> (64 - highBits) << lowBits | low;
  };

  ends_.assign((size_t{1} << bits) + 1, 0);
  for (const Item& item : items_) ++ends_[pileOf(item) + 1];
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  sorted_.resize(items_.size());
  for (const Item& item : items_) sorted_[ends_[pileOf(item)]++] = item;
  if (wordsSuffice_ && (lower & ((uint64_t{1} << lowShift) - 1)) == 0) return;
  uint32_t begin = 0;
  for (const uint32_t end : ends_) {
    if (end > begin + 1) {
      std::sort(&sorted_[begin], sorted_.data() + end,
                [&](const Item& a, const Item& b) { return compare(a, b) < 0; });
    }
    begin = end;
  }
}

}  // namespace domino::state
