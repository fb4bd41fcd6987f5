// The SQL that writes a stream table which Citus has distributed.
//
// Citus sends each statement to all shards at once, and commits them with the stream's position in two
// phases. The workers lack our types and functions, so the rows are unpacked here, in a subquery that runs
// first.
#pragma once

#include "runtime/sink/digest.h"

namespace domino::sink {

class DistributedSql {
 public:
  /// SQL for what the rows of the table, `t`, have in common with a row `r` that has their types.
  struct Matches {
    std::string byLocator;
    std::string byAll;
  };
  /// `names` are the quoted names of the table's columns. `sent` gives a column of `r`, which is a row as it
  /// was sent to the write function, with its table's type.
  DistributedSql(pg::Connection& connection, kernel::Oid table, const Layout& layout,
                 std::vector<std::string> names, const ColumnSql& sent, Matches matches);

  /// The bodies of Layout's functions of these names.
  std::string write() const;
  std::string read() const;

  /// The position of the table's distribution column, if it has one.
  static std::optional<size_t> keyOf(pg::Connection& connection, kernel::Oid table);

 private:
  /// An expression for EXECUTE: the two texts, with the table's name at that time between them.
  std::string dynamic(std::string_view before, std::string_view after) const;
  std::string deleting(std::string_view rows, const std::string& match, bool knowsKeys) const;

  const kernel::Oid table_;
  const Layout& layout_;
  const Matches matches_;
  size_t key_;
  std::vector<std::string> names_;
  std::vector<std::string> sent_;
  std::string unpacked_;  ///< A select list.
};

}  // namespace domino::sink
