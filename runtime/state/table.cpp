#include "runtime/state/table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/state/bytes.h"
#include "runtime/state/cell_map.h"
#include "runtime/state/key_space.h"

namespace domino::state {
namespace {

/// A map of this size stays in the processor's cache, where prefetching only costs.
constexpr size_t kResidentBytes = 512 << 10;
constexpr size_t kPrefetchGroup = 64;

/// Sets each cell to the cached one, or else to what `miss(key, hash)` gives.
template <typename Miss>
[[gnu::flatten]] void probe(const CellMap& map, std::span<const kernel::Record> records, Cell** cells,
                            Miss miss) {
  const auto resolve = [&](size_t i, uint32_t hash) {
    const std::string_view key = records[i].key.view();
    Cell* cell = map.find(key, hash);
    if (cell != nullptr) [[likely]] {
      cell->reused = true;
    } else {
      cell = miss(key, hash);
    }
    cells[i] = cell;
  };

  if (map.bytes() <= kResidentBytes) {
    for (size_t i = 0; i < records.size(); ++i) resolve(i, CellMap::hash(records[i].key.view()));
    return;
  }
  std::array<uint32_t, kPrefetchGroup> hashes;
  for (size_t first = 0; first < records.size(); first += kPrefetchGroup) {
    const size_t count = std::min(kPrefetchGroup, records.size() - first);
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = CellMap::hash(records[first + i].key.view());
      map.prefetchSlot(hashes[i]);
    }
    for (size_t i = 0; i < count; ++i) map.prefetchCell(hashes[i]);
    for (size_t i = 0; i < count; ++i) resolve(first + i, hashes[i]);
  }
}

kernel::Record recordOf(std::string_view key) {
  return {0, kernel::Bytes::of(key), {}};
}

}  // namespace

Table::Table(KeySpace& space, TableId id, size_t& cachedBytes)
    : space_(space), id_(id), cells_(std::make_unique<CellMap>(cachedBytes)) {
  if (!space.hasKeys(id)) evicted_.emplace(cachedBytes);
}

Table::~Table() = default;

void Table::fetch(std::span<const kernel::Record> records, Cell** cells, bool keepsAbsent) {
  std::vector<Cell*> unknown;
  probe(*cells_, records, cells, [&](std::string_view key, uint32_t hash) -> Cell* {
    if (!evicted_ || (!evicted_->empty() && evicted_->mayContain(hash)))
      return unknown.emplace_back(&cells_->insert(key, hash));
    return keepsAbsent ? &cells_->insert(key, hash) : nullptr;
  });
  if (!unknown.empty()) load(unknown);
}

void Table::lookup(std::span<const kernel::Record> records, Cell** cells) {
  fetch(records, cells, /*keepsAbsent=*/true);
}

Cell& Table::lookup(std::string_view key) {
  Cell* cell = cells_->find(key, CellMap::hash(key));
  if (cell != nullptr) {
    cell->reused = true;
    return *cell;
  }
  const kernel::Record record = recordOf(key);
  lookup({&record, 1}, &cell);
  return *cell;
}

void Table::find(std::span<const kernel::Record> records, Cell** cells) {
  fetch(records, cells, /*keepsAbsent=*/false);
  for (Cell*& cell : std::span(cells, records.size())) {
    if (cell != nullptr && cell->size == 0) cell = nullptr;
  }
}

Cell* Table::find(std::string_view key) {
  const kernel::Record record = recordOf(key);
  Cell* cell = nullptr;
  find({&record, 1}, &cell);
  return cell;
}

void Table::load(std::span<Cell* const> cells) {
  space_.read(id_, cells, [&](Cell& cell, std::string_view value) {
    cells_->resize(cell, value.size());
    value.copy(cell.data, value.size());
    cell.stored = true;
  });
}

void Table::resize(Cell& cell, size_t size) {
  const size_t oldSize = cell.size;
  cells_->resize(cell, size);
  if (size > oldSize) std::memset(cell.data + oldSize, 0, size - oldSize);
  markDirty(cell);
}

void Table::assign(Cell& cell, std::string_view value) {
  cells_->resize(cell, value.size());
  value.copy(cell.data, value.size());
  markDirty(cell);
}

size_t Table::cachedBytes() const {
  return cells_->bytes() + (evicted_ ? evicted_->bytes() : 0);
}

void Table::writeDirty(Writer& writer) {
  std::vector<std::pair<uint64_t, Cell*>> changed;
  changed.reserve(dirty_.size());
  for (Cell* cell : dirty_) {
    cell->dirty = false;
    if (cell->size > 0 || cell->stored) changed.emplace_back(leadingBytes(cell->key()), cell);
    cell->stored = cell->size > 0;
  }
  std::vector<Cell*> cells = std::exchange(dirty_, {});
  if (changed.empty()) return;
  std::ranges::sort(changed, [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : a.second->key() < b.second->key();
  });
  cells.clear();
  for (const auto& [order, cell] : changed) cells.push_back(cell);
  writer.put(id_, std::move(cells));
}

void Table::shrinkTo(size_t bytes) {
  const size_t cells = cells_->count();
  cells_->shrinkTo(bytes, [&](const Cell& cell) {
    if (evicted_) evicted_->add(cell.hash, cells);
  });
  // Past this, cells make better use of the memory.
  if (evicted_ && evicted_->bytes() > bytes / 2) evicted_.reset();
}

Table::Scan::Scan(Table& table, std::string_view prefix) : table_(table), prefix_(prefix) {
  // Only the disk has the keys in an order that outlasts evictions.
  Writer writer(table.space_);
  table.writeDirty(writer);
  writer.flush();
}

std::span<Cell* const> Table::Scan::next() {
  cells_.clear();
  while (cells_.empty()) {
    const std::vector<std::string> keys = table_.space_.keys(table_.id_, prefix_, from_);
    if (keys.empty()) break;
    from_ = keys.back() + '\0';
    std::vector<kernel::Record> records;
    records.reserve(keys.size());
    for (const std::string& key : keys) records.push_back(recordOf(key));
    cells_.resize(keys.size());
    table_.find(records, cells_.data());
    std::erase(cells_, nullptr);
  }
  return cells_;
}

}  // namespace domino::state
