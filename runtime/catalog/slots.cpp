#include "runtime/catalog/slots.h"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "runtime/catalog/first_column.h"

namespace domino::catalog {

namespace {

constexpr std::string_view kOurSlots =
    "pg_catalog.pg_replication_slots"
    " WHERE database = pg_catalog.current_database() AND slot_name ~ '^domino_[0-9]+(_[0-9]+)?$'";

constexpr int kFirstFailoverVersion = 170000;

/// A reader that was killed may linger on the server, and may yet confirm.
void endReader(pg::Connection& connection, const std::string& slot) {
  constexpr int kAttempts = 500;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const pg::Result readers = connection.query(
        "SELECT pg_catalog.pg_terminate_backend(active_pid) FROM pg_catalog.pg_replication_slots"
        " WHERE slot_name = $1 AND active_pid IS NOT NULL",
        {slot});
    if (readers.rows() == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw pg::Error(fmt::format("replication slot {} is still in use", slot), "55P03");
}

}  // namespace

std::string slotName(pg::Connection& connection, int64_t feed) {
  const pg::Result database = connection.execute(
      "SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()");
  return fmt::format("domino_{}{}", database.view(0, 0), feed == kSharedFeed ? "" : fmt::format("_{}", feed));
}

std::vector<std::string> ourSlots(pg::Connection& connection) {
  return firstColumn<std::vector<std::string>>(
      connection.execute(fmt::format("SELECT slot_name FROM {}", kOurSlots)));
}

int64_t retainedWal(pg::Connection& connection) {
  return connection
      .execute(
          fmt::format("SELECT greatest(max(pg_catalog.pg_current_wal_lsn() - restart_lsn), 0)::bigint FROM {}"
                      " AND NOT pg_catalog.pg_is_in_recovery()",
                      kOurSlots))
      .integer(0, 0);
}

int64_t retainedWal(pg::Connection& connection, const std::string& slot) {
  return connection
      .prepared(
          "SELECT max(pg_current_wal_lsn() - restart_lsn)::bigint"
          " FROM pg_replication_slots WHERE slot_name = $1",
          {slot})
      .integer(0, 0);
}

pg::Lsn emitMarker(pg::Connection& connection) {
  return pg::parseLsn(connection.prepared("SELECT pg_logical_emit_message(true, 'domino', '')").view(0, 0));
}

std::optional<pg::Lsn> claimSlot(pg::Connection& connection, const std::string& slot) {
  endReader(connection, slot);
  const pg::Result found = connection.query(
      "SELECT confirmed_flush_lsn FROM pg_catalog.pg_replication_slots s WHERE slot_name = $1"
      " AND wal_status <> 'lost' AND confirmed_flush_lsn IS NOT NULL"
      " AND pg_catalog.to_jsonb(s) ->> 'invalidation_reason' IS NULL",
      {slot});
  if (found.rows() == 0) return std::nullopt;
  return pg::parseLsn(found.view(0, 0));
}

bool hasFailoverSlots(const pg::Connection& connection) {
  return connection.serverVersion() >= kFirstFailoverVersion;
}

void requireFreeSlot(pg::Connection& connection, const std::string& slot) {
  const pg::Result room = connection.query(
      "SELECT count(*) FILTER (WHERE slot_name <> $1)"
      " < pg_catalog.current_setting('max_replication_slots')::integer"
      " FROM pg_catalog.pg_replication_slots",
      {slot});
  if (!room.boolean(0, 0)) {
    throw pg::Error("all replication slots are in use", "55000", "",
                    "Drop one, or raise max_replication_slots and restart the server.");
  }
}

pg::Lsn createSlot(pg::Connection& connection, const std::string& slot) {
  requireFreeSlot(connection, slot);
  pg::Transaction transaction(connection, "BEGIN; SET LOCAL lock_timeout = 0");
  const pg::Result created = connection.query(
      fmt::format("SELECT lsn FROM pg_catalog.pg_create_logical_replication_slot($1, 'pgoutput'{})",
                  hasFailoverSlots(connection) ? ", failover => true" : ""),
      {slot});
  transaction.commit();
  return pg::parseLsn(created.view(0, 0));
}

ExportedSlot createExportedSlot(pg::Connection& connection, pg::Connection& replication,
                                const std::string& slot, bool readsPrepared) {
  requireFreeSlot(connection, slot);
  const pg::Result created = replication.execute(
      fmt::format("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput (SNAPSHOT 'export', TWO_PHASE {}{})", slot,
                  readsPrepared, hasFailoverSlots(connection) ? ", FAILOVER true" : ""));
  return {pg::parseLsn(created.view(0, 1)), created.text(0, 2)};
}

pg::Lsn copySlot(pg::Connection& connection, const std::string& from, const std::string& slot) {
  requireFreeSlot(connection, slot);
  return pg::parseLsn(
      connection.query("SELECT lsn FROM pg_catalog.pg_copy_logical_replication_slot($1, $2)", {from, slot})
          .view(0, 0));
}

void dropSlot(pg::Connection& connection, const std::string& slot) {
  endReader(connection, slot);
  connection.query(
      "SELECT pg_catalog.pg_drop_replication_slot(slot_name) FROM pg_catalog.pg_replication_slots"
      " WHERE slot_name = $1",
      {slot});
}

void advanceSlot(pg::Connection& connection, const std::string& slot, pg::Lsn position) {
  const std::optional<pg::Lsn> confirmed = claimSlot(connection, slot);
  if (confirmed && *confirmed <= position)
    connection.query("SELECT pg_replication_slot_advance($1, $2)", {slot, pg::formatLsn(position)});
}

}  // namespace domino::catalog
