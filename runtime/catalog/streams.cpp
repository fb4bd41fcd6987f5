#include "runtime/catalog/streams.h"

#include <absl/strings/str_split.h>
#include <xxhash.h>

#include "runtime/catalog/first_column.h"

namespace domino::catalog {
namespace {

/// `clauses` follow the FROM clause.
std::vector<StreamListing> list(pg::Connection& connection, const std::string& clauses,
                                const std::vector<pg::Parameter>& parameters) {
  const pg::Result rows = connection.query(
      "SELECT id, version = 1, has_history, generation,"
      " relation::oid, c.oid::regclass, replaces, stream_group"
      " FROM domino_private.streams JOIN domino_private.progress p ON stream = id AND source = 0"
      " LEFT JOIN pg_class c ON c.oid = relation " +
          clauses,
      parameters);
  std::vector<StreamListing> streams;
  for (int row = 0; row < rows.rows(); ++row) {
    streams.push_back({rows.integer(row, 0), rows.boolean(row, 1), rows.boolean(row, 2), rows.integer(row, 3),
                       static_cast<Oid>(rows.integer(row, 4)), rows.text(row, 5), rows.integer(row, 6),
                       rows.text(row, 7)});
  }
  return streams;
}

std::optional<StreamListing> findBy(pg::Connection& connection, const std::string& column, int64_t value) {
  const std::vector<StreamListing> found = list(connection, "WHERE " + column + " = $1", {value});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace

uint64_t digestOfPlan(std::string_view plan) {
  return XXH3_64bits(plan.data(), plan.size());
}

std::optional<StoredStream> readStream(pg::Connection& connection, StreamId id) {
  // Each statement after the one that waits for the lock sees what its holder committed.
  const std::vector<pg::Result> results = connection.pipeline(
      {{"SELECT source, generation, epoch, system_id, timeline, lsn, layouts, clock"
        " FROM domino_private.progress WHERE stream = $1 FOR SHARE",
        {id}},
       {"SELECT plan, c.oid, relation, query::oid, version = 1, on_error = 'skip', has_history,"
        " dialect = 'extended', revision, planned_revision, state, building, behind,"
        " owner <> c.relowner OR old_sink, request IS NOT NULL,"
        " (extract(epoch FROM clock_period) * 1e6)::bigint,"
        " widened, former_plan IS NOT NULL, coalesce(replaces, 0), stream_group,"
        " array_to_string(state_ids, ' '), failure, last_error, full_error"
        " FROM domino_private.streams s JOIN pg_class c ON c.oid = s.relation WHERE s.id = $1",
        {id}}});
  const pg::Result& sources = results[0];
  const pg::Result& found = results[1];
  if (found.rows() == 0 || sources.rows() == 0) return std::nullopt;
  int column = 0;
  const auto text = [&] { return found.text(0, column++); };
  const auto integer = [&] { return found.integer(0, column++); };
  const auto boolean = [&] { return found.boolean(0, column++); };
  const std::string plan = text();
  StreamRecord record{.id = id,
                      .table = static_cast<Oid>(integer()),
                      .name = text(),
                      .query = static_cast<Oid>(integer()),
                      .isDedicated = boolean(),
                      .skipErrors = boolean(),
                      .hasHistory = boolean(),
                      .isExtended = boolean(),
                      .planDigest = digestOfPlan(plan),
                      .revision = static_cast<int>(integer()),
                      .plannedRevision = static_cast<int>(integer()),
                      .state = parseState(text()),
                      .isBuilding = boolean(),
                      .isBehind = boolean(),
                      .needsNewSink = boolean(),
                      .hasCreator = boolean(),
                      .generation = sources.integer(0, 1),
                      .clockPeriod = integer()};
  record.isWidened = boolean();
  record.hasFormerPlan = boolean();
  if (const StreamId replaced = integer(); replaced != 0) record.replaces = replaced;
  record.group = text();
  if (!sources.isNull(0, 7)) record.clock = sources.integer(0, 7);
  for (const std::string& one : std::vector<std::string>(absl::StrSplit(text(), ' ', absl::SkipEmpty())))
    record.stateIds.push_back(static_cast<delta::StateId>(std::stoul(one)));
  if (record.state == State::Failed) {
    record.failure = {parseFailureReason(text()), text()};
    if (!found.isNull(0, column)) record.failure->withValues = text();
  }
  for (int row = 0; row < sources.rows(); ++row) {
    record.progress[static_cast<SourceId>(sources.integer(row, 0))] = {
        sources.integer(row, 2), sources.text(row, 3), static_cast<int>(sources.integer(row, 4)),
        pg::parseLsn(sources.view(row, 5)), sources.text(row, 6)};
  }
  return StoredStream{std::move(record), plan};
}

bool hasStream(pg::Connection& connection, StreamId id) {
  return connection.prepared("SELECT FROM domino_private.streams WHERE id = $1 FOR KEY SHARE", {id}).rows() >
         0;
}

std::vector<StreamListing> listStreams(pg::Connection& connection) {
  return list(connection, "ORDER BY id FOR SHARE OF p", {});
}

std::optional<StreamListing> findStream(pg::Connection& connection, StreamId id) {
  return findBy(connection, "id", id);
}

std::optional<StreamListing> findStreamByTable(pg::Connection& connection, Oid table) {
  return findBy(connection, "c.oid", table);
}

std::optional<StreamListing> findStreamByRequest(pg::Connection& connection, int64_t request) {
  return findBy(connection, "request", request);
}

std::vector<StreamListing> draftsOf(pg::Connection& connection, StreamId id) {
  return list(connection, "WHERE replaces = $1", {id});
}

std::vector<StreamId> orphanedStreams(pg::Connection& connection) {
  return firstColumn<std::vector<StreamId>>(connection.prepared(
      "SELECT id FROM domino_private.streams WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)"
      " OR replaces NOT IN (SELECT id FROM domino_private.streams)"));
}

std::vector<StreamId> readersOf(pg::Connection& connection, StreamId id) {
  return firstColumn<std::vector<StreamId>>(connection.query(
      "SELECT DISTINCT stream FROM domino_private.sources WHERE relation IN ("
      "  SELECT domino_private.tree_of(relation) FROM domino_private.streams WHERE id = $1) ORDER BY 1",
      {id}));
}

std::vector<std::string> dependentsOf(pg::Connection& connection, StreamId id) {
  const pg::Result rows = connection.query(R"(
      WITH RECURSIVE dependents(class, object, part, is_own) AS (
        SELECT 'pg_class'::regclass::oid, relation::oid, 0, true FROM domino_private.streams WHERE id = $1
        UNION
        SELECT CASE WHEN ev_class IS NULL THEN classid ELSE 'pg_class'::regclass END, coalesce(ev_class, objid), objsubid, deptype <> 'n'
        FROM dependents JOIN pg_depend ON (refclassid, refobjid) = (class, object) AND part IN (0, refobjsubid)
          LEFT JOIN pg_rewrite w ON (w.tableoid, w.oid) = (classid, objid) AND rulename = '_RETURN' AND deptype = 'n'
        WHERE ev_class IS DISTINCT FROM object)
      SELECT pg_describe_object(class, object, part) FROM dependents, pg_identify_object(class, object, part) o
      WHERE coalesce(o.schema, '') NOT IN ('domino_queries', 'domino_private')
      GROUP BY class, object, part HAVING NOT bool_or(is_own) ORDER BY object, part)",
                                           {id});
  std::vector<std::string> names;
  for (int row = 0; row < rows.rows(); ++row) {
    // What was dropped since the query began has no description.
    if (!rows.isNull(row, 0)) names.push_back(rows.text(row, 0));
  }
  return names;
}

void openSink(pg::Connection& connection, StreamId id) {
  connection.query("SELECT domino_private.open_sink(id, relation) FROM domino_private.streams WHERE id = $1",
                   {id});
}

StreamId nextStreamId(pg::Connection& connection) {
  return connection.execute("SELECT nextval('domino_private.streams_id_seq')").integer(0, 0);
}

void adoptQuery(pg::Connection& connection, StreamId id, Oid view, const std::string& streamName) {
  connection.query("SELECT domino_private.adopt_query($1::oid, $2, $3)", {view, streamName, id});
}

void addStream(pg::Connection& connection, const NewStream& stream) {
  connection.query(
      R"(
      INSERT INTO domino_private.streams (id, relation, shape, owner, query, definition, dialect, version, on_error,
                                          plan, has_history, aggregates, types, state, building, request, replaces)
      SELECT $1, oid, domino_private.shape_of(oid), relowner, $3::oid, '', $4, $5, 'fail', '', false, $6, '{}',
        $7::text, $7::text = 'running', $8, nullif($9::bigint, 0)
      FROM pg_class WHERE oid = $2)",
      {stream.id, stream.table, stream.view, stream.dialect, stream.version, stream.aggregates,
       nameOf(stream.isPaused ? State::Paused : State::Running), stream.request, stream.replaces});
  connection.query("INSERT INTO domino_private.progress (stream, source) VALUES ($1, $2)",
                   {stream.id, kLocalSource});
  connection.query(
      "SELECT domino_private.follow_stream_table(s, true) FROM domino_private.streams s WHERE id = $1",
      {stream.id});
}

void forgetCreator(pg::Connection& connection, StreamId id) {
  connection.query("UPDATE domino_private.streams SET request = NULL WHERE id = $1", {id});
}

void setOnError(pg::Connection& connection, StreamId id, const std::string& onError) {
  connection.query("UPDATE domino_private.streams SET on_error = $2 WHERE id = $1", {id, onError});
}

void writeDefinition(pg::Connection& connection, StreamId id) {
  connection.query("SELECT domino_private.write_definition($1)", {id});
}

bool lockStream(pg::Connection& connection, StreamId id) {
  return connection.query("SELECT FROM domino_private.streams WHERE id = $1 FOR UPDATE", {id}).rows() > 0;
}

void dropStream(pg::Connection& connection, StreamId id, bool keepTable, bool cascade) {
  connection.query("SELECT domino_private.drop_stream($1, $2, $3)", {id, keepTable, cascade});
}

}  // namespace domino::catalog
