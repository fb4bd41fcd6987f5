// Comparing a stream with PostgreSQL's own answer. Each function gives a description of the difference, which
// is empty if there is none.
//
// Rows compare as multisets, numerics by value, and floats to 11 digits (5 for `real`).
#pragma once

#include <string>

#include "runtime/postgres/connection.h"

namespace domino::testing {

/// The values are read as the types of `actual`.
std::string rowDifference(const pg::Result& actual, const pg::Result& expected);
/// Of the columns' names and types.
std::string columnDifference(const pg::Result& actual, const pg::Result& expected);

/// After domino.sync(), between the stream's rows and the query's. `stream` is a name in SQL.
std::string streamDifference(pg::Connection& connection, const std::string& stream, const std::string& query);

}  // namespace domino::testing
