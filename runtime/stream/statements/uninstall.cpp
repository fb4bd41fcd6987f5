#include "runtime/stream/statements/uninstall.h"

#include <fmt/format.h>

#include <thread>

#include "runtime/catalog/install.h"
#include "runtime/catalog/slots.h"
#include "runtime/postgres/endpoint.h"
#include "runtime/stream/signals.h"
#include "runtime/stream/statements/statement.h"

namespace domino::statements {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRetryDelay = std::chrono::milliseconds(100);

/// DROP SCHEMA ... CASCADE would take them along.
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
      "SELECT evtowner::regrole FROM pg_event_trigger WHERE evtname = 'domino_ddl' AND NOT "
      "pg_has_role(evtowner, 'USAGE')");
  if (owner.rows() == 0) return;
  throw pg::Error("Domino's event triggers belong to " + owner.text(0, 0), "42501", "",
                  "Run domino uninstall as a superuser.");
}

/// Gives the tables of the streams.
std::vector<std::string> removeCatalog(pg::Connection& connection) {
  pg::Transaction transaction(connection);
  requireNoDependents(connection);
  connection.execute("SET LOCAL domino.following = on");
  const pg::Result streams = connection.execute(
      "SELECT s.id, c.oid::regclass FROM domino_private.streams s LEFT JOIN pg_class c ON c.oid = s.relation"
      " ORDER BY s.id DESC");
  std::vector<std::string> tables;
  for (int i = 0; i < streams.rows(); ++i) {
    dropFromServer(connection, streams.integer(i, 0), /*keepTable=*/!streams.isNull(i, 1), /*cascade=*/false);
    if (!streams.isNull(i, 1)) tables.insert(tables.begin(), streams.text(i, 1));
  }
  // In one round trip, for it keeps writers out of the sources until the commit.
  connection.execute(
      "SELECT domino_private.publish(relation, NULL) FROM domino_private.surplus;"
      "DROP EXTENSION IF EXISTS domino CASCADE;"
      " DROP EVENT TRIGGER IF EXISTS domino_ddl; DROP EVENT TRIGGER IF EXISTS domino_drop;"
      " DROP EVENT TRIGGER IF EXISTS domino_rewrite;"
      " DROP PUBLICATION IF EXISTS domino_changes, domino_inserts;"
      " DROP SCHEMA IF EXISTS domino, domino_private, domino_queries CASCADE; COMMIT");
  return tables;
}

}  // namespace

Removal uninstall(pg::Connection& connection, std::chrono::microseconds timeout,
                  const std::function<void()>& onServiceRunning) {
  const auto deadline = Clock::now() + timeout;
  pg::useOwnSettings(connection);
  connection.execute("SET lock_timeout = '200ms'");
  requireOwnTriggers(connection);
  if (!catalog::tryServiceLock(connection)) onServiceRunning();
  while (!catalog::tryServiceLock(connection)) {
    if (Clock::now() > deadline) {
      throw pg::Error("domino serve is running for this database", "55006", "", "Stop it first.");
    }
    std::this_thread::sleep_for(kRetryDelay);
  }
  catalog::endEarlierService(connection);
  Removal removal;
  while (catalog::isInstalled(connection)) {
    catalog::installationId(connection);
    try {
      catalog::upgradeIfOlder(connection);
      removal = {removeCatalog(connection), true};
    } catch (const pg::Error& error) {
      if (!stream::isLockWait(error) || Clock::now() > deadline) throw;
      std::this_thread::sleep_for(kRetryDelay);
    }
  }
  for (const std::string& slot : catalog::ourSlots(connection)) {
    catalog::dropSlot(connection, slot);
    removal.foundAny = true;
  }
  return removal;
}

}  // namespace domino::statements
