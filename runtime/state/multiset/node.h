// A node of a Multiset's B+tree, as it lies in a cell's value. All numbers are little-endian.
//
//   entries     each an int64 and a row
//   ends        for each entry, the uint32 offset at which it ends
//   trailer     uint32: the number of entries times 256, plus the level
//
// In a leaf (level 0) the int64 is the row's weight. Above, it is the id of a child, and the row is a lower
// bound of the child's rows; the first entry's row means nothing. A node without entries has no bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/endian.h"
#include "runtime/state/table.h"

namespace domino::state {

using kernel::load;

/// A view of a cell that is not empty, until the cell changes.
class Node {
 public:
  explicit Node(const Cell& cell)
      : data_(cell.data),
        trailer_(load<uint32_t>(cell.data + cell.size - kOffsetBytes)),
        ends_(cell.data + cell.size - kOffsetBytes * (count() + 1)) {}

  uint32_t count() const { return trailer_ >> 8; }
  uint32_t level() const { return trailer_ & 0xff; }
  bool isLeaf() const { return level() == 0; }
  int64_t number(uint32_t i) const { return load<int64_t>(data_ + offset(i)); }
  std::string_view row(uint32_t i) const { return {data_ + offset(i) + kNumberBytes, data_ + offset(i + 1)}; }
  /// Where entry i begins; for count(), where the entries end.
  uint32_t offset(uint32_t i) const { return i == 0 ? 0 : load<uint32_t>(ends_ + kOffsetBytes * (i - 1)); }

  /// The bytes of a node with the entries from `first` up to `last`.
  std::string slice(uint32_t first, uint32_t last) const;

  /// Makes the cell a node of one entry.
  static void create(Table& table, Cell& cell, uint32_t level, int64_t number, std::string_view row);
  static void insert(Table& table, Cell& cell, uint32_t i, int64_t number, std::string_view row);
  static void erase(Table& table, Cell& cell, uint32_t i);
  static void setNumber(Table& table, Cell& cell, uint32_t i, int64_t number);

 private:
  friend class LeafBuilder;

  static constexpr size_t kNumberBytes = sizeof(int64_t);
  static constexpr size_t kOffsetBytes = sizeof(uint32_t);

  static void shiftEnds(char* ends, size_t count, uint32_t by);

  const char* data_;
  uint32_t trailer_;
  const char* ends_;
};

/// Makes a leaf from entries that come in order.
class LeafBuilder {
 public:
  /// For a leaf of about this size.
  explicit LeafBuilder(size_t bytes);

  void append(int64_t weight, std::string_view row);
  /// The entries from `first` up to `last`.
  void append(const Node& leaf, uint32_t first, uint32_t last);

  uint32_t count() const { return ends_.size(); }
  /// What its size would be, with the entries of `leaf` from `first` on.
  size_t sizeWith(const Node& leaf, uint32_t first) const {
    return entries_.size() + leaf.offset(leaf.count()) - leaf.offset(first) +
           Node::kOffsetBytes * (count() + leaf.count() - first + 1);
  }
  /// Needs an entry at least.
  void finish(Table& table, Cell& cell) const;

 private:
  std::string entries_;
  std::vector<uint32_t> ends_;
};

}  // namespace domino::state
