#include "runtime/state/key_space.h"

#include <algorithm>
#include <utility>

#include "kernel/batch.h"
#include "kernel/endian.h"
#include "runtime/state/database.h"

namespace domino::state {
namespace {

using kernel::appendBigEndian;
using kernel::kBatchBytes;

constexpr std::string_view kStores = "s";
constexpr size_t kCellsAhead = 8;

std::string storePrefix(std::string_view id) {
  if (id.size() > UINT8_MAX) throw std::length_error("a store's id is longer than 255 bytes");
  std::string prefix(kStores);
  prefix.push_back(static_cast<char>(id.size()));
  return prefix.append(id);
}

/// Reads the cells' keys under a prefix, and gives the cells whose keys are not there.
std::vector<Cell*> readUnder(Disk& disk, const std::string& prefix, std::span<Cell* const> cells,
                             const std::function<void(Cell&, std::string_view)>& found) {
  std::string joined;
  for (const Cell* cell : cells) joined.append(prefix).append(cell->key());
  std::vector<std::string_view> keys;
  keys.reserve(cells.size());
  const char* next = joined.data();
  for (const Cell* cell : cells) next += keys.emplace_back(next, prefix.size() + cell->keySize).size();

  std::vector<Cell*> missing(cells.begin(), cells.end());
  disk.getMany(keys, [&](size_t i, std::string_view value) {
    missing[i] = nullptr;
    if (!value.empty()) found(*cells[i], value);
  });
  std::erase(missing, nullptr);
  return missing;
}

/// Appends a batch of the keys under `area`, without that prefix. Gives whether more may follow.
bool listUnder(Disk& disk, const std::string& area, std::string_view prefix, std::string_view from,
               std::vector<std::string>& keys) {
  const size_t limit = keys.size() + kernel::kBatchRows;
  size_t bytes = 0;
  const auto hasRoom = [&] { return keys.size() < limit && bytes < kBatchBytes; };
  disk.scan(area + std::string(prefix), area + std::string(from),
            [&](std::string_view key, std::string_view value) {
              keys.emplace_back(key.substr(area.size()));
              bytes += key.size() + value.size();
              return hasRoom();
            });
  return !hasRoom();
}

/// Writes keys that ascend, of about so many bytes. A few go through the batch, which is written whenever it
/// passes `batchBytes`, and keeps the last of them.
void writeAscending(Disk& disk, uint64_t bytes, Room::Claim claim,
                    const std::function<void(const Disk::Put&)>& produce, Disk::Batch& batch,
                    size_t batchBytes) {
  if (bytes >= Disk::kLeastSortedBytes) return disk.writeSorted(bytes, claim, produce);
  produce([&](std::string_view key, std::optional<std::string_view> value) {
    value ? batch.put(key, *value) : batch.erase(key);
    if (batch.bytes() > batchBytes) disk.write(batch, claim);
  });
}

}  // namespace

KeySpace::KeySpace(Disk& disk, std::string_view id, Footprint& footprint)
    : disk_(disk), footprint_(footprint), prefix_(storePrefix(id)) {
  if (const auto checkpoint = disk_.get(prefixOf(Area::Checkpoint))) {
    if (checkpoint->empty()) throw Corruption("the stored state is damaged: a checkpoint is empty");
    metadata_ = checkpoint->substr(1);
    checkpoint->front() != 0 ? adoptPending() : disk_.discard(prefixOf(Area::Pending));
  } else {
    disk_.discard(prefix_);
  }
  restartFootprint();
}

void KeySpace::restartFootprint() {
  footprint_.restart([&disk = disk_, prefix = prefixOf(metadata_ ? Area::Pending : Area::Main)] {
    return disk.approximateBytes(prefix);
  });
}

std::vector<std::string> KeySpace::list(Disk& disk) {
  std::vector<std::string> ids;
  for (std::string from;; from = pastPrefix(storePrefix(ids.back()))) {
    const size_t known = ids.size();
    disk.scan(kStores, from, [&](std::string_view key, std::string_view) {
      ids.emplace_back(key.substr(kStores.size() + 1, static_cast<uint8_t>(key[kStores.size()])));
      return false;
    });
    if (ids.size() == known) return ids;
  }
}

void KeySpace::drop(Disk& disk, std::string_view id) {
  disk.discard(storePrefix(id));
}

// A scan sees one moment, so the copy is what a crash would have left.
void KeySpace::copy(Disk& disk, std::string_view from, std::string_view to,
                    const std::function<void()>& poll) {
  const std::string source = storePrefix(from);
  const std::string target = storePrefix(to);
  Disk::Batch batch;
  disk.scan(source, {}, [&](std::string_view key, std::string_view value) {
    batch.put(target + std::string(key.substr(source.size())), value);
    if (batch.bytes() <= kBatchBytes) return true;
    poll();
    disk.write(batch);
    return true;
  });
  disk.write(batch);
}

std::string KeySpace::prefixOf(Area area, uint32_t stateId) const {
  std::string prefix = prefixOf(area);
  appendBigEndian(prefix, stateId);
  return prefix;
}

std::string KeySpace::prefixOf(Area area, TableId table) const {
  std::string prefix = prefixOf(area, table.stateId);
  appendBigEndian(prefix, table.index);
  prefix.push_back(static_cast<char>(table.kind));
  return prefix;
}

bool KeySpace::hasKeys(TableId table) {
  return metadata_ && disk_.hasPrefix(prefixOf(Area::Main, table));
}

bool KeySpace::isPending(TableId table) {
  const std::lock_guard lock(pendingMutex_);
  return pendingTables_.contains(table);
}

void KeySpace::read(TableId table, std::span<Cell* const> cells,
                    const std::function<void(Cell&, std::string_view)>& found) {
  reads_ += cells.size();
  std::vector<Cell*> notPending;
  if (isPending(table)) {
    notPending = readUnder(disk_, prefixOf(Area::Pending, table), cells, found);
    cells = notPending;
  }
  readUnder(disk_, prefixOf(Area::Main, table), cells, found);
}

std::vector<std::string> KeySpace::keys(TableId table, std::string_view prefix, std::string_view from) {
  std::vector<std::string> keys;
  // Past the last key of an area that has more, the list would have holes.
  std::optional<std::string> last;
  for (const Area area : {Area::Main, Area::Pending}) {
    const bool hasMore = listUnder(disk_, prefixOf(area, table), prefix, from, keys);
    if (hasMore && (!last || keys.back() < *last)) last = keys.back();
  }
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  if (last) keys.erase(std::upper_bound(keys.begin(), keys.end(), *last), keys.end());
  if (keys.size() > kernel::kBatchRows) keys.resize(kernel::kBatchRows);
  return keys;
}

uint64_t KeySpace::approximateBytes() {
  return disk_.approximateBytes(prefix_);
}

uint64_t KeySpace::approximateBytes(uint32_t stateId) {
  return disk_.approximateBytes(prefixOf(Area::Main, stateId)) +
         disk_.approximateBytes(prefixOf(Area::Pending, stateId));
}

void KeySpace::discard(uint32_t stateId) {
  disk_.discard(prefixOf(Area::Main, stateId));
}

// The pending keys stay until the last write, so that this can start over after a crash.
void KeySpace::adoptPending() {
  const std::string pending = prefixOf(Area::Pending);
  Disk::Batch batch;
  const auto produce = [&](const Disk::Put& put) {
    std::string target;
    disk_.scan(pending, {}, [&](std::string_view key, std::string_view value) {
      target = key;
      target[prefix_.size()] = static_cast<char>(Area::Main);
      put(target, value.empty() ? std::nullopt : std::optional(value));
      return true;
    });
  };
  writeAscending(disk_, disk_.approximateBytes(pending), Room::Claim::Upkeep, produce, batch, kBatchBytes);
  batch.erasePrefix(pending);
  batch.put(prefixOf(Area::Checkpoint), checkpointRecord(/*adopting=*/false));
  disk_.write(batch, Room::Claim::Upkeep);
  pendingTables_.clear();
}

Writer::Writer(KeySpace& space, bool atomic)
    : space_(space),
      atomic_(atomic),
      area_(atomic || !space.metadata_ ? KeySpace::Area::Main : KeySpace::Area::Pending) {}

void Writer::put(TableId table, std::vector<Cell*> cells) {
  if (area_ == KeySpace::Area::Pending) {
    const std::lock_guard lock(space_.pendingMutex_);
    space_.pendingTables_.insert(table);
  }
  held_[table] = std::move(cells);
  if (!atomic_) writeHeld(Room::Claim::Growth, std::nullopt);
}

void Writer::writeHeld(Room::Claim claim, const std::optional<std::string>& record) {
  const auto held = std::exchange(held_, {});
  const auto produce = [&](const Disk::Put& put) {
    if (record) put(space_.prefixOf(KeySpace::Area::Checkpoint), *record);
    for (const auto& [table, cells] : held) {
      std::string key = space_.prefixOf(area_, table);
      const size_t prefixSize = key.size();
      for (size_t i = 0; i < cells.size(); ++i) {
        // In the order of their keys, cells lie all over the memory.
        __builtin_prefetch(cells[std::min(i + 2 * kCellsAhead, cells.size() - 1)]);
        __builtin_prefetch(cells[std::min(i + kCellsAhead, cells.size() - 1)]->data);
        const Cell& cell = *cells[i];
        key.resize(prefixSize);
        key.append(cell.key());
        put(key,
            cell.size == 0 && area_ == KeySpace::Area::Main ? std::nullopt : std::optional(cell.value()));
      }
    }
  };
  uint64_t bytes = 0;
  for (const auto& [table, cells] : held) {
    for (const Cell* cell : cells) bytes += space_.prefix_.size() + cell->keySize + cell->size;
  }
  space_.footprint_.attempt(
      [&] { writeAscending(space_.disk_, bytes, claim, produce, batch_, atomic_ ? SIZE_MAX : kBatchBytes); });
  space_.footprint_.addState(bytes);
}

void Writer::flush() {
  space_.footprint_.attempt([&] { space_.disk_.write(batch_, Room::Claim::Growth); });
}

void Writer::checkpoint(std::string_view metadata) {
  space_.metadata_ = metadata;
  writeHeld(Room::Claim::Upkeep, space_.checkpointRecord(/*adopting=*/space_.hasPending()));
  space_.footprint_.attempt([&] { space_.disk_.write(batch_, Room::Claim::Upkeep); });
  if (space_.hasPending()) space_.adoptPending();
  space_.restartFootprint();
}

}  // namespace domino::state
