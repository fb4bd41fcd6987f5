#include "runtime/state/multiset/filler.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernel/batch.h"
#include "runtime/state/multiset/node.h"

namespace domino::state {
namespace {

using kernel::Record;

constexpr size_t kKeysAtOnce = 256;
/// Among many rows, those for a larger leaf wait too: each insertion would move half of it.
constexpr size_t kLargeLeafBytes = 512;
/// Of the memory budget, the heaps take at most this part.
constexpr size_t kShare = 16;
constexpr size_t kMostBytes = 256 << 20;

}  // namespace

Filler::Filler(Multiset& set, Database& database, std::function<void()> pause)
    : set_(set),
      pause_(std::move(pause)),
      reservation_(database.memory()),
      overflow_(database, NetBuffer::Netting::Always) {}

void Filler::add(std::span<const Record> records) {
  std::array<Cell*, kKeysAtOnce> roots;
  const size_t largestLeaf = records.size() >= kKeysAtOnce ? kLargeLeafBytes : SIZE_MAX;
  for (size_t first = 0; first < records.size(); first += kKeysAtOnce) {
    const auto group = records.subspan(first, std::min(kKeysAtOnce, records.size() - first));
    set_.lookup(group, roots.data());
    for (size_t i = 0; i < group.size(); ++i) {
      if (roots[i]->size <= largestLeaf) __builtin_prefetch(roots[i]->data + roots[i]->size - 1);
    }
    for (size_t i = 0; i < group.size(); ++i) {
      if (roots[i]->size > largestLeaf || (roots[i]->size > 0 && !Node(*roots[i]).isLeaf())) {
        heapBytes_ += heapOf(*roots[i]).add(group[i].weight, group[i].row.view());
      } else {
        set_.add(*roots[i], group[i].row.view(), group[i].weight);
      }
    }
  }
  reservation_.set(heapBytes_);
  if (heapBytes_ > std::min(kMostBytes, overflow_.database().memory().limit() / kShare) ||
      reservation_.shouldShrink()) {
    emptyHeaps();
  }
}

inline RowHeap& Filler::heapOf(Cell& root) {
  if (root.scratch == 0 || root.scratch > heaps_.size() || heaps_[root.scratch - 1].root != &root) {
    heaps_.push_back({&root, std::string(root.key())});
    heapBytes_ += sizeof(Heap) + root.keySize;
    root.scratch = heaps_.size();
  }
  return heaps_[root.scratch - 1].rows;
}

void Filler::emptyHeaps() {
  const bool overflows = !set_.isWhollyCached();
  RowHeap::Sorter sorter;
  for (const Heap& heap : std::exchange(heaps_, {})) {
    const std::span<const Record> netted =
        sorter.net(heap.rows, {heap.key.c_str(), heap.key.size() + (overflows ? 1 : 0)});
    for (size_t first = 0; first < netted.size(); first += kernel::kBatchRows) {
      const auto batch = netted.subspan(first, std::min<size_t>(kernel::kBatchRows, netted.size() - first));
      overflows ? overflow_.add(batch) : set_.addInOrder(batch);
      pause_();
    }
  }
  reservation_.set(heapBytes_ = 0);
}

Multiset& Filler::finish() {
  if (!heaps_.empty()) emptyHeaps();
  overflow_.drain([&](std::span<const Record> padded) {
    std::vector<Record> records(padded.begin(), padded.end());
    for (Record& record : records) --record.key.size;
    set_.addInOrder(records);
    pause_();
  });
  overflow_.clear();
  return set_;
}

}  // namespace domino::state
