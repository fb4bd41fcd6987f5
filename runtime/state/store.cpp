#include "runtime/state/store.h"

#include <algorithm>

#include "runtime/state/key_space.h"

namespace domino::state {
namespace {

/// A cache this small is not worth shrinking.
constexpr size_t kNegligibleBytes = 16 << 10;

}  // namespace

Store::Store(Database& database, std::string_view id)
    : database_(database),
      space_(std::make_shared<KeySpace>(database.disk(), id, database.footprint())),
      reservation_(database.memory()) {}

Store::Store(Store& whole, uint32_t lane)
    : database_(whole.database_),
      space_(whole.space_),
      firstIndex_(lane << 16),
      reservation_(database_.memory()) {}

const std::optional<std::string>& Store::metadata() const {
  return space_->metadata();
}

Store& Store::lane(uint32_t number) {
  if (number == 0) return *this;
  std::unique_ptr<Store>& lane = otherLanes_[number];
  if (!lane) {
    lane.reset(new Store(*this, number));
    lanes_.push_back(lane.get());
  }
  return *lane;
}

Table& Store::tableAt(TableId id) {
  id.index += firstIndex_;
  return tables_.try_emplace(id, *space_, id, cachedBytes_).first->second;
}

Table& Store::table(uint32_t stateId, uint32_t index) {
  return tableAt({stateId, index, TableId::Kind::Plain});
}

Multiset& Store::multiset(uint32_t stateId, uint32_t index, Multiset::Order order) {
  const TableId id{stateId, index, TableId::Kind::Roots};
  Table& nodes = tableAt({stateId, index, TableId::Kind::Nodes});
  Multiset& set = multisets_.try_emplace(id, tableAt(id), nodes).first->second;
  set.order_ = std::move(order);
  return set;
}

bool Store::relieve() {
  reservation_.set(cachedBytes_);
  if (cachedBytes_ <= kNegligibleBytes || !reservation_.shouldShrink()) return false;
  // Small tables stay whole, and so go on without asking the disk. Together they hold at most a quarter.
  shrinkTables(cachedBytes_ / (4 * tables_.size()), /*percent=*/50);
  return true;
}

void Store::release() {
  for (Store* lane : lanes_) lane->shrinkTables(0, /*percent=*/0);
}

void Store::shrinkTables(size_t leastBytes, size_t percent) {
  for (auto& [id, set] : multisets_) set.parkCursors();
  Writer writer(*space_);
  for (auto& [id, table] : tables_) {
    if (table.cachedBytes() < leastBytes) continue;
    table.writeDirty(writer);
    table.shrinkTo(table.cachedBytes() * percent / 100);
  }
  writer.flush();
  reservation_.set(cachedBytes_);
}

void Store::checkpoint(std::string_view metadata, const Share& share) {
  // Until there is a checkpoint, all that is written is void in a crash, so each table may go by itself.
  if (share && !space_->metadata()) {
    std::vector<Table*> large;
    for (Store* lane : lanes_) {
      for (auto& [id, table] : lane->tables_) {
        if (table.cachedBytes() > Disk::kLeastSortedBytes) large.push_back(&table);
      }
    }
    std::ranges::sort(large, std::greater(), &Table::cachedBytes);
    share(large.size(), [&](size_t i) {
      Writer own(*space_);
      large[i]->writeDirty(own);
      own.flush();
    });
  }
  Writer writer(*space_, /*atomic=*/!space_->hasPending());
  for (Store* lane : lanes_) {
    for (auto& [id, table] : lane->tables_) table.writeDirty(writer);
    lane->reservation_.set(lane->cachedBytes_);
  }
  writer.checkpoint(metadata);
}

bool Store::hasNegativeRows() const {
  return std::ranges::any_of(lanes_, [](const Store* lane) {
    return std::ranges::any_of(lane->multisets_,
                               [](const auto& entry) { return entry.second.negativeRows() > 0; });
  });
}

uint64_t Store::diskReads() const {
  return space_->reads();
}

size_t Store::cachedBytes() const {
  size_t bytes = 0;
  for (const Store* lane : lanes_) bytes += lane->cachedBytes_;
  return bytes;
}

void Store::discard(uint32_t stateId) {
  space_->discard(stateId);
}

uint64_t Store::approximateBytes() const {
  return std::max<uint64_t>(cachedBytes(), space_->approximateBytes());
}

uint64_t Store::approximateBytes(uint32_t stateId) const {
  uint64_t cached = 0;
  for (const Store* lane : lanes_) {
    for (const auto& [id, table] : lane->tables_) {
      if (id.stateId == stateId) cached += table.cachedBytes();
    }
  }
  return std::max(cached, space_->approximateBytes(stateId));
}

}  // namespace domino::state
