#include "runtime/catalog/sources.h"

#include "runtime/catalog/first_column.h"
#include "runtime/catalog/names.h"
#include "runtime/system/retry.h"

namespace domino::catalog {
namespace {

constexpr std::string_view kEventKinds[] = {
    "columns", "columns late", "attach", "attach late", "attach unread", "rows",  "detach",
    "revised", "clock",        "mute",   "unmute",      "lost",          "shrunk"};

}  // namespace

EventKind parseEventKind(std::string_view name) {
  return parseName<EventKind>(kEventKinds, name, "kind of event");
}

std::string_view nameOf(EventKind kind) {
  return kEventKinds[static_cast<size_t>(kind)];
}

Oid eventsTable(pg::Connection& connection) {
  return static_cast<Oid>(connection.execute("SELECT 'domino_private.events'::regclass::oid").integer(0, 0));
}

std::optional<std::string> objectionTo(pg::Connection& connection, Oid table, bool retracts) {
  return firstValue(connection.query("SELECT domino_private.objection_to($1::oid, $2)", {table, retracts}));
}

void refuseIfPublished(pg::Connection& connection, Oid table) {
  connection.query("SELECT domino_private.refuse_if_published($1::oid, 'the stream''s table')", {table});
}

std::vector<std::string> publish(pg::Connection& connection, Oid table, int64_t request) {
  const pg::Result rows = connection.prepared("SELECT domino_private.publish($1::oid, $2)", {table, request});
  connection.prepared("SELECT domino_private.follow_table($1::oid, false)", {table});
  return firstColumn<std::vector<std::string>>(rows);
}

std::vector<Oid> surplusTables(pg::Connection& connection) {
  return firstColumn<std::vector<Oid>>(
      connection.prepared("SELECT relation::oid FROM domino_private.surplus"));
}

void unpublish(pg::Connection& connection, Oid table) {
  connection.prepared("SELECT domino_private.publish($1::oid, NULL)", {table});
}

void followMissed(pg::Connection& connection) {
  connection.prepared("SELECT domino_private.follow_missed()");
}

bool hasEventTriggers(pg::Connection& connection) {
  return connection.prepared("SELECT domino_private.has_event_triggers()").boolean(0, 0);
}

bool mayBeUnannouncedPartition(pg::Connection& connection, Oid root, Oid table, bool hasEventTriggers) {
  // Without event triggers, a table that is gone without having been known may have been anyone's partition.
  return connection
      .prepared(R"(
      SELECT CASE WHEN EXISTS (SELECT FROM pg_class WHERE oid = $2::oid)
        THEN $1::oid IN (SELECT domino_private.lineage_of(ARRAY[$2::oid])) AND NOT ($3 AND EXISTS (
          SELECT FROM domino_private.leaves WHERE relation = $1::oid AND leaf = $2::oid AND NOT late))
        ELSE NOT $3 END)",
                {root, table, hasEventTriggers})
      .boolean(0, 0);
}

std::optional<std::string> followedColumns(pg::Connection& connection, Oid table) {
  return firstValue(connection.query(R"(
      SELECT columns FROM domino_private.tables t
      WHERE relation = $1::oid AND columns = domino_private.columns_of(relation)
        AND ARRAY(SELECT leaf FROM domino_private.leaves l WHERE l.relation = t.relation ORDER BY 1)
          = ARRAY(SELECT domino_private.leaves_of(relation) ORDER BY 1))",
                                     {table}));
}

std::set<Oid> leavesOf(pg::Connection& connection, Oid table) {
  return firstColumn<std::set<Oid>>(
      connection.query("SELECT leaf::oid FROM domino_private.leaves WHERE relation = $1::oid", {table}));
}

std::vector<Leaf> lockLeaves(pg::Connection& connection, const std::set<Oid>& leaves) {
  const auto lockStatement = [&] {
    const pg::Result found = connection.query(
        "SELECT 'LOCK TABLE ' || string_agg(oid::regclass::text, ', ' ORDER BY oid)"
        " || ' IN ACCESS SHARE MODE', bool_or(relfilenode IS DISTINCT FROM pg_relation_filenode(oid))"
        " FROM pg_class WHERE oid = ANY ($1) AND relkind <> 'f'",
        {pg::arrayOf(leaves)});
    if (found.boolean(0, 1)) throw TryAgain(kGaveWay);
    return found.text(0, 0);
  };
  const std::string lock = lockStatement();
  if (!lock.empty()) connection.execute(lock);
  if (lockStatement() != lock) throw TryAgain(kGaveWay);

  const pg::Result rows = connection.query(R"(
      SELECT oid, oid::regclass, greatest(reltuples, 0)::bigint,
        EXISTS (SELECT FROM pg_depend part JOIN pg_depend used USING (classid, objid)
                WHERE (part.refclassid, part.refobjid) = (c.tableoid, c.oid) AND used.refobjid >= 16384
                  AND part.classid IN ('pg_class'::regclass, 'pg_statistic_ext'::regclass)
                  AND used.refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)),
        EXISTS (SELECT FROM pg_depend used
                WHERE used.refobjid >= 16384 AND used.refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
                  AND (used.classid, used.objid) IN (
                    SELECT k.tableoid, k.oid FROM pg_constraint k WHERE conrelid = c.oid
                    UNION ALL SELECT c.tableoid, relid FROM pg_partition_ancestors(c.oid))), relkind = 'f'
      FROM pg_class c WHERE oid = ANY ($1))",
                                           {pg::arrayOf(leaves)});
  std::vector<Leaf> described;
  for (int row = 0; row < rows.rows(); ++row) {
    described.push_back({static_cast<Oid>(rows.integer(row, 0)), rows.text(row, 1),
                         static_cast<uint64_t>(rows.integer(row, 2)), rows.boolean(row, 3),
                         rows.boolean(row, 4), rows.boolean(row, 5)});
  }
  return described;
}

void requireRights(pg::Connection& connection, StreamId id) {
  connection.prepared("SELECT domino_private.require_rights($1)", {id});
}

void requireRemoteRights(pg::Connection& connection, StreamId id) {
  connection.prepared(R"(
      SELECT domino_private.execute_as(owner, 'pg_catalog, pg_temp', 'off', format('SELECT * FROM %s WHERE %s LIMIT 1', s.relation,
        coalesce(pg_get_partition_constraintdef(leaf), 'true')))
      FROM domino_private.streams JOIN domino_private.sources s ON stream = id, domino_private.leaves_of(s.relation) leaf
        JOIN pg_foreign_table ON ftrelid = leaf
      WHERE id = $1 AND owner <> domino_private.service_role())",
                      {id});
}

std::vector<GenerationCheck> generationChecks(pg::Connection& connection, StreamId id) {
  const pg::Result rows = connection.prepared(
      "SELECT pg_get_userbyid(owner), domino_private.generation_checks(id)"
      " FROM domino_private.streams WHERE id = $1",
      {id});
  std::vector<GenerationCheck> checks;
  for (int row = 0; row < rows.rows(); ++row) checks.push_back({rows.text(row, 0), rows.text(row, 1)});
  return checks;
}

}  // namespace domino::catalog
