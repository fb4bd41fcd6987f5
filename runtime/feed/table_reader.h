// Reads the columns of a Source from the tables that have its rows, on any server.
#pragma once

#include "runtime/feed/layout.h"
#include "runtime/feed/read_ahead.h"
#include "runtime/shards/nodes/arrangement.h"

namespace domino::feed {

/// Several threads may use it at once. The arguments are as in Snapshot::read().
class TableReader {
 public:
  TableReader(const delta::Plan& plan, delta::OperatorId source, const Layout& layout,
              std::optional<int64_t> cutoff);

  void read(pg::Connection& connection, const shards::Portion& portion, const BatchGiver& give) const;

 private:
  struct Column {
    const kernel::Type& type;
    const ColumnLayout* layout;  ///< Null if it reads as NULL.
  };

  void count(pg::Connection& connection, const catalog::Leaf& table, RowGatherer& rows) const;
  void copy(pg::Connection& connection, const std::string& sql, RowGatherer& rows) const;

  std::vector<Column> columns_;
  /// The horizon's column, and the SQL of its least value.
  std::optional<std::pair<std::string, std::string>> bound_;
};

}  // namespace domino::feed
