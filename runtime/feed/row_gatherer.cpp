#include "runtime/feed/row_gatherer.h"

namespace domino::feed {

kernel::Batch GatheredBatch::view() const {
  kernel::Batch batch{static_cast<uint32_t>(changes.size()), changes.data(), {}};
  for (const kernel::ColumnBuilder& column : columns) batch.columns.push_back(column.view());
  return batch;
}

RowGatherer::RowGatherer(const std::vector<kernel::Rep>& reps, Consumer consume)
    : columns_(reps.begin(), reps.end()), consume_(std::move(consume)) {}

void RowGatherer::read(size_t column, WireReader& wire) {
  const std::optional<std::string_view> value = wire.value();
  if (!value) return addNull(column);
  columns_[column].append(*value);
  bytes_ += value->size();
}

void RowGatherer::endRow() {
  if (++rows_ == kernel::kBatchRows || bytes_ > kernel::kBatchBytes) flush();
}

void RowGatherer::flush() {
  if (rows_ == 0) return;
  consume_({columns_, std::vector(rows_, kernel::Change::Insert)});
  for (kernel::ColumnBuilder& column : columns_) column.clear();
  rows_ = 0;
  bytes_ = 0;
}

}  // namespace domino::feed
