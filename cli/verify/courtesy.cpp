#include "cli/verify/courtesy.h"

#include "runtime/postgres/endpoint.h"
#include "runtime/system/alarm.h"

namespace domino::cli {

Courtesy::Courtesy(const std::string& conninfo, const std::vector<int>& backends)
    : connection_(conninfo, {.applicationName = "domino verify"}),
      thread_([this, array = pg::arrayOf(backends)](const std::stop_token& stop) { watch(stop, array); }) {}

void Courtesy::watch(const std::stop_token& stop, const std::string& backends) {
  try {
    pg::useOwnSettings(connection_);
    while (!gaveWay_ && Alarm().wait(stop, std::chrono::milliseconds(100))) {
      gaveWay_ =
          connection_
              .prepared(
                  "SELECT EXISTS (SELECT FROM pg_catalog.pg_locks WHERE NOT granted AND locktype = 'relation'"
                  " AND pg_catalog.pg_blocking_pids(pid) && $1::int[])",
                  {backends})
              .boolean(0, 0);
    }
    if (gaveWay_) connection_.query("SELECT pg_catalog.pg_terminate_backend(unnest($1::int[]))", {backends});
  } catch (const pg::Error&) {
    // What ends this connection ends the comparison too, which reports it.
  }
}

}  // namespace domino::cli
