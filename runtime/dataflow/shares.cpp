#include "runtime/dataflow/shares.h"

namespace domino::dataflow {

Records SharedKeys::of(ShareId share, Records records) {
  keys_.reset();
  records_.assign(records.begin(), records.end());
  for (Record& record : records_) {
    char* key = keys_.allocate(sizeof share + record.key.size);
    std::memcpy(key, &share, sizeof share);
    record.key.view().copy(key + sizeof share, record.key.size);
    record.key = {key, sizeof share + record.key.size};
  }
  return records_;
}

void SharedKeys::release() {
  discard(records_);
  keys_ = {};
}

void Shares::take(ShareId share, const std::function<void(Records)>& consume) {
  std::vector<Record> taken;
  kernel::Arena copies;
  const auto copy = [&](std::string_view bytes) {
    char* kept = copies.allocate(bytes.size());
    return Bytes{kept, bytes.copy(kept, bytes.size())};
  };
  const auto handOver = [&] {
    add(share, taken);
    consume(taken);
    taken.clear();
    copies.reset();
    workspace_.pollAndEvict();
  };
  state::Multiset::Cursor cursor(set_);
  forEachKey(workspace_, set_.scanKeys(bytesOf(share)), [&](const std::string& key) {
    for (cursor.first(key); cursor.valid(); cursor.next()) {
      taken.push_back(
          {-cursor.weight(), copy(std::string_view(key).substr(sizeof share)), copy(cursor.row())});
      if (taken.size() == kernel::kBatchRows || copies.used() > kernel::kBatchBytes) handOver();
    }
  });
  if (!taken.empty()) handOver();
}

void Shares::forEach(const std::function<void(ShareId, const Record&)>& visit) {
  state::Multiset::Cursor cursor(set_);
  forEachKey(workspace_, set_.scanKeys(), [&](const std::string& key) {
    for (cursor.first(key); cursor.valid(); cursor.next()) {
      visit(load<ShareId>(key.data()),
            {cursor.weight(), Bytes::of(std::string_view(key).substr(sizeof(ShareId))),
             Bytes::of(cursor.row())});
      workspace_.pollAndEvict();
    }
  });
}

void forEachKey(Workspace& workspace, state::Table::Scan scan,
                const std::function<void(const std::string&)>& visit) {
  for (auto cells = scan.next(); !cells.empty(); cells = scan.next()) {
    std::vector<std::string> keys;
    for (const state::Cell* cell : cells) keys.emplace_back(cell->key());
    for (const std::string& key : keys) visit(key);
    workspace.pollAndEvict();
  }
}

}  // namespace domino::dataflow
