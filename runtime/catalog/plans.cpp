#include "runtime/catalog/plans.h"

#include <algorithm>
#include <set>

#include "ir/catalog.h"
#include "ir/print.h"
#include "ir/sorted_columns.h"

namespace domino::catalog {
namespace {

/// By ir::Mode.
constexpr std::string_view kModeLetters = "AIUDd";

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
               const delta::StateIds& stateIds, const Modes& modes) {
  connection.query(
      "UPDATE domino_private.streams SET plan = $2, has_history = $3, types = $4, state_ids = $5,"
      " calls_server = $6, orders_text = $7, old_sink = false, planned_revision = revision WHERE id = $1",
      {id, ir::toJson(plan), plan.hasHistory, pg::arrayOf(userTypesOf(plan)), pg::arrayOf(stateIds),
       callsServer(plan), ordersText(plan)});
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

}  // namespace domino::catalog
