#include "runtime/catalog/setup/install.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "runtime/catalog/schemas.h"
#include "runtime/catalog/setup/server.h"
#include "runtime/catalog/slots.h"
#include "runtime/postgres/endpoint.h"

namespace domino::embedded {
extern const std::string_view preludeSql;
extern const std::string_view tablesSql;
extern const std::string_view migrationsSql;
extern const std::string_view markSql;
extern const std::string_view routinesSql;
extern const std::string_view eventTriggersSql;
}  // namespace domino::embedded

namespace domino::catalog {

namespace {

constexpr int64_t kFormat = 3;

/// Differs for another release, and after an upgrade of the server.
std::string routinesDigest(const pg::Connection& connection) {
  const std::string all = fmt::format("{} {} {}{}", connection.serverVersion() / 10000, kObjectsVersion,
                                      embedded::routinesSql, embedded::eventTriggersSql);
  return fmt::format("{:016x}", XXH3_64bits(all.data(), all.size()));
}

bool isCurrent(pg::Connection& connection) {
  return connection
      .query(
          "SELECT to_jsonb(i) ->> 'routines' = $1 AND NOT domino_private.has_moved() FROM "
          "domino_private.installation i",
          {routinesDigest(connection)})
      .boolean(0, 0);
}

/// Runs `sql` in the open transaction, and gives false if the role may not.
bool executeIfAllowed(pg::Connection& connection, std::string_view sql) {
  connection.execute("SAVEPOINT attempt");
  try {
    connection.execute(std::string(sql));
    return true;
  } catch (const pg::Error& error) {
    if (error.sqlState != "42501") throw;
    connection.execute("ROLLBACK TO attempt");
    return false;
  }
}

/// An upgrade by a superuser leaves no new object that the service could not replace at the next one.
void handOver(pg::Connection& connection, const std::string& serviceRole) {
  const pg::Result owners = connection.query(
      "SELECT nspowner::regrole, coalesce((SELECT oid FROM pg_roles WHERE rolname = $1), 0)::regrole,"
      " NOT domino_private.is_restored() FROM pg_namespace WHERE nspname = 'domino_private'",
      {serviceRole});
  const std::string owner = owners.text(0, serviceRole.empty() ? 0 : 1);
  require(owner != "-", fmt::format("role \"{}\" does not exist", serviceRole), "Create it first.");
  require(owner == owners.view(0, 0) || !owners.boolean(0, 2),
          "the catalog cannot change its owner while it has streams",
          fmt::format("Drop them first, or serve as role {}.", owners.view(0, 0)));
  connection.query("SELECT domino_private.hand_over($1)", {owner});
}

/// A dump of the schema alone lacks the row. Format 2 had no default.
void restoreInstallationRow(pg::Connection& connection) {
  const bool hasDefault = connection
                              .execute(
                                  "SELECT atthasdef FROM pg_catalog.pg_attribute WHERE attname = 'format'"
                                  " AND attrelid = 'domino_private.installation'::pg_catalog.regclass")
                              .boolean(0, 0);
  connection.execute(
      fmt::format("INSERT INTO domino_private.installation (format) VALUES ({}) ON CONFLICT DO NOTHING",
                  hasDefault ? "DEFAULT" : "2"));
}

void installRoutines(pg::Connection& connection, std::string_view tablesSql) {
  connection.execute(std::string(tablesSql));
  connection.execute(std::string(embedded::routinesSql));
  if (!isCurrent(connection)) {
    // After a move, every stream is planned anew, and the types in its old plan mean nothing.
    connection.execute(
        "UPDATE domino_private.streams SET old_sink = true WHERE NOT domino_private.has_moved()");
    connection.query("UPDATE domino_private.installation SET routines = $1", {routinesDigest(connection)});
  }
}

}  // namespace

bool isInstalled(pg::Connection& connection) {
  return connection
      .execute(
          "SELECT EXISTS (SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace "
          "n ON n.oid = relnamespace WHERE nspname = 'domino_private' AND relname = 'installation')")
      .boolean(0, 0);
}

pg::Error notInstalled(std::string_view database) {
  return pg::Error(fmt::format("Domino is not installed in database \"{}\"", database), "55000", "",
                   "Run domino init first.");
}

void requireInstalled(pg::Connection& connection) {
  if (!isInstalled(connection)) throw notInstalled(connection.database());
}

std::string installationId(pg::Connection& connection) {
  requireInstalled(connection);
  const pg::Result role = connection.execute(
      "SELECT pg_catalog.has_schema_privilege('domino_private', 'USAGE'), "
      "pg_catalog.quote_ident(current_user)");
  require(role.boolean(0, 0), fmt::format("role {} does not own Domino's catalog", role.view(0, 1)),
          fmt::format("Connect as its owner, or run domino init --service-role {} as a superuser.",
                      role.view(0, 1)));
  const pg::Result row = connection.execute("SELECT format, id FROM domino_private.installation");
  if (row.rows() == 0) {
    // A restore makes the keys after it has loaded the data.
    require(connection.execute("SELECT pg_catalog.to_regclass('domino_private.tables_pkey') IS NOT NULL")
                .boolean(0, 0),
            "a dump is being restored into the database", "Wait until it is whole.");
    restoreInstallationRow(connection);
    return installationId(connection);
  }
  require(
      row.integer(0, 0) <= kFormat,
      fmt::format("the catalog has format {}, and this program knows only up to {}", row.view(0, 0), kFormat),
      "Use the newer release of Domino that installed it.");
  return row.text(0, 1);
}

bool isDisconnected(pg::Connection& connection) {
  return connection.executeWithin(pg::kLongestSilence, "SELECT domino._is_disconnected()").boolean(0, 0);
}

bool isInstalledAndDisconnected(pg::Connection& connection) {
  const pg::Result function = connection.executeWithin(
      pg::kLongestSilence, "SELECT pg_catalog.to_regproc('domino._is_disconnected')");
  return !function.isNull(0, 0) && isDisconnected(connection);
}

std::string defaultDialect(pg::Connection& connection) {
  return connection.execute("SELECT dialect FROM domino_private.installation").text(0, 0);
}

void setDefaultDialect(pg::Connection& connection, const std::string& dialect) {
  connection.query("UPDATE domino_private.installation SET dialect = $1", {dialect});
  connection.execute("ALTER TABLE domino_private.installation ALTER dialect SET DEFAULT " +
                     pg::quoteLiteral(dialect));
}

void upgradeIfOlder(pg::Connection& connection) {
  if (isCurrent(connection)) return;
  // A domino.sync that is called meanwhile must not run routines whose tables are being changed.
  connection.execute("SET LOCAL citus.enable_ddl_propagation = off;" + std::string(embedded::markSql));
  pg::Transaction transaction(connection);
  connection.execute("SELECT pg_catalog.pg_advisory_xact_lock(1685024105, 3)");
  connection.execute(std::string(embedded::preludeSql));
  installRoutines(connection, embedded::migrationsSql);
  handOver(connection, {});
  executeIfAllowed(connection, embedded::eventTriggersSql);
  transaction.commit();
}

std::vector<std::string> install(pg::Connection& connection, const std::string& serviceRole) {
  checkServer(connection);
  const bool upgrade = isInstalled(connection);
  if (upgrade) installationId(connection);
  const std::string slot = slotName(connection, kSharedFeed);
  if (!upgrade) requireFreeSlot(connection, slot);

  pg::Transaction transaction(connection);
  require(executeIfAllowed(connection, embedded::preludeSql),
          "this role may not create the role domino_admin",
          "Run CREATE ROLE domino_admin as a role with CREATEROLE, and grant it to this one.");
  if (!upgrade) {
    require(executeIfAllowed(connection, "CREATE SCHEMA domino"), "this role may not create schemas",
            fmt::format("Run GRANT CREATE ON DATABASE {} TO the role.",
                        pg::quoteIdentifier(connection.database())));
  }
  installRoutines(connection, upgrade ? embedded::migrationsSql : embedded::tablesSql);
  handOver(connection, serviceRole);
  executeIfAllowed(connection, embedded::eventTriggersSql);
  transaction.commit();

  // Later, only the service may make the slot: it may be starting, and it must know that there was a gap.
  if (!upgrade) {
    dropSlot(connection, slot);
    createSlot(connection, slot);
  }
  return warningsAbout(connection);
}

}  // namespace domino::catalog
