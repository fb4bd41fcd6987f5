// Makes batches of a table's rows that come one by one in PostgreSQL's binary format.
#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "kernel/batch.h"

namespace domino::stream {

/// Reads big-endian fields. Throws std::runtime_error past the end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}
  bool atEnd() const { return rest_.empty(); }
  std::string_view bytes(size_t size) {
    if (size > rest_.size()) throw std::runtime_error("a row from the server is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename Integer>
  Integer read() {
    std::make_unsigned_t<Integer> value = 0;
    for (char byte : bytes(sizeof(Integer))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<Integer>(value);
  }

 private:
  std::string_view rest_;
};

class RowGatherer {
 public:
  using Consumer = std::function<void(const kernel::Batch&)>;
  RowGatherer(const std::vector<kernel::Rep>& reps, Consumer consume);

  /// Reads a length and then the value, for one column. Each column gets one value or NULL a row.
  void read(size_t column, WireReader& wire);
  void addNull(size_t column) { columns_[column].appendNull(); }
  void endRow();
  /// Gives the consumer the rows that are left, as inserts.
  void flush();

 private:
  std::vector<kernel::ColumnBuilder> columns_;
  Consumer consume_;
  uint32_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace domino::stream
