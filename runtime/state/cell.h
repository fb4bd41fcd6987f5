// One key and its value in a Table's cache. Generated code relies on this layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace domino::state {

/// The key's bytes follow it in memory.
struct Cell {
  char* data;        ///< The value, aligned to 8 bytes. Only Table::resize() changes these two.
  uint32_t size;     ///< Zero means that the key is absent.
  uint32_t scratch;  ///< The caller's own, and never stored. Zero in a cell that is new, loaded or moved.

  // The rest is the table's.
  uint32_t capacity;
  uint32_t keySize;
  uint32_t hash;
  uint8_t inlineWords;  ///< Room for a value after the key, in units of 8 bytes.
  bool dirty;
  bool stored;  ///< The disk has a value for the key.
  bool reused;  ///< It was found in the cache since the last eviction.

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), keySize}; }
  std::string_view value() const { return {data, size}; }
};
static_assert(sizeof(Cell) == 32 && offsetof(Cell, size) == 8 && offsetof(Cell, scratch) == 12);

}  // namespace domino::state
