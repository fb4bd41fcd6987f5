#include "runtime/state/cell_map.h"

#include <sys/mman.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <utility>

namespace domino::state {
namespace {

constexpr size_t kWord = 8;
constexpr size_t kMaxInlineBytes = 256;
constexpr size_t kMinBlockBytes = 512;
constexpr size_t kMaxBlockBytes = 64 << 10;
constexpr size_t kHugePage = 2 << 20;
/// A map of this size takes its blocks in huge pages.
constexpr size_t kLargeBytes = 8 * kHugePage;
constexpr size_t kMinSlots = 16;
/// A slot itself, and its share of the table's list of dirty cells and of that list's sorted copy.
constexpr ptrdiff_t kBytesPerSlot = 16;
constexpr ptrdiff_t kMallocOverhead = 16;

/// Huge pages spare a large map most of its page faults and TLB misses. The system may decline.
template <typename T>
T* allocate(size_t bytes) {
  void* memory = bytes % kHugePage == 0 ? std::aligned_alloc(kHugePage, bytes) : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  if (bytes % kHugePage == 0) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<T*>(memory);
}

size_t wordsFor(size_t bytes) {
  return (bytes + kWord - 1) / kWord;
}

size_t cellBytes(size_t keySize, size_t inlineWords) {
  return sizeof(Cell) + (wordsFor(keySize) + inlineWords) * kWord;
}

char* inlineValue(Cell& cell) {
  return reinterpret_cast<char*>(&cell) + cellBytes(cell.keySize, 0);
}

/// A value on the heap is always larger than the room in its cell.
bool isOnHeap(const Cell& cell) {
  return cell.capacity > cell.inlineWords * kWord;
}

ptrdiff_t heapBytes(const Cell& cell) {
  return isOnHeap(cell) ? cell.capacity + kMallocOverhead : 0;
}

/// What a cell takes after it is copied.
size_t footprint(const Cell& cell) {
  const size_t value = cell.size <= kMaxInlineBytes ? cell.size : cell.capacity;
  return cellBytes(cell.keySize, wordsFor(value)) + 3 * kBytesPerSlot;
}

}  // namespace

uint32_t CellMap::hashLong(std::string_view key) {
  return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()));
}

template <typename Visit>
void CellMap::forEachCell(const Block& block, Visit visit) {
  for (size_t offset = 0; offset < block.used;) {
    Cell& cell = *reinterpret_cast<Cell*>(block.memory.get() + offset);
    offset += cellBytes(cell.keySize, cell.inlineWords);
    visit(cell);
  }
}

Cell& CellMap::place(std::string_view key, uint32_t hash, uint8_t inlineWords) {
  if (key.size() > UINT32_MAX) throw std::length_error("a key of a stream's state exceeds 4 GB");
  if (2 * (count_ + 1) > mask_ + 1) growSlots();
  const size_t size = cellBytes(key.size(), inlineWords);
  if (blocks_.empty() || blocks_.back().size - blocks_.back().used < size) {
    const size_t blockSize = std::max(
        size, bytes_ >= kLargeBytes ? kHugePage : std::clamp(bytes_ / 4, kMinBlockBytes, kMaxBlockBytes));
    blocks_.push_back({Memory<char>(allocate<char>(blockSize)), blockSize, 0});
    charge(static_cast<ptrdiff_t>(blockSize));
  }
  Block& block = blocks_.back();
  Cell* cell =
      new (block.memory.get() + block.used) Cell{.capacity = static_cast<uint32_t>(inlineWords * kWord),
                                                 .keySize = static_cast<uint32_t>(key.size()),
                                                 .hash = hash,
                                                 .inlineWords = inlineWords};
  block.used += size;
  cell->data = inlineValue(*cell);
  key.copy(reinterpret_cast<char*>(cell + 1), key.size());
  link(*cell);
  ++count_;
  return *cell;
}

void CellMap::link(Cell& cell) {
  size_t i = cell.hash & mask_;
  while (slots_[i] != 0) i = (i + 1) & mask_;
  slots_[i] = tagOf(cell.hash) << kAddressBits | reinterpret_cast<uintptr_t>(&cell);
}

void CellMap::resetSlots(size_t size) {
  slots_.reset(allocate<Slot>(size * sizeof(Slot)));
  std::fill_n(slots_.get(), size, 0);
  mask_ = size - 1;
}

void CellMap::growSlots() {
  const size_t size = std::max(kMinSlots, 2 * (mask_ + 1));
  charge(static_cast<ptrdiff_t>(size - (mask_ + 1)) * kBytesPerSlot);
  resetSlots(size);
  for (const Block& block : blocks_) forEachCell(block, [&](Cell& cell) { link(cell); });
}

void CellMap::expect(size_t valueSize) {
  // It rises at once and sinks slowly, so that most values fit when sizes vary.
  if (++firstValues_ % 64 == 0 && expectedWords_ > 0) --expectedWords_;
  if (valueSize > kMaxInlineBytes) return;
  expectedWords_ = std::max(expectedWords_, static_cast<uint8_t>(wordsFor(valueSize)));
}

void CellMap::resize(Cell& cell, size_t size) {
  if (size > UINT32_MAX) throw std::length_error("a value of a stream's state exceeds 4 GB");
  if (cell.size == 0) expect(size);
  if (size > cell.capacity) {
    reallocate(cell, std::min<size_t>(cell.size == 0 ? size : size + size / 4, UINT32_MAX));
  } else if (isOnHeap(cell) && size <= cell.capacity / 4) {
    reallocate(cell, size);
  }
  cell.size = static_cast<uint32_t>(size);
}

void CellMap::reallocate(Cell& cell, size_t capacity) {
  const size_t room = cell.inlineWords * kWord;
  const bool fitsInline = capacity <= room;
  char* data = fitsInline ? inlineValue(cell) : static_cast<char*>(std::malloc(capacity));
  if (data == nullptr) throw std::bad_alloc();
  std::memcpy(data, cell.data, std::min<size_t>(cell.size, capacity));
  charge(-heapBytes(cell));
  if (isOnHeap(cell)) std::free(cell.data);
  cell.data = data;
  cell.capacity = static_cast<uint32_t>(std::max(capacity, room));
  charge(heapBytes(cell));
}

void CellMap::adopt(Cell& old) {
  const bool fitsInline = old.size <= kMaxInlineBytes;
  Cell& cell = place(old.key(), old.hash, static_cast<uint8_t>(fitsInline ? wordsFor(old.size) : 0));
  cell.size = old.size;
  cell.stored = old.stored;
  if (fitsInline) {
    std::memcpy(cell.data, old.data, old.size);
    return;
  }
  cell.data = old.data;
  cell.capacity = std::exchange(old.capacity, 0);
  charge(heapBytes(cell));
}

void CellMap::shrinkTo(size_t bytes, const std::function<void(const Cell&)>& evicted) {
  size_t reused = 0;
  for (const Block& block : blocks_) {
    forEachCell(block, [&](const Cell& cell) {
      if (cell.size > 0 && cell.reused) reused += footprint(cell);
    });
  }
  size_t roomForReused = std::min(bytes, reused);
  size_t roomForOthers = bytes - roomForReused;

  std::vector<Block> old = std::exchange(blocks_, {});
  resetSlots(1);
  count_ = 0;
  charge(-static_cast<ptrdiff_t>(bytes_));
  // The newest cells get the room first.
  for (; !old.empty(); old.pop_back()) {
    forEachCell(old.back(), [&](Cell& cell) {
      size_t& room = cell.reused ? roomForReused : roomForOthers;
      if (cell.size > 0 && footprint(cell) <= room) {
        room -= footprint(cell);
        adopt(cell);
      } else if (cell.size > 0) {
        evicted(cell);
      }
      if (isOnHeap(cell)) std::free(cell.data);
    });
  }
}

}  // namespace domino::state
