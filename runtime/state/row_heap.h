// Weighted rows that are collected in any order, and read netted and in the order of their bytes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernel/row.h"
#include "runtime/state/bytes.h"

namespace domino::state {

class RowHeap {
 public:
  /// Gives by how many bytes it has grown.
  size_t add(int64_t weight, std::string_view row) {
    const size_t size = kHeadingBytes + row.size();
    const size_t grown = size > room_ ? grow(size) : 0;
    kernel::store(next_, weight);
    kernel::store(next_ + sizeof weight, static_cast<uint32_t>(row.size()));
    copyBytes(next_ + kHeadingBytes, row);
    next_ += size;
    room_ -= size;
    __builtin_prefetch(next_ + kCacheLineBytes);
    return grown;
  }

  /// Reads one heap after another, with the same memory.
  class Sorter {
   public:
    /// The heap is not empty. The records have `key`, and last until the next call. Some may weigh nothing.
    std::span<const kernel::Record> net(const RowHeap& heap, std::string_view key);

   private:
    struct Item {
      uint64_t word;  ///< The eight bytes after those that all rows share, in their order.
      const char* entry;

      uint32_t size() const { return kernel::load<uint32_t>(entry + sizeof(int64_t)); }
      std::string_view row() const { return {entry + kHeadingBytes, size()}; }
    };

    void list(const RowHeap& heap);
    void sort();
    int compare(const Item& a, const Item& b) const;

    std::vector<Item> items_;
    size_t sharedBytes_ = 0;
    bool wordsSuffice_ = false;
    std::vector<uint32_t> ends_;
    std::vector<Item> sorted_;
    std::vector<kernel::Record> records_;
  };

 private:
  /// An entry is an int64 weight, a uint32 size and the row.
  static constexpr size_t kHeadingBytes = sizeof(int64_t) + sizeof(uint32_t);

  struct Block {
    std::unique_ptr<char[]> memory;
    const char* end;  ///< Of its entries, once another block follows.
  };

  size_t grow(size_t size);

  char* next_ = nullptr;
  size_t room_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace domino::state
