// The values of a query that gives one column.
#pragma once

#include <concepts>
#include <optional>
#include <string>

#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// As a vector or a set, of strings or of integers.
template <typename Values>
Values firstColumn(const pg::Result& rows) {
  using Value = Values::value_type;
  Values values;
  for (int row = 0; row < rows.rows(); ++row) {
    if constexpr (std::integral<Value>) {
      values.insert(values.end(), static_cast<Value>(rows.integer(row, 0)));
    } else {
      values.insert(values.end(), rows.text(row, 0));
    }
  }
  return values;
}

/// Nothing for NULL, or if there is no row.
inline std::optional<std::string> firstValue(const pg::Result& rows) {
  return rows.rows() == 0 || rows.isNull(0, 0) ? std::nullopt : std::optional(rows.text(0, 0));
}

}  // namespace domino::catalog
