// Compares a stream's table with PostgreSQL's answer to its query.
#pragma once

#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::cli {

struct Difference {
  int64_t rows = 0;   ///< In PostgreSQL's answer.
  int64_t count = 0;  ///< Of rows on one side only.
  /// The first of those, as `- row` if the stream lacks it and `+ row` if it should.
  std::vector<std::string> examples;
};

struct Side {
  pg::Connection& connection;  ///< In a transaction.
  std::string relation;        ///< As SQL.
};

/// Values that are equal by their type's `=` match. If the query adds floats, so do those that differ by no
/// more than the order of the additions can explain.
Difference compare(const Side& query, const Side& table, int examples);

}  // namespace domino::cli
