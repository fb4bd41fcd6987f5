// A bigint that is the same for rows with the same locator, and the index by which such rows are found.
//
// It uses no function of ours, so the index outlives the stream; and it is never NULL or too large for an
// index.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/sink/layout.h"

namespace domino::sink {

/// The SQL for the column at a position.
using ColumnSql = std::function<std::string(size_t)>;

class Digest {
 public:
  /// Asks the server how each of the locator's types can be hashed. It is a constant unless the layout's
  /// access is by digest.
  Digest(pg::Connection& connection, const Layout& layout);

  std::string sql(const ColumnSql& column) const;
  /// Whether the column holds composites. Stored ones keep their old bytes when their type's fields change.
  bool hasFields(size_t position) const { return fields_.contains(position); }
  /// Makes the table's index unless it is there, and drops those of other digests.
  void index(pg::Connection& connection, kernel::Oid table, const ColumnSql& column) const;

 private:
  /// A column is hashed as `before` column `after`.
  struct Term {
    size_t position;
    std::string before;
    std::string after;
  };
  static std::optional<Term> termFor(pg::Connection& connection, const kernel::Type& type);

  std::vector<Term> terms_;
  std::map<size_t, std::string> fields_;  ///< By position; the hash of a stored value changes with them.
  bool isInteger_ = false;
};

}  // namespace domino::sink
