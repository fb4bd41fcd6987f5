#include "runtime/catalog/setup/server.h"

#include <fmt/core.h>

namespace domino::catalog {

namespace {

constexpr int kOldestServer = 150000;

std::string setting(pg::Connection& connection, const char* name) {
  return connection.query("SELECT pg_catalog.current_setting($1)", {name}).text(0, 0);
}

/// Earlier minor releases can lose changes of a table that was just published.
bool losesPublishedChanges(int version) {
  return version < 150014 || (version >= 160000 && version < 160010) ||
         (version >= 170000 && version < 170006);
}

}  // namespace

void require(bool holds, const std::string& message, const std::string& hint) {
  if (!holds) throw pg::Error(message, "55000", "", hint);
}

void checkServer(pg::Connection& connection) {
  require(connection.serverVersion() >= kOldestServer, "the server is older than PostgreSQL 15",
          "Upgrade it.");
  const pg::Result facts = connection.execute(
      "SELECT pg_catalog.pg_is_in_recovery(), rolsuper OR rolreplication OR EXISTS ("
      "  SELECT FROM pg_catalog.pg_roles r"
      " WHERE r.rolname = 'rds_replication' AND pg_catalog.pg_has_role(r.oid, 'USAGE')),"
      " rolname FROM pg_catalog.pg_roles WHERE rolname = current_user");
  require(!facts.boolean(0, 0), "the server is a standby",
          "Connect to the primary; with several hosts, add target_session_attrs=primary.");
  const std::string walLevel = setting(connection, "wal_level");
  require(walLevel == "logical", fmt::format("wal_level is {}, and must be logical", walLevel),
          "Run ALTER SYSTEM SET wal_level = logical, and restart the server.");
  for (const char* name : {"max_replication_slots", "max_wal_senders"}) {
    require(setting(connection, name) != "0", fmt::format("{} is 0", name),
            fmt::format("Run ALTER SYSTEM SET {} = 10, and restart the server.", name));
  }
  const std::string encoding = setting(connection, "server_encoding");
  require(encoding == "UTF8", fmt::format("the database's encoding is {}, and must be UTF8", encoding),
          "Use a database made with CREATE DATABASE ... ENCODING 'UTF8'.");
  require(facts.boolean(0, 1), fmt::format("role {} may not use replication", facts.view(0, 2)),
          fmt::format("Run ALTER ROLE {} REPLICATION.", pg::quoteIdentifier(facts.view(0, 2))));
}

std::vector<std::string> warningsAbout(pg::Connection& connection) {
  std::vector<std::string> warnings;
  if (setting(connection, "max_slot_wal_keep_size") == "-1") {
    warnings.emplace_back(
        "while the service is stopped, its slot keeps all WAL and can fill the server's disk; "
        "set max_slot_wal_keep_size to bound that");
  }
  if (setting(connection, "synchronous_standby_names").find('*') != std::string::npos) {
    warnings.emplace_back(
        "synchronous_standby_names has *, which would make the application's commits wait for Domino; "
        "name the standbys instead");
  }
  if (losesPublishedChanges(connection.serverVersion())) {
    warnings.emplace_back(
        "this minor release has faults in logical decoding; update to 15.14, 16.10, 17.6 or later");
  }
  if (!connection.execute("SELECT domino_private.has_event_triggers()").boolean(0, 0)) {
    warnings.emplace_back(
        "this role may not create event triggers, so DDL is noticed up to a second late "
        "instead of followed or refused: a stream that it breaks is rebuilt or fails, and partitioned "
        "tables without a primary key cannot be streamed; run domino init once as a superuser to lift this");
  }
  return warnings;
}

}  // namespace domino::catalog
