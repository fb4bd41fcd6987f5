#include "runtime/dataflow/shares.h"

namespace domino::dataflow {

Records SharedKeys::of(ShareId share, Records records) {
  keys_.reset();
  records_.assign(records.begin(), records.end());
  prefixKeys(records_, share, keys_);
  return records_;
}

void SharedKeys::release() {
  discard(records_);
  keys_ = {};
}

void Shares::take(ShareId share, const std::function<void(Records)>& consume) {
  std::vector<Record> taken;
  kernel::Arena copies;
  const auto copy = [&](std::string_view bytes) { return Bytes::of(copies.copy(bytes)); };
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

}  // namespace domino::dataflow
