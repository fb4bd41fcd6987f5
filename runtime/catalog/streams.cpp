#include "runtime/catalog/streams.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ir/catalog.h"
#include "ir/print.h"
#include "ir/sorted_columns.h"

namespace domino::catalog {

namespace {

/// By ir::Mode.
constexpr std::string_view kModeLetters = "AIUDd";
/// By State.
constexpr std::string_view kStateNames[] = {"running", "paused", "failed"};

State parseState(std::string_view name) {
  return static_cast<State>(std::find(std::begin(kStateNames), std::end(kStateNames), name) - kStateNames);
}

bool ordersText(const delta::Plan& plan) {
  return std::ranges::any_of(delta::sortedColumns(plan), [&](ir::ColumnId column) {
    return !plan.columns[column].type.collation.version.empty();
  });
}

std::set<Oid> userTypesOf(const delta::Plan& plan) {
  std::set<Oid> types;
  for (const delta::Operator& op : plan.operators) {
    for (ir::ColumnId column : op.columns) types.insert(plan.columns[column].type.oid);
  }
  types.erase(types.begin(), types.lower_bound(ir::kFirstUserOid));
  return types;
}

/// How the ledgers over one table know its rows.
struct Identity {
  bool byKey = false;
  bool byValues = false;
};

Identity identityOf(pg::Connection& connection, const delta::Plan& plan, Oid table) {
  Identity identity;
  for (const delta::Operator& op : plan.operators) {
    const auto* take = std::get_if<delta::Take>(&op.node);
    const auto* source = take ? std::get_if<delta::Source>(&plan.operators[take->input].node) : nullptr;
    if (!source || source->table != table) continue;
    // An identity of all that is read stays sound whatever becomes of the key.
    (take->identity.size() < source->columns.size() ? identity.byKey : identity.byValues) = true;
  }
  if (identity.byValues) {
    identity.byValues =
        connection.query("SELECT domino_private.key_of($1::oid) IS NULL", {table}).boolean(0, 0);
  }
  return identity;
}

std::vector<StreamId> ids(const pg::Result& rows) {
  std::vector<StreamId> result;
  for (int row = 0; row < rows.rows(); ++row) result.push_back(rows.integer(row, 0));
  return result;
}

}  // namespace

bool callsServer(const delta::Plan& plan) {
  return std::ranges::any_of(plan.operators, [](const delta::Operator& op) {
    return std::holds_alternative<delta::ServerCall>(op.node);
  });
}

std::optional<StreamRecord> readStream(pg::Connection& connection, StreamId id) {
  // A statement that has waited for a lock sees the other tables as they were before.
  constexpr const char* kAwait = "SELECT FROM domino_private.progress WHERE stream = $1 FOR SHARE";
  constexpr const char* kRead =
      "SELECT c.oid, relation, query::oid, version, on_error = 'skip', plan, revision, planned_revision,"
      " state, last_error, building, severed, behind, owner <> c.relowner OR old_sink, request,"
      " generation, epoch, system_id, timeline, lsn, layouts"
      " FROM domino_private.streams s JOIN domino_private.progress p ON p.stream = s.id"
      " JOIN pg_class c ON c.oid = s.relation WHERE s.id = $1";
  const pg::Result found = connection.pipeline({{kAwait, {id}}, {kRead, {id}}}).back();
  if (found.rows() == 0) return std::nullopt;
  int column = 0;
  const auto text = [&] { return found.text(0, column++); };
  const auto integer = [&] { return found.integer(0, column++); };
  const auto boolean = [&] { return found.boolean(0, column++); };
  return StreamRecord{.id = id,
                      .table = static_cast<Oid>(integer()),
                      .name = text(),
                      .query = static_cast<Oid>(integer()),
                      .version = static_cast<int>(integer()),
                      .skipErrors = boolean(),
                      .plan = text(),
                      .revision = static_cast<int>(integer()),
                      .plannedRevision = static_cast<int>(integer()),
                      .state = parseState(text()),
                      .lastError = text(),
                      .building = boolean(),
                      .severed = boolean(),
                      .behind = boolean(),
                      .needsNewSink = boolean(),
                      .request = integer(),
                      .progress = {.generation = integer(),
                                   .epoch = integer(),
                                   .systemId = text(),
                                   .timeline = static_cast<int>(integer()),
                                   .lsn = pg::parseLsn(text()),
                                   .layouts = text()}};
}

bool hasStream(pg::Connection& connection, StreamId id) {
  return connection.prepared("SELECT FROM domino_private.streams WHERE id = $1 FOR KEY SHARE", {id}).rows() >
         0;
}

std::vector<StreamListing> listStreams(pg::Connection& connection) {
  const pg::Result rows = connection.execute(
      "SELECT id, version, generation FROM domino_private.streams JOIN domino_private.progress p ON stream = "
      "id"
      " ORDER BY id FOR SHARE OF p");
  std::vector<StreamListing> streams;
  for (int row = 0; row < rows.rows(); ++row) {
    streams.push_back({rows.integer(row, 0), static_cast<int>(rows.integer(row, 1)), rows.integer(row, 2)});
  }
  return streams;
}

std::vector<StreamId> readersOf(pg::Connection& connection, StreamId id) {
  return ids(connection.query(
      "SELECT DISTINCT stream FROM domino_private.sources WHERE relation IN ("
      "  SELECT domino_private.tree_of(relation) FROM domino_private.streams WHERE id = $1) ORDER BY 1",
      {id}));
}

void storePlan(pg::Connection& connection, StreamId id, const delta::Plan& plan, const Modes& modes,
               int revision) {
  connection.query(
      "UPDATE domino_private.streams SET plan = $2, has_history = $3, types = $4, planned_revision = $5,"
      " calls_server = $6, orders_text = $7, old_sink = false WHERE id = $1",
      {id, ir::toJson(plan), plan.hasHistory, pg::arrayOf(userTypesOf(plan)), revision, callsServer(plan),
       ordersText(plan)});
  connection.query("SELECT domino_private.note_dependencies($1)", {id});

  connection.query("DELETE FROM domino_private.sources WHERE stream = $1", {id});
  for (const auto& [table, mentions] : modes) {
    std::string letters;
    for (ir::Mode mode : mentions) letters += kModeLetters[static_cast<size_t>(mode)];
    const bool retracts = letters.find_first_not_of('I') != std::string::npos;
    const Identity identity = identityOf(connection, plan, table);
    connection.query(
        "INSERT INTO domino_private.sources VALUES ($1, $2::oid, $3, $4,"
        " CASE WHEN $5 THEN domino_private.key_of($2::oid) END, $6)",
        {id, table, letters, retracts, identity.byKey, identity.byValues});
  }
}

Modes readModes(pg::Connection& connection, StreamId id) {
  const pg::Result rows =
      connection.query("SELECT relation::oid, modes FROM domino_private.sources WHERE stream = $1", {id});
  Modes modes;
  for (int row = 0; row < rows.rows(); ++row) {
    for (char letter : rows.view(row, 1)) {
      modes[static_cast<Oid>(rows.integer(row, 0))].push_back(
          static_cast<ir::Mode>(kModeLetters.find(letter)));
    }
  }
  return modes;
}

pg::Connection::Request setState(StreamId id, State state, const std::optional<Failure>& failure) {
  return {
      "UPDATE domino_private.streams SET building = false, state = CASE WHEN severed THEN 'failed' ELSE $2 "
      "END,"
      " last_error = CASE WHEN severed THEN last_error ELSE $3 END, full_error = CASE WHEN NOT severed THEN "
      "$4 END WHERE id = $1",
      {id, kStateNames[static_cast<size_t>(state)], failure ? std::optional(failure->summary) : std::nullopt,
       failure ? failure->withValues : std::nullopt}};
}

void followMissed(pg::Connection& connection) {
  connection.prepared("SELECT domino_private.follow_missed()");
}

pg::Connection::Request advance(const StreamRecord& record, const Progress& next) {
  const Progress& last = record.progress;
  return {"SELECT domino_private.advance($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
          {record.id, last.generation, pg::formatLsn(last.lsn), next.generation, pg::formatLsn(next.lsn),
           next.epoch, next.systemId, next.timeline,
           next.layouts == last.layouts ? std::nullopt : std::optional(next.layouts), record.plannedRevision,
           kStateNames[static_cast<size_t>(record.state)]}};
}

}  // namespace domino::catalog
