// Makes batches of a table's rows that come one by one in PostgreSQL's binary format.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "kernel/batch.h"
#include "kernel/wire_reader.h"

namespace domino::feed {

using kernel::WireReader;

/// A batch that owns its bytes.
struct GatheredBatch {
  std::vector<kernel::ColumnBuilder> columns;
  std::vector<kernel::Change> changes;

  kernel::Batch view() const;
};

/// The rows are all inserts.
class RowGatherer {
 public:
  using Consumer = std::function<void(GatheredBatch)>;
  RowGatherer(const std::vector<kernel::Rep>& reps, Consumer consume);

  /// Reads a length and then the value, for one column. Each column gets one value or NULL a row.
  void read(size_t column, WireReader& wire);
  void addNull(size_t column) { columns_[column].appendNull(); }
  void endRow();
  /// Gives the consumer the rows that are left.
  void flush();

 private:
  std::vector<kernel::ColumnBuilder> columns_;
  Consumer consume_;
  uint32_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace domino::feed
