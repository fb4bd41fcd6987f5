// Changes of one table, by column.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/datum.h"

namespace domino::kernel {

/// A batch is closed once it has reached either.
inline constexpr uint32_t kBatchRows = 1024;
inline constexpr size_t kBatchBytes = size_t{1} << 20;

/// The low bit is set for a retraction. An update is UpdateOld, if the WAL has the old row, then UpdateNew.
enum class Change : uint8_t { Insert, Delete, UpdateNew, UpdateOld };

/// A view of one column. `values` is aligned to 8 bytes, and is zero in the rows that are NULL.
struct Column {
  const uint8_t* valid;  ///< Bit (row % 8) of byte (row / 8) is set unless the row is NULL.
  /// An array of the Rep's C++ type. Bytes: rows + 1 uint32 offsets into `heap`.
  /// Numeric: in the wide form, `coefficient` is an offset into `heap`.
  const void* values;
  const char* heap;
};

/// A view of about a thousand rows.
struct Batch {
  uint32_t rows = 0;
  const Change* changes = nullptr;
  std::vector<Column> columns;
};

/// Gathers one column from values in PostgreSQL's binary transfer format.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Rep rep);

  /// Throws std::runtime_error if the bytes are no value of the Rep.
  void append(std::string_view wire);
  void appendNull();
  /// Rows `begin` to `end` of a column of the same Rep.
  void append(const Column& column, uint32_t begin, uint32_t end);
  void clear();

  Rep rep() const { return rep_; }
  Column view() const {
    return {reinterpret_cast<const uint8_t*>(valid_.data()), values_.data(), heap_.data()};
  }
  std::string_view valid() const { return valid_; }
  std::string_view values() const { return {values_.data(), used_}; }
  std::string_view heap() const { return heap_; }

 private:
  /// Gives the place of its value, where there is room for a whole Datum.
  char* addRow(bool isValid);
  void moveToHeap(Numeric& value);

  Rep rep_;
  uint32_t rows_ = 0;
  std::string valid_;
  std::vector<char> values_;
  size_t used_ = 0;  ///< Of `values_`.
  std::string heap_;
};

/// Reads one value; false if it is NULL.
bool readColumn(const Column& column, Rep rep, uint32_t row, Datum& value);

}  // namespace domino::kernel
