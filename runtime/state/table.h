// A hash map from key bytes to value bytes, of any size, cached in memory.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/row.h"
#include "runtime/state/cell.h"
#include "runtime/state/key_filter.h"

namespace domino::state {

class CellMap;
class KeySpace;
class Writer;

/// Names a table within its store.
struct TableId {
  enum class Kind : uint8_t { Plain, Roots, Nodes };
  uint32_t stateId;
  uint32_t index;
  Kind kind;

  auto operator<=>(const TableId&) const = default;
};

/// A Cell* is valid until Store::relieve() gives true, or Store::release().
class Table {
 public:
  /// For Store. The table keeps `cachedBytes` in step with its own memory.
  Table(KeySpace& space, TableId id, size_t& cachedBytes);
  ~Table();

  /// Sets cells[i] to the cell of records[i].key, which is empty if the key is absent.
  void lookup(std::span<const kernel::Record> records, Cell** cells);
  Cell& lookup(std::string_view key);
  /// As lookup(), for reading: an absent key gives nullptr, and mostly takes no memory.
  void find(std::span<const kernel::Record> records, Cell** cells);
  Cell* find(std::string_view key);

  /// Needed for a change in place, before or after it, with no checkpoint, scan or relief between the two.
  void markDirty(Cell& cell) {
    if (cell.dirty) return;
    cell.dirty = true;
    dirty_.push_back(&cell);
  }
  /// Keeps the common prefix, zeroes what is new, and marks the cell dirty. Size zero removes the key.
  void resize(Cell& cell, size_t size);
  /// `value` must not lie in the cell.
  void assign(Cell& cell, std::string_view value);

  bool isWhollyCached() const { return evicted_ && evicted_->empty(); }

  /// Visits once each key with the prefix that is present from its start until its turn, and perhaps keys
  /// that are added meanwhile. The table may be changed and relieved between the calls.
  class Scan {
   public:
    explicit Scan(Table& table, std::string_view prefix = {});
    /// Up to a batch of cells that are not empty; none at the end.
    std::span<Cell* const> next();

   private:
    Table& table_;
    std::string prefix_;
    std::string from_;
    std::vector<Cell*> cells_;
  };

 private:
  friend class Store;

  /// Unless it `keepsAbsent`, a key that is known to be absent gets nullptr.
  void fetch(std::span<const kernel::Record> records, Cell** cells, bool keepsAbsent);
  void load(std::span<Cell* const> cells);
  void writeDirty(Writer& writer);
  /// Needs all cells to be clean.
  void shrinkTo(size_t bytes);
  size_t cachedBytes() const;

  KeySpace& space_;
  TableId id_;
  std::unique_ptr<CellMap> cells_;
  std::vector<Cell*> dirty_;
  /// The keys that only the disk has, if they are known. It spares a new key the read.
  std::optional<KeyFilter> evicted_;
};

}  // namespace domino::state
