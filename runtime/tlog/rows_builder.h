#pragma once

#include <vector>

#include "runtime/tlog/tick.h"

namespace domino::tlog {

/// Gathers the changes of one table for a Rows frame.
class RowsBuilder {
 public:
  explicit RowsBuilder(std::vector<ColumnHeader> header) : header_(std::move(header)) {
    columns_.reserve(header_.size());
    for (const ColumnHeader& column : header_) columns_.emplace_back(column.rep);
  }

  /// The caller then appends one value to each column.
  void beginRow(kernel::Change change, Commit commit) {
    if (runs_.empty() || runs_.back().commit.lsn != commit.lsn) runs_.push_back({rows(), commit});
    changes_.push_back(change);
  }
  kernel::ColumnBuilder& column(size_t index) { return columns_[index]; }
  void noteMissingOldRow() { hasOldRows_ = false; }

  void clear() {
    for (kernel::ColumnBuilder& column : columns_) column.clear();
    runs_.clear();
    changes_.clear();
    hasOldRows_ = true;
  }

  uint32_t rows() const { return static_cast<uint32_t>(changes_.size()); }
  const std::vector<ColumnHeader>& header() const { return header_; }
  const std::vector<kernel::ColumnBuilder>& columns() const { return columns_; }
  const std::vector<Rows::Run>& runs() const { return runs_; }
  const std::vector<kernel::Change>& changes() const { return changes_; }
  bool hasOldRows() const { return hasOldRows_; }

 private:
  std::vector<ColumnHeader> header_;
  std::vector<kernel::ColumnBuilder> columns_;
  std::vector<Rows::Run> runs_;
  std::vector<kernel::Change> changes_;
  bool hasOldRows_ = true;
};

}  // namespace domino::tlog
