#include "runtime/sink/distributed.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/sink/sink.h"
#include "runtime/sink/transport.h"

namespace domino::sink {
namespace {

/// A WITH clause that names the rows of the array `$1` as `r`. It mentions a table of the coordinator so that
/// Citus evaluates it there: a statement for a single shard would be sent whole, without the array's type.
std::string withRows(std::string_view columns) {
  return fmt::format(
      "WITH r AS MATERIALIZED (SELECT {}, ordinality AS place FROM pg_catalog.unnest($1) WITH ORDINALITY r"
      " WHERE EXISTS (SELECT FROM pg_catalog.pg_am))",
      columns);
}

}  // namespace

std::optional<size_t> DistributedSql::keyOf(pg::Connection& connection, kernel::Oid table) {
  if (connection.prepared("SELECT to_regclass('pg_catalog.pg_dist_partition')").isNull(0, 0))
    return std::nullopt;
  const pg::Result place = connection.query(
      "SELECT (SELECT count(*) FROM pg_attribute b"
      " WHERE b.attrelid = a.attrelid AND b.attnum BETWEEN 1 AND a.attnum - 1 AND NOT b.attisdropped)"
      " FROM pg_dist_partition JOIN pg_attribute a ON attrelid = logicalrelid"
      " WHERE logicalrelid = $1::oid AND attname = column_to_column_name(logicalrelid, partkey)",
      {table});
  return place.rows() == 0 ? std::nullopt : std::optional<size_t>(place.integer(0, 0));
}

DistributedSql::DistributedSql(pg::Connection& connection, kernel::Oid table, const Layout& layout,
                               std::vector<std::string> names, const ColumnSql& sent, Matches matches)
    : table_(table),
      layout_(layout),
      matches_(std::move(matches)),
      key_(keyOf(connection, table).value()),
      names_(std::move(names)) {
  std::vector<std::string> unpacked;
  for (size_t i = 0; i < layout.types.size(); ++i)
    unpacked.push_back(sent_.emplace_back(sent(i)) + " AS " + fieldName(i));
  unpacked_ = join(unpacked);
}

std::string DistributedSql::dynamic(std::string_view before, std::string_view after) const {
  return fmt::format("pg_catalog.concat({}, {}::pg_catalog.oid::pg_catalog.regclass, {})",
                     pg::quoteLiteral(before), table_, pg::quoteLiteral(after));
}

// With the list of keys, Citus leaves the other shards alone.
std::string DistributedSql::deleting(std::string_view rows, const std::string& match, bool knowsKeys) const {
  const std::string sameKey =
      fmt::format(" AND t.{0} = r.{1} AND t.{0} = ANY ($2)", names_[key_], fieldName(key_));
  return fmt::format(
      "EXECUTE {} INTO found_places USING {}, ARRAY(SELECT {} FROM pg_catalog.unnest({}) r)",
      dynamic(
          withRows(unpacked_) + ", gone AS (DELETE FROM ",
          fmt::format(" t USING r WHERE {}{} RETURNING r.place) SELECT pg_catalog.array_agg(place) FROM gone",
                      match, knowsKeys ? sameKey : "")),
      rows, sent_[key_], rows);
}

std::string DistributedSql::write() const {
  std::vector<std::string> changes;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (std::ranges::count(layout_.locator, i) == 0) changes.push_back(names_[i] + " = r." + fieldName(i));
  }
  // A row cannot change its shard.
  const bool updatesInPlace = std::ranges::count(layout_.locator, key_) > 0 && !changes.empty();
  const std::string update =
      !updatesInPlace
          ? deleting("$3", matches_.byLocator, /*knowsKeys=*/false) +
                "; written := pg_catalog.cardinality(found_places); $4 := pg_catalog.array_cat($4, $3)"
          : fmt::format(
                "EXECUTE {} USING $3, ARRAY(SELECT {} FROM pg_catalog.unnest($3) r);"
                " GET DIAGNOSTICS written = ROW_COUNT",
                dynamic(withRows(unpacked_) + " UPDATE ",
                        fmt::format(" t SET {} FROM r WHERE {} AND t.{} = ANY ($2)", join(changes),
                                    matches_.byLocator, names_[key_])),
                sent_[key_]);
  // All copies of a row are deleted, and those that should stay are inserted again. The insertion always
  // runs, for it makes Citus commit in two phases, as it would not after a write to one node.
  return fmt::format(
      R"(
DECLARE
  found_places bigint[];
  written bigint;
BEGIN
  SET LOCAL citus.propagate_set_commands = 'local';
  -- Citus hands a setting on only from within a block.
  DO 'BEGIN SET LOCAL domino.internal_modify = on; END';
  IF $1 IS NOT NULL THEN
    {delete};
    SELECT pg_catalog.array_cat($4, pg_catalog.array_agg($1[place]) FILTER (WHERE copy IS NOT NULL)), pg_catalog.min(surplus) INTO $4, written
    FROM (SELECT place::integer, coalesce(found.copies, 0) - wanted FROM pg_catalog.unnest($2) WITH ORDINALITY w(wanted, place)
            LEFT JOIN (SELECT f, pg_catalog.count(*) FROM pg_catalog.unnest(found_places) f GROUP BY 1) found(place, copies) USING (place)
         ) counted(place, surplus) LEFT JOIN pg_catalog.generate_series(1, surplus) copy ON true;
    IF NOT $6 AND written < 0 THEN
      RAISE SQLSTATE '{drifted}' USING MESSAGE = 'a row that was retracted is missing from its table';
    END IF;
  END IF;
  IF $3 IS NOT NULL THEN
    {update};
    IF written IS DISTINCT FROM pg_catalog.cardinality($3) THEN
      RAISE SQLSTATE '{missing}' USING MESSAGE = 'a row to be updated is missing from the stream table';
    END IF;
  END IF;
  EXECUTE {insert} USING $4;
  IF $5 THEN
    {finish}
  END IF;
  {restore}
END)",
      fmt::arg("delete", deleting("$1", matches_.byAll, /*knowsKeys=*/true)), fmt::arg("drifted", kDrifted),
      fmt::arg("update", update), fmt::arg("missing", kMissingRow),
      fmt::arg("insert",
               dynamic("INSERT INTO ", fmt::format(" SELECT {} FROM pg_catalog.unnest($1) r", join(sent_)))),
      fmt::arg("finish", kFinishWork), fmt::arg("restore", kRestorePath));
}

std::string DistributedSql::read() const {
  return fmt::format(
      "BEGIN RETURN QUERY EXECUTE {}; END",
      dynamic(fmt::format("WITH t AS MATERIALIZED (SELECT {} FROM ", join(names_)),
              fmt::format(") SELECT 0::oid, '(0,0)'::tid, ROW(t.*)::{} FROM t", layout_.rowType())));
}

}  // namespace domino::sink
