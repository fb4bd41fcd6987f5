#include "runtime/catalog/setup/removal.h"

namespace domino::catalog {
namespace {

constexpr const char* kDropObjects =
    "DROP EXTENSION IF EXISTS domino CASCADE;"
    " DROP EVENT TRIGGER IF EXISTS domino_ddl; DROP EVENT TRIGGER IF EXISTS domino_drop;"
    " DROP EVENT TRIGGER IF EXISTS domino_rewrite;"
    " DROP PUBLICATION IF EXISTS domino_changes, domino_inserts;"
    " DROP SCHEMA IF EXISTS domino, domino_private, domino_queries CASCADE; COMMIT";

}  // namespace

void requireNoDependents(pg::Connection& connection) {
  const pg::Result dependents = connection.execute(R"(
    WITH ours AS (
      SELECT d.classid, d.objid FROM pg_depend d JOIN pg_namespace n ON n.oid = d.refobjid
      WHERE d.refclassid = 'pg_namespace'::regclass AND nspname IN ('domino', 'domino_private', 'domino_queries'))
    SELECT string_agg(DISTINCT pg_describe_object(ours.classid, ours.objid, 0) || ' is used by ' || c.oid::regclass, ', ')
    FROM pg_depend d JOIN ours ON (d.refclassid, d.refobjid) = (ours.classid, ours.objid)
      JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
      JOIN pg_class c ON c.oid = r.ev_class
    WHERE ('pg_class'::regclass::oid, c.oid) NOT IN (SELECT * FROM ours))");
  if (dependents.isNull(0, 0)) return;
  throw pg::Error("cannot remove Domino because other objects depend on it", "2BP01", dependents.text(0, 0),
                  "Drop them first.");
}

void requireOwnTriggers(pg::Connection& connection) {
  const pg::Result owner = connection.execute(
      "SELECT evtowner::regrole FROM pg_event_trigger WHERE evtname = 'domino_ddl'"
      " AND NOT pg_has_role(evtowner, 'USAGE')");
  if (owner.rows() == 0) return;
  throw pg::Error("Domino's event triggers belong to " + owner.text(0, 0), "42501", "",
                  "Run domino uninstall as a superuser.");
}

void dropCatalog(pg::Connection& connection) {
  // In one round trip, for it keeps writers out of the sources until the commit.
  connection.execute(
      "SELECT domino_private.publish(relation, NULL) FROM domino_private.surplus;"
      "SELECT domino_private.run_everywhere('{DROP SCHEMA IF EXISTS domino_guard CASCADE}');" +
      std::string(kDropObjects));
}

bool dropRemnants(pg::Connection& connection) {
  // A schema of that name may be the user's own.
  if (connection.execute("SELECT to_regproc('domino._require_own_transaction')").isNull(0, 0)) return false;
  requireNoDependents(connection);
  connection.execute("BEGIN;" + std::string(kDropObjects));
  return true;
}

}  // namespace domino::catalog
