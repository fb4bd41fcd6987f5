// Compares a stream's table with PostgreSQL's answer to its query.
#pragma once

#include <string>
#include <vector>

#include "ir/open_order.h"
#include "kernel/environment.h"
#include "runtime/postgres/connection.h"

namespace domino::cli {

struct Difference {
  int64_t rows = 0;   ///< In PostgreSQL's answer.
  int64_t count = 0;  ///< Of rows on one side only.
  /// The first of those, as `- row` if the stream lacks it and `+ row` if only the stream has it.
  std::vector<std::string> examples;
  /// The columns that were left out, because the query leaves them open and some of their values differ.
  std::vector<std::string> ignored;
};

struct Side {
  pg::Connection& connection;  ///< In a transaction.
  std::string relation;        ///< As SQL.
};

/// Call it on each side before its transaction. The query, and the checks of the table's domains, then run as
/// the table's owner, if the caller has that role's privileges.
void prepareComparison(pg::Connection& connection, const std::string& table);

/// Values that are equal by their type's `=` match. If the query adds floats, so do those that differ by no
/// more than the order of the additions can explain. So do values that differ only in an order that it leaves
/// open.
Difference compare(const Side& query, const Side& table, const kernel::Settings& settings,
                   const ir::OpenOrder& open, int examples);

}  // namespace domino::cli
