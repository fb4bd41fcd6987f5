#include "runtime/catalog/membership.h"

#include "runtime/catalog/first_column.h"

namespace domino::catalog {

std::vector<StreamId> membersOf(pg::Connection& connection, const std::string& group) {
  return firstColumn<std::vector<StreamId>>(connection.query(
      "SELECT id FROM domino_private.streams WHERE stream_group = $1 ORDER BY id FOR SHARE", {group}));
}

void setGroup(pg::Connection& connection, StreamId id, const std::string& group) {
  connection.query("SELECT domino_private.set_group($1, nullif($2, ''))", {id, group});
}

void awaitRefresh(pg::Connection& connection, StreamId id, int64_t request) {
  connection.pipeline(
      {{"UPDATE domino_private.progress SET generation = 0 WHERE stream = $1", {id}},
       {"SELECT domino_private.set_state($1, 'running', NULL, NULL, NULL)", {id}},
       {"UPDATE domino_private.requests SET notices = notices || $2::text WHERE id = $1",
        {request, "another member holds its group, so the stream is computed anew when that goes on"}}});
}

std::map<int16_t, std::string> plainColumnsOf(pg::Connection& connection, Oid table) {
  const pg::Result rows = connection.query(
      "SELECT attnum, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid"
      " WHERE c.oid = $1 AND relkind = 'r' AND attnum > 0 AND NOT attisdropped",
      {table});
  std::map<int16_t, std::string> names;
  for (int row = 0; row < rows.rows(); ++row)
    names[static_cast<int16_t>(rows.integer(row, 0))] = rows.text(row, 1);
  return names;
}

// A table that was never analyzed is taken to have 100 bytes a row.
std::vector<StreamId> streamsWithSameTables(pg::Connection& connection, StreamId id, int64_t leastRows) {
  return firstColumn<std::vector<StreamId>>(connection.query(R"(
      WITH own AS MATERIALIZED (
        SELECT relation, sum(CASE WHEN reltuples < 0 THEN pg_relation_size(t) / 100 ELSE reltuples END) AS size
        FROM domino_private.sources, domino_private.tree_of(relation) t JOIN pg_class c ON c.oid = t AND relkind = 'r'
        WHERE stream = $1 AND (SELECT count(*) FROM domino_private.sources WHERE stream = $1) > 1 GROUP BY relation)
      SELECT id FROM own JOIN domino_private.sources USING (relation) JOIN domino_private.streams s ON id = stream
      WHERE id <> $1 AND replaces IS NULL AND NOT has_history AND plan <> ''
      GROUP BY id HAVING count(*) > 1 AND sum(size) >= $2::bigint ORDER BY id)",
                                                             {id, leastRows}));
}

}  // namespace domino::catalog
