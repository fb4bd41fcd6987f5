#include "cli/verify/difference.h"

#include <fmt/format.h>

namespace domino::cli {
namespace {

constexpr int64_t kFloat4 = 700;
constexpr int64_t kFloat8 = 701;

bool hasEquality(pg::Connection& connection, const std::string& column) {
  try {
    connection.execute(fmt::format(
        "SAVEPOINT probe; SELECT DISTINCT {0} FROM pg_temp.expected ORDER BY 1 LIMIT 0; RELEASE probe",
        column));
    return true;
  } catch (const pg::Error& error) {
    if (error.sqlState != "42883") throw;
    connection.execute("ROLLBACK TO probe");
    return false;
  }
}

/// Rows whose text is on both sides cancel. The others are paired by their keys, and in the order of their
/// floats.
std::string differenceSql(const Side& query, const Side& table, const pg::Result& columns) {
  const bool addsFloats = query.connection
                              .query(
                                  R"(SELECT pg_catalog.pg_get_viewdef($1::pg_catalog.regclass::pg_catalog.oid)
                   OPERATOR(pg_catalog.~) '\m(sum|avg|var\w*|stddev\w*|co[vr]\w*|regr_\w*)\(')",
                                  {query.relation})
                              .boolean(0, 0);
  std::string keys = "(SELECT 1)";
  std::string floats = "line";
  std::string differ = "count(*) = 1";
  for (int i = 0; i < columns.rows(); ++i) {
    const std::string column = pg::quoteIdentifier(columns.view(i, 0));
    const int64_t type = columns.integer(i, 1);
    if (addsFloats && (type == kFloat4 || type == kFloat8)) {
      keys += fmt::format(", (r).{} IS NULL", column);
      floats = fmt::format("(r).{}, {}", column, floats);
      differ += fmt::format(
          " OR min({0}) <> max({0}) AND (greatest(abs(min({0})), abs(max({0}))) >= 'Infinity'"
          " OR max({0})::numeric - min({0})::numeric > {1} * (1e-3 + abs(max({0})::numeric)))",
          "(r)." + column, type == kFloat4 ? "1e-3" : "1e-9");
    } else {
      keys += fmt::format(", (r).{}{}", column, hasEquality(table.connection, column) ? "" : "::text");
    }
  }
  return fmt::format(R"(
    WITH lines AS (SELECT ROW(e.*)::text COLLATE "C" AS line, -1 AS side FROM pg_temp.expected e
                   UNION ALL SELECT ROW(t.*)::text, 1 FROM {0} t),
    surplus AS (SELECT line, sum(side) AS copies FROM lines GROUP BY line HAVING sum(side) <> 0),
    leftover AS MATERIALIZED (SELECT line, copies > 0 AS extra, line::pg_temp.expected AS r
                              FROM surplus, generate_series(1, abs(copies))),
    ranked AS (SELECT *, row_number() OVER (PARTITION BY extra, {1} ORDER BY {2}) AS rank FROM leftover),
    pairs AS (SELECT array_agg(CASE WHEN extra THEN '+ ' ELSE '- ' END || line) AS pair
              FROM ranked GROUP BY rank, {1} HAVING {3})
    SELECT count(*) OVER (), line FROM pairs, unnest(pair) line ORDER BY substr(line, 3), line LIMIT greatest($1, 1))",
                     table.relation, keys, floats, differ);
}

}  // namespace

Difference compare(const Side& query, const Side& table, int examples) {
  table.connection.execute(
      fmt::format("SET LOCAL extra_float_digits = 3; CREATE TEMP TABLE expected AS TABLE {} WITH NO DATA",
                  table.relation));
  const pg::Result columns = table.connection.execute(
      "SELECT attname, atttypid, bool_and(t.typsend <> 0 AND e.typsend IS DISTINCT FROM 0::regproc) OVER ()"
      " FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type e ON e.oid = t.typelem"
      " WHERE attrelid = 'pg_temp.expected'::regclass AND attnum > 0 ORDER BY attnum");
  const std::string format = columns.boolean(0, 2) ? "binary" : "text";
  table.connection.copyIn(
      fmt::format("COPY pg_temp.expected FROM STDIN (FORMAT {})", format), [&](const auto& write) {
        query.connection.copyOut(fmt::format("COPY (TABLE {}) TO STDOUT (FORMAT {})", query.relation, format),
                                 write);
      });

  Difference difference;
  difference.rows = table.connection.execute("SELECT count(*) FROM pg_temp.expected").integer(0, 0);
  const pg::Result lines = table.connection.query(differenceSql(query, table, columns), {examples});
  if (lines.rows() > 0) difference.count = lines.integer(0, 0);
  for (int i = 0; i < std::min(lines.rows(), examples); ++i) difference.examples.push_back(lines.text(i, 1));
  return difference;
}

}  // namespace domino::cli
