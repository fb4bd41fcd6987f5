#include "runtime/catalog/plans.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>
#include "ir/catalog.h"
#include "ir/clock/terms.h"
#include "ir/print.h"
#include "ir/sorted_columns.h"
#include "ir/succession.h"

namespace domino::catalog {
namespace {

/// By ir::Mode.
constexpr std::string_view kModeLetters = "AIUDd";

std::string lettersOf(const std::vector<ir::Mode>& modes) {
  std::string letters;
  for (ir::Mode mode : modes) letters += kModeLetters[static_cast<size_t>(mode)];
  return letters;
}

/// `rows` have a relation and its letters.
ir::Modes modesIn(const pg::Result& rows) {
  ir::Modes modes;
  for (int row = 0; row < rows.rows(); ++row) {
    for (char letter : rows.view(row, 1)) {
      modes[static_cast<Oid>(rows.integer(row, 0))].push_back(
          static_cast<ir::Mode>(kModeLetters.find(letter)));
    }
  }
  return modes;
}

bool hasCollation(const kernel::Type& type) {
  return !type.collation.version.empty() || (type.element && hasCollation(*type.element)) ||
         (type.fields && std::ranges::any_of(*type.fields, hasCollation, &kernel::Field::type));
}

bool ordersText(const delta::Plan& plan) {
  return std::ranges::any_of(delta::sortedColumns(plan),
                             [&](ir::ColumnId column) { return hasCollation(plan.columns[column].type); });
}

std::set<Oid> userTypesOf(const delta::Plan& plan, const ir::Uses& uses) {
  std::set<Oid> types = uses.rowTypes;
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

void storeSources(pg::Connection& connection, StreamId id, const delta::Plan& plan, const ir::Uses& uses) {
  connection.query("DELETE FROM domino_private.sources WHERE stream = $1", {id});
  for (const auto& [table, modes] : uses.tables) {
    const std::string letters = lettersOf(modes);
    const bool retracts = letters.find_first_not_of('I') != std::string::npos;
    const Identity identity = identityOf(connection, plan, table);
    const bool isInText = std::ranges::any_of(uses.readings, [table = table](const ir::Reading& reading) {
      return reading.relation == table && reading.isInText;
    });
    connection.query(
        "INSERT INTO domino_private.sources SELECT $1, oid, $3, $4,"
        " CASE WHEN $5 THEN domino_private.key_of(oid) END, $6, $7 OR reltype = ANY ($8)"
        " FROM pg_class WHERE oid = $2",
        {id, table, letters, retracts, identity.byKey, identity.byValues, isInText,
         pg::arrayOf(uses.rowTypes)});
  }
}

/// A replaced view or function may lead to the stream's own table.
void refuseCycle(pg::Connection& connection, StreamId id) {
  const pg::Result found = connection.query(R"(
      WITH RECURSIVE above(id) AS (
        SELECT $1::bigint UNION SELECT t.id FROM above JOIN domino_private.sources s ON stream = above.id
          JOIN domino_private.streams t ON t.relation = coalesce(pg_partition_root(s.relation), s.relation))
      SELECT FROM above JOIN domino_private.sources s ON stream = above.id JOIN domino_private.streams t
        ON t.id IN ($1, (SELECT replaces FROM domino_private.streams WHERE id = $1))
      WHERE t.relation = coalesce(pg_partition_root(s.relation), s.relation))",
                                            {id});
  if (found.rows() > 0)
    throw pg::Error("a stream cannot read its own table, directly or through other streams", "0A000", "",
                    "Change the query, or the view or the function that leads there.");
}

void storeReadings(pg::Connection& connection, StreamId id, const ir::Uses& uses) {
  std::vector<pg::Connection::Request> requests{
      {"DELETE FROM domino_private.readings WHERE stream = $1", {id}}};
  for (const ir::Reading& one : uses.readings) {
    const auto mention =
        one == ir::Reading{one.relation} ? uses.mentions.find(one.relation) : uses.mentions.end();
    requests.push_back(
        {"INSERT INTO domino_private.readings"
         " VALUES ($1, $2::oid, $3, $4::oid, $5::oid, $6, $7, nullif($8, ''))",
         {id, one.relation, one.function, one.view, one.actingView, one.actingFunction, one.isInText,
          mention == uses.mentions.end() ? "" : lettersOf(mention->second)}});
  }
  connection.pipeline(requests);
}

}  // namespace

bool callsServer(const delta::Plan& plan) {
  return std::ranges::any_of(plan.operators, [](const delta::Operator& op) {
    return std::holds_alternative<delta::ServerCall>(op.node);
  });
}

bool beginRevision(pg::Connection& connection, const StreamRecord& record) {
  const pg::Result revised = connection.query(R"(
      UPDATE domino_private.streams SET revision = revision + 1, severed = false,
        failure = CASE WHEN severed THEN 'error' ELSE failure END,
        owner = (SELECT relowner FROM pg_class WHERE oid = relation)
      WHERE id = $1 AND query IS NOT NULL AND shape = domino_private.shape_of(relation))",
                                              {record.id});
  // Its tables were not followed meanwhile, so no slot continues from its position.
  if (record.isSevered())
    connection.query("UPDATE domino_private.progress SET epoch = 0 WHERE stream = $1", {record.id});
  return revised.affectedRows() > 0;
}

void storePlan(pg::Connection& connection, StreamId id, const delta::Plan& plan,
               const delta::StateIds& stateIds, const ir::Uses& uses) {
  // A replaced view or function may lead to other tables.
  std::vector<Oid> tables;
  for (const auto& [table, modes] : uses.tables) tables.push_back(table);
  connection.query(
      "SELECT domino_private.inherit_row_security(id, $2) FROM domino_private.streams WHERE id = $1 AND plan "
      "<> ''",
      {id, pg::arrayOf(tables)});
  connection.query(
      "UPDATE domino_private.streams SET plan = $2, has_history = $3, types = $4, state_ids = $5,"
      " calls_server = $6, orders_text = $7, reads_clock = $8, old_sink = false, planned_revision = revision,"
      " can_widen = $9, widened = false"
      " WHERE id = $1",
      {id, ir::toJson(plan), plan.hasHistory || plan.keepsPurged, pg::arrayOf(userTypesOf(plan, uses)),
       pg::arrayOf(stateIds), callsServer(plan), ordersText(plan),
       ir::clockPaceOf(plan) != ir::ClockPace::None, delta::canWiden(plan)});
  storeSources(connection, id, plan, uses);
  refuseCycle(connection, id);
  storeReadings(connection, id, uses);
  connection.query("SELECT domino_private.note_dependencies($1)", {id});
  writeDefinition(connection, id);
}

Recipe readRecipe(pg::Connection& connection, StreamId id) {
  const auto stored = nlohmann::json::parse(
      connection.query("SELECT recipe FROM domino_private.streams WHERE id = $1", {id}).view(0, 0));
  using Names = std::vector<std::string>;
  Recipe recipe{stored.at("name"), stored.at("with_data"), stored.at("on_purge"),
                stored.value("primary_key", Names{}), stored.value("distributed_by", Names{})};
  if (stored.contains("settings")) stored.at("settings").get_to(recipe.settings.values);
  return recipe;
}

void keepFormerPlan(pg::Connection& connection, StreamId id) {
  connection.query(
      "UPDATE domino_private.streams SET former_plan = plan, former_state_ids = state_ids"
      " WHERE id = $1 AND former_plan IS NULL",
      {id});
}

void setLayouts(pg::Connection& connection, StreamId id, SourceId source, const std::string& layouts) {
  connection.query("UPDATE domino_private.progress SET layouts = $3 WHERE stream = $1 AND source = $2",
                   {id, source, layouts});
}

StoredStream readFormerPlan(pg::Connection& connection, const StreamRecord& record) {
  const pg::Result found = connection.query(
      "SELECT former_plan, to_json(former_state_ids) FROM domino_private.streams WHERE id = $1", {record.id});
  StoredStream former{record, found.text(0, 0)};
  former.record.planDigest = digestOfPlan(former.plan);
  nlohmann::json::parse(found.view(0, 1)).get_to(former.record.stateIds);
  return former;
}

ir::Uses readUses(pg::Connection& connection, StreamId id) {
  const std::vector<pg::Result> results = connection.pipeline(
      {{"SELECT relation::oid, modes FROM domino_private.sources WHERE stream = $1", {id}},
       {"SELECT relation::oid, modes, function, view::oid, acting_view::oid, acting_function, in_text"
        " FROM domino_private.readings WHERE stream = $1",
        {id}}});
  const pg::Result& readings = results[1];
  ir::Uses uses{.tables = modesIn(results[0]), .mentions = modesIn(readings)};
  for (int row = 0; row < readings.rows(); ++row) {
    const auto oid = [&](int column) { return static_cast<Oid>(readings.integer(row, column)); };
    uses.readings.insert({oid(0), oid(2), oid(3), oid(4), oid(5), readings.boolean(row, 6)});
  }
  return uses;
}

}  // namespace domino::catalog
