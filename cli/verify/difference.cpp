#include "cli/verify/difference.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/type.h"
#include "runtime/postgres/live_catalog.h"

namespace domino::cli {
namespace {

namespace oid = kernel::oid;

bool hasEquality(const Side& table, const std::string& column) {
  pg::Connection& connection = table.connection;
  try {
    connection.execute(
        fmt::format("SAVEPOINT probe; SELECT DISTINCT (NULL::{}).{} ORDER BY 1 LIMIT 0; RELEASE probe",
                    table.relation, column));
    return true;
  } catch (const pg::Error& error) {
    if (error.sqlState != "42883") throw;
    connection.execute("ROLLBACK TO probe");
    return false;
  }
}

struct Column {
  std::string name;  ///< Quoted.
  bool isInexact;
  bool isFloat4;
  bool hasEquality;
  ir::Openness openness;
};

std::vector<Column> columnsOf(const Side& table, const ir::OpenOrder& open) {
  const pg::Result rows = table.connection.query(
      "SELECT attname, atttypid FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0"
      " AND NOT attisdropped ORDER BY attnum",
      {table.relation});
  std::vector<Column> columns;
  for (int i = 0; i < rows.rows(); ++i) {
    const std::string name = pg::quoteIdentifier(rows.view(i, 0));
    const int64_t type = rows.integer(i, 1);
    columns.push_back({name, open.addsFloats && (type == oid::Float4 || type == oid::Float8),
                       type == oid::Float4, hasEquality(table, name), open.columns.at(i)});
  }
  return columns;
}

/// What is left of a value once the order of its parts is forgotten.
std::string sortedParts(const std::string& value, ir::Openness openness) {
  const char* part = openness == ir::Openness::Elements ? R"([^][{}(),:"\\[:space:]]+)" : ".";
  return fmt::format(
      R"({0} IS NULL, ARRAY(SELECT part[1] FROM regexp_matches({0}::text COLLATE "C", {1}, 'g') part ORDER BY 1))",
      value, pg::quoteLiteral(part));
}

/// Where row security is forced on the table's owner, the view through which it is written has all its rows.
std::string allRowsOf(const Side& table) {
  return table.connection
      .query(R"(
      SELECT coalesce(min(format('domino_queries.%I', relname)), $2) FROM pg_depend, pg_rewrite w, pg_class c
      WHERE refobjid = $1::regclass AND (classid, objid) = (w.tableoid, w.oid) AND c.oid = ev_class AND relname ~ '[$]table$'
        AND relnamespace = 'domino_queries'::regnamespace AND reloptions @> '{security_invoker=false}')",
             {table.relation, table.relation})
      .text(0, 0);
}

/// Rows whose text is on both sides cancel. The others are paired by their keys, and in the order of their
/// floats.
std::string differenceSql(const Side& table, const std::string& rows, const std::vector<Column>& columns,
                          bool isStrict, int examples) {
  std::string keys = "(SELECT 1)";
  std::string floats = "line";
  std::string differ = "count(*) = 1";
  for (const Column& column : columns) {
    const std::string value = "(r)." + column.name;
    const ir::Openness openness = isStrict ? ir::Openness::Fixed : column.openness;
    if (openness == ir::Openness::Any) continue;
    if (openness == ir::Openness::Numbering) {
      differ += fmt::format(
          " OR bool_or({0} IN (SELECT {0} FROM leftover GROUP BY 1 HAVING count(*) <> 2 * sum(extra::int)))",
          value);
    } else if (openness != ir::Openness::Fixed) {
      keys += ", " + sortedParts(value, openness);
    } else if (column.isInexact) {
      keys += fmt::format(", {} IS NULL", value);
      floats = fmt::format("{}, {}", value, floats);
      differ += fmt::format(
          " OR min({0}) <> max({0}) AND (greatest(abs(min({0})), abs(max({0}))) >= 'Infinity'"
          " OR max({0})::numeric - min({0})::numeric > {1} * (1e-3 + abs(max({0})::numeric)))",
          value, column.isFloat4 ? "1e-3" : "1e-9");
    } else {
      keys += fmt::format(", {}{}", value, column.hasEquality ? "" : "::text");
    }
  }
  return fmt::format(R"(
    WITH stored AS MATERIALIZED (SELECT ROW(t.*)::text, 1 FROM {5} t),
    lines AS (SELECT line COLLATE "C", -1 AS side FROM pg_temp.expected
                   UNION ALL TABLE stored),
    surplus AS (SELECT line, sum(side) AS copies FROM lines GROUP BY line HAVING sum(side) <> 0),
    leftover AS MATERIALIZED (SELECT line, copies > 0 AS extra, line::{0} AS r
                              FROM surplus, generate_series(1, abs(copies))),
    ranked AS (SELECT *, row_number() OVER (PARTITION BY extra, {1} ORDER BY {2}) AS rank FROM leftover),
    pairs AS (SELECT array_agg(CASE WHEN extra THEN '+ ' ELSE '- ' END || line) AS pair
              FROM ranked GROUP BY rank, {1} HAVING {3})
    SELECT count(*) OVER (), line FROM pairs, unnest(pair) line ORDER BY substr(line, 3), line LIMIT {4})",
                     table.relation, keys, floats, differ, std::max(examples, 1), rows);
}

/// Call it last: no SQL of ours may then look up a name.
void adoptAll(pg::Connection& connection, const kernel::Settings& settings) {
  pg::adoptSettings(connection, settings);
  for (const auto& [name, value] : settings.values) {
    if (pg::isSyntaxSetting(name))
      connection.query("SELECT pg_catalog.set_config($1, $2, true)", {name, value});
  }
}

}  // namespace

void prepareComparison(pg::Connection& connection, const std::string& table) {
  connection.execute(
      "CREATE FUNCTION pg_temp.as_owner(command text) RETURNS SETOF record LANGUAGE plpgsql SECURITY DEFINER"
      " AS 'BEGIN RETURN QUERY EXECUTE command; END'");
  const pg::Result owner = connection.query(
      "SELECT relowner::regrole FROM pg_class WHERE oid = $1::regclass AND pg_has_role(relowner, 'USAGE')",
      {table});
  if (owner.rows() > 0) connection.execute("ALTER FUNCTION pg_temp.as_owner OWNER TO " + owner.text(0, 0));
}

Difference compare(const Side& query, const Side& table, const kernel::Settings& settings,
                   const ir::OpenOrder& open, int examples) {
  const std::vector<Column> columns = columnsOf(table, open);
  const std::string rows = allRowsOf(table);
  const std::string answer = fmt::format(
      "COPY (SELECT * FROM pg_temp.as_owner({}) AS answer(line pg_catalog.text)) TO STDOUT",
      pg::quoteLiteral(fmt::format("SELECT ROW(q.*)::pg_catalog.text FROM {} q", query.relation)));
  table.connection.execute(
      "CREATE TEMP TABLE expected (line text); GRANT SELECT ON pg_temp.expected TO PUBLIC");
  adoptAll(query.connection, settings);
  table.connection.copyIn("COPY pg_temp.expected FROM STDIN",
                          [&](const auto& write) { query.connection.copyOut(answer, write); });

  Difference difference;
  difference.rows = table.connection.execute("SELECT count(*) FROM pg_temp.expected").integer(0, 0);
  adoptAll(table.connection, settings);
  const auto find = [&](bool isStrict) {
    return table.connection.query(
        "SELECT * FROM pg_temp.as_owner($1) AS found(count bigint, line pg_catalog.text)",
        {differenceSql(table, rows, columns, isStrict, examples)});
  };
  pg::Result lines = find(true);
  if (lines.rows() > 0 && std::ranges::max(open.columns) != ir::Openness::Fixed) {
    lines = find(false);
    for (const Column& column : columns) {
      if (column.openness == ir::Openness::Any) difference.ignored.push_back(column.name);
    }
  }
  if (lines.rows() > 0) difference.count = lines.integer(0, 0);
  for (int i = 0; i < std::min(lines.rows(), examples); ++i) difference.examples.push_back(lines.text(i, 1));
  return difference;
}

}  // namespace domino::cli
