#include "runtime/catalog/service_lock.h"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "runtime/postgres/endpoint.h"

namespace domino::catalog {
namespace {

/// Gives whether it found any.
bool signalServiceBackends(pg::Connection& connection, const std::string& condition) {
  return connection
             .execute(
                 "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                 " WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (1685024105, 2, 2)"
                 " AND usename = session_user AND datname = current_database()"
                 " AND pid <> pg_backend_pid() AND " +
                 condition)
             .rows() > 0;
}

}  // namespace

bool tryServiceLock(pg::Connection& connection) {
  // The key that domino._service() looks for.
  return connection
      .executeWithin(pg::kLongestSilence, "SELECT pg_catalog.pg_try_advisory_lock(1685024105, 1)")
      .boolean(0, 0);
}

void endEarlierService(pg::Connection& connection) {
  while (signalServiceBackends(connection, "true"))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

bool endBackend(pg::Connection& connection, int pid) {
  // Ended while it waits for a standby, its commit would show before the standby has it.
  return signalServiceBackends(connection,
                               fmt::format("pid = {} AND wait_event IS DISTINCT FROM 'SyncRep'", pid));
}

void endLostBackend(pg::Connection& connection, int pid) {
  while (endBackend(connection, pid)) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

int joinService(pg::Connection& connection) {
  return static_cast<int>(
      connection.execute("SELECT pg_advisory_lock_shared(1685024105, 2); SELECT domino._service()")
          .integer(0, 0));
}

}  // namespace domino::catalog
