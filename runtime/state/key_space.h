// One store's keys on disk, and how they step from one checkpoint to the next.
//
// A key is 's', the length of the store's id, the id, and then one of:
//   'c'            the checkpoint: a byte that is 1 while pending keys are being adopted, and the metadata
//   'm' table key  a value as of the checkpoint
//   'p' table key  a value written since, which is empty if the key was removed
// A table is its state id and its index, as big-endian uint32, and the byte of its kind. The high half of the
// index is the lane.
// A store without a checkpoint is void after a crash, so it writes to 'm' at once.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/state/disk.h"
#include "runtime/state/table.h"

namespace domino::state {

class KeySpace {
 public:
  /// Brings the keys to the last checkpoint. What is written from then on counts towards the footprint.
  KeySpace(Disk& disk, std::string_view id, Footprint& footprint);

  static std::vector<std::string> list(Disk& disk);
  static void drop(Disk& disk, std::string_view id);
  static void copy(Disk& disk, std::string_view from, std::string_view to, const std::function<void()>& poll);

  const std::optional<std::string>& metadata() const { return metadata_; }
  /// How many keys read() was asked for.
  uint64_t reads() const { return reads_; }
  bool hasPending() const { return !pendingTables_.empty(); }

  /// Whether the table had keys at the checkpoint.
  bool hasKeys(TableId table);
  /// Calls `found` for each cell whose key has a value.
  void read(TableId table, std::span<Cell* const> cells,
            const std::function<void(Cell&, std::string_view)>& found);
  /// The first batch of the table's keys that have the prefix and are not before `from`, in order. Some may
  /// have been removed.
  std::vector<std::string> keys(TableId table, std::string_view prefix, std::string_view from);

  uint64_t approximateBytes();
  uint64_t approximateBytes(uint32_t stateId);
  void discard(uint32_t stateId);

 private:
  friend class Writer;
  enum class Area : char { Checkpoint = 'c', Main = 'm', Pending = 'p' };

  std::string prefixOf(Area area) const { return prefix_ + static_cast<char>(area); }
  std::string prefixOf(Area area, uint32_t stateId) const;
  std::string prefixOf(Area area, TableId table) const;
  std::string checkpointRecord(bool adopting) const { return static_cast<char>(adopting) + *metadata_; }
  void adoptPending();
  void restartFootprint();
  bool isPending(TableId table);

  Disk& disk_;
  Footprint& footprint_;
  std::string prefix_;
  std::optional<std::string> metadata_;
  std::atomic<uint64_t> reads_ = 0;
  std::mutex pendingMutex_;  ///< Lanes read and write their own tables at the same time.
  std::set<TableId> pendingTables_;
};

/// Writes cells to a key space. It ends with flush() or checkpoint().
class Writer {
 public:
  /// With `atomic`, the cells must stay as they are until checkpoint(), and nothing may be pending.
  explicit Writer(KeySpace& space, bool atomic = false);

  /// The cells are in the order of their keys.
  void put(TableId table, std::vector<Cell*> cells);

  void flush();
  void checkpoint(std::string_view metadata);

 private:
  /// Writes the cells that it holds, after the checkpoint's record if it is given one.
  void writeHeld(Room::Claim claim, const std::optional<std::string>& record);

  KeySpace& space_;
  bool atomic_;
  KeySpace::Area area_;
  Disk::Batch batch_;
  std::map<TableId, std::vector<Cell*>> held_;
};

}  // namespace domino::state
