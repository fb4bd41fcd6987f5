#include "runtime/shards/nodes/arrangement.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "runtime/server/errors.h"

namespace domino::shards {

Columns describeColumns(pg::Connection& connection, const std::set<Oid>& tables) {
  const pg::Result rows = connection.prepared(R"(
      SELECT attrelid, attname,
        coalesce((SELECT option_value FROM pg_options_to_table(attfdwoptions) WHERE option_name = 'column_name'), attname),
        attnum, atttypid, format_type(atttypid, NULL), format_type(base.id, NULL), base.modifier, base.kind = 'e',
        parts.holds_oids, attgenerated <> '', a.xmin, parts.labels
      FROM pg_attribute a, LATERAL (
        WITH RECURSIVE part(id, is_named) AS (
          SELECT atttypid, false
          UNION SELECT inner_type.* FROM part JOIN pg_type t ON t.oid = id AND id >= 16384, LATERAL (
            SELECT typbasetype, false UNION ALL SELECT typelem, true WHERE typlen = -1
            UNION ALL SELECT f.atttypid, true FROM pg_attribute f WHERE f.attrelid = typrelid AND f.attnum > 0
            UNION ALL SELECT rngsubtype, false FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) inner_type)
        SELECT EXISTS (SELECT FROM part JOIN pg_type t ON t.oid = id WHERE CASE WHEN id >= 16384 THEN is_named ELSE typname ~ '^_?reg' END),
          (SELECT coalesce(json_object_agg(e.oid, enumlabel), '{}') FROM part JOIN pg_enum e ON enumtypid = id)) parts(holds_oids, labels),
      LATERAL (
        WITH RECURSIVE under(id, modifier) AS (
          SELECT atttypid, atttypmod UNION ALL SELECT typbasetype, typtypmod FROM under JOIN pg_type t ON t.oid = id AND typtype = 'd')
        SELECT id, modifier, typtype FROM under JOIN pg_type t ON t.oid = id AND typtype <> 'd') base(id, modifier, kind)
      WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum)",
                                              {pg::arrayOf(tables)});
  Columns columns;
  for (const Oid table : tables) columns[table];
  for (int row = 0; row < rows.rows(); ++row) {
    columns[static_cast<Oid>(rows.integer(row, 0))].push_back(
        {rows.text(row, 1), rows.text(row, 2), static_cast<int>(rows.integer(row, 3)),
         static_cast<Oid>(rows.integer(row, 4)), rows.text(row, 5), rows.text(row, 6),
         static_cast<int>(rows.integer(row, 7)), rows.boolean(row, 8), rows.boolean(row, 9),
         rows.boolean(row, 10), rows.text(row, 11),
         nlohmann::json::parse(rows.view(row, 12)).get<decltype(Column::labels)>()});
  }
  return columns;
}

Demand readDemand(pg::Connection& connection) {
  Demand demand{catalog::readNeeds(connection)};
  std::set<Oid> tables;
  for (const auto& [oid, leaf] : demand.needs.leaves) {
    if (leaf.server != 0) tables.insert(oid);
  }
  for (const catalog::Needs::Root& root : demand.needs.roots) {
    if (root.isCitus) tables.insert(root.oid);
  }
  if (!tables.empty()) demand.columns = describeColumns(connection, tables);
  return demand;
}

pg::Error refusal(const catalog::RemoteLeaf& leaf, const std::string& reason) {
  return {fmt::format("cannot stream from {}: {}", leaf.name, reason), "0A000"};
}

void requirePortable(const catalog::RemoteLeaf& leaf, const Column& column) {
  if (!column.holdsOids) return;
  throw refusal(leaf, fmt::format("column \"{}\" has OIDs, which differ from one server to the next: "
                                  "it is of a type such as regclass, "
                                  "or an array or a composite of a type that is not built in",
                                  column.name));
}

bool makePublications(pg::Connection& node, const std::string& changes, const std::string& inserts) {
  if (node.query("SELECT FROM pg_publication WHERE pubname IN ($1, $2)", {changes, inserts}).rows() == 2)
    return true;
  // The server wants the publications of a table to agree on its generated columns.
  node.execute(fmt::format(
      "DROP PUBLICATION IF EXISTS {0}, {1};"
      " CREATE PUBLICATION {0} WITH (publish = 'insert, update, delete, truncate'{2});"
      " CREATE PUBLICATION {1} WITH (publish = 'insert'{2})",
      changes, inserts, node.serverVersion() >= 180000 ? ", publish_generated_columns = stored" : ""));
  return false;
}

bool tryBriefly(pg::Connection& node, const std::string& statements) try {
  pg::Transaction transaction(node);
  node.execute(statements);
  transaction.commit();
  return true;
} catch (const pg::Error& error) {
  if (!server::isLockWait(error)) throw;
  return false;
}

}  // namespace domino::shards
