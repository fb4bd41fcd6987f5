// The cached cells of one table: open addressing over cells that lie one after another in blocks.
//
// A cell never moves or goes singly. Eviction copies the cells that stay into new blocks, so nothing
// fragments.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "kernel/endian.h"
#include "runtime/state/cell.h"

namespace domino::state {

class CellMap {
 public:
  /// Keeps `total` in step with bytes().
  explicit CellMap(size_t& total) : total_(total) { resetSlots(1); }
  CellMap(const CellMap&) = delete;
  ~CellMap() {
    shrinkTo(0, [](const Cell&) {});
  }

  static uint32_t hash(std::string_view key) {
    if (key.size() > kShortKey) return hashLong(key);
    const Ends ends = endsOf(key.data(), key.size());
    const auto product = static_cast<unsigned __int128>(ends.head ^ 0xa0761d6478bd642f) *
                         (ends.tail ^ (0xe7037ed1a0b428db + key.size()));
    const uint64_t folded = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    return static_cast<uint32_t>(folded * 0x9e3779b97f4a7c15 >> 32);
  }

  Cell* find(std::string_view key, uint32_t hash) const {
    for (size_t i = hash & mask_;; i = (i + 1) & mask_) {
      const Slot slot = slots_[i];
      if (slot == 0) return nullptr;
      if (slot >> kAddressBits == tagOf(hash) && hasKey(*cellOf(slot), key)) return cellOf(slot);
    }
  }
  void prefetchSlot(uint32_t hash) const { __builtin_prefetch(&slots_[hash & mask_]); }
  /// Pays off once the slot has arrived.
  void prefetchCell(uint32_t hash) const {
    const auto* cell = reinterpret_cast<const char*>(cellOf(slots_[hash & mask_]));
    if (cell == nullptr) return;
    __builtin_prefetch(cell);
    __builtin_prefetch(cell + 56);
  }

  /// An empty cell for a key that has none.
  Cell& insert(std::string_view key, uint32_t hash) { return place(key, hash, expectedWords_); }
  /// Keeps the common prefix, and leaves the rest undefined.
  void resize(Cell& cell, size_t size);

  /// Drops the empty cells, and others until about `bytes` are left; those that were reused go last.
  /// Tells `evicted` of each value that goes.
  void shrinkTo(size_t bytes, const std::function<void(const Cell&)>& evicted);
  size_t bytes() const { return bytes_; }
  size_t count() const { return count_; }

 private:
  /// Zero, or a cell's address under the high half of its hash.
  using Slot = uint64_t;
  static constexpr int kAddressBits = 48;
  static constexpr size_t kShortKey = 16;

  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <typename T>
  using Memory = std::unique_ptr<T[], Free>;

  struct Block {
    Memory<char> memory;
    size_t size;
    size_t used;
  };

  /// Two words that, with its size, tell a short key from all others.
  struct Ends {
    uint64_t head;
    uint64_t tail;
  };
  static Ends endsOf(const char* key, size_t size) {
    using kernel::load;
    if (size >= 8) return {load<uint64_t>(key), load<uint64_t>(key + size - 8)};
    if (size >= 4) return {load<uint32_t>(key), load<uint32_t>(key + size - 4)};
    if (size >= 2) return {load<uint16_t>(key), load<uint16_t>(key + size - 2)};
    return {size == 1 ? load<uint8_t>(key) : uint64_t{0}, 0};
  }
  static bool hasKey(const Cell& cell, std::string_view key) {
    if (cell.keySize != key.size()) return false;
    if (key.size() > kShortKey) return cell.key() == key;
    const Ends a = endsOf(cell.key().data(), key.size());
    const Ends b = endsOf(key.data(), key.size());
    return ((a.head ^ b.head) | (a.tail ^ b.tail)) == 0;
  }
  static uint32_t hashLong(std::string_view key);
  static uint64_t tagOf(uint32_t hash) { return hash >> 16; }
  static Cell* cellOf(Slot slot) { return reinterpret_cast<Cell*>(slot & ((1ULL << kAddressBits) - 1)); }

  template <typename Visit>
  static void forEachCell(const Block& block, Visit visit);
  Cell& place(std::string_view key, uint32_t hash, uint8_t inlineWords);
  void link(Cell& cell);
  void resetSlots(size_t size);
  void growSlots();
  void adopt(Cell& old);
  void reallocate(Cell& cell, size_t capacity);
  void expect(size_t valueSize);
  void charge(ptrdiff_t bytes) {
    bytes_ += bytes;
    total_ += bytes;
  }

  Memory<Slot> slots_;
  size_t mask_ = 0;
  size_t count_ = 0;
  std::vector<Block> blocks_;
  /// The room that a new cell gets for its value, going by recent ones.
  uint8_t expectedWords_ = 0;
  uint8_t firstValues_ = 0;
  size_t bytes_ = 0;
  size_t& total_;
};

}  // namespace domino::state
