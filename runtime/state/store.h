// One generation of one stream's state: a write-back cache that goes back to its last checkpoint when lost.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/state/database.h"
#include "runtime/state/multiset/multiset.h"
#include "runtime/state/table.h"

namespace domino::state {

/// One thread uses it at a time, except as lane() says. After any exception from it or its tables, it must be
/// discarded. The changes since the last checkpoint go with it.
class Store {
 public:
  /// Opens the store as of its last checkpoint, or empty. `id` is any string of up to 255 bytes.
  Store(Database& database, std::string_view id);

  Database& database() { return database_; }
  /// What the last checkpoint was given, if there was one.
  const std::optional<std::string>& metadata() const;

  /// A part of the store with tables and a cache of its own; lane zero is the store itself. Each lane may be
  /// used by another thread, through table(), multiset() and relieve(). The store's other calls cover all
  /// lanes, and need them to be at rest.
  Store& lane(uint32_t number);

  /// Both live as long as the store. Tables and multisets are numbered apart.
  Table& table(uint32_t stateId, uint32_t index = 0);
  /// Each call sets the order, which must be the same as ever for the rows that are stored.
  Multiset& multiset(uint32_t stateId, uint32_t index = 0, Multiset::Order order = {});

  /// Reports the cache's size to the budget, which costs a few loads. If it must shrink, it does and gives
  /// true: every Cell* of the store is then void.
  bool relieve();
  /// Writes out and frees the whole cache. It is no checkpoint. Every Cell* is void.
  void release();

  /// Calls `work` once for each number below `count`, perhaps on several threads.
  using Share = std::function<void(size_t count, const std::function<void(size_t)>& work)>;
  /// Makes the present contents and `metadata` what the store opens with, atomically. It survives the end of
  /// the process at once, and a crash of the machine after Database::sync(). Cells stay where they are.
  void checkpoint(std::string_view metadata, const Share& share = {});

  /// Deletes for good the state of an operator that neither is open nor belongs to the last checkpoint.
  void discard(uint32_t stateId);

  /// Whether a row of a multiset has come to a negative weight since the store was opened, and still has it.
  bool hasNegativeRows() const;

  /// How many keys the disk was asked for. Any thread may call it.
  uint64_t diskReads() const;
  size_t cachedBytes() const;
  /// The size of the whole store, or of one operator's tables and multisets, roughly.
  uint64_t approximateBytes() const;
  uint64_t approximateBytes(uint32_t stateId) const;

 private:
  Store(Store& whole, uint32_t lane);

  Table& tableAt(TableId id);
  /// Brings each table of at least `leastBytes` down to `percent` of its size.
  void shrinkTables(size_t leastBytes, size_t percent);

  Database& database_;
  std::shared_ptr<KeySpace> space_;
  uint32_t firstIndex_ = 0;  ///< Of this lane's tables.
  Reservation reservation_;
  size_t cachedBytes_ = 0;
  std::map<TableId, Table> tables_;
  std::map<TableId, Multiset> multisets_;
  std::map<uint32_t, std::unique_ptr<Store>> otherLanes_;
  std::vector<Store*> lanes_{this};
};

}  // namespace domino::state
