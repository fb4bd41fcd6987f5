#include "cli/overview.h"

#include <fmt/core.h>

#include "cli/table.h"
#include "runtime/catalog/setup/install.h"
#include "runtime/catalog/slots.h"
#include "runtime/system/units.h"

namespace domino::cli {

namespace {

/// Other roles see only a stream's state and lag.
bool isAdministrator(pg::Connection& connection) {
  return connection.execute("SELECT pg_catalog.has_table_privilege('domino.streams', 'SELECT')")
      .boolean(0, 0);
}

/// A query for domino.streams, with NULL for what the role may not see.
std::string visibleStreams(pg::Connection& connection) {
  if (isAdministrator(connection)) return "SELECT * FROM domino.streams";
  return "SELECT (pg_catalog.jsonb_populate_record(NULL::domino.streams, pg_catalog.to_jsonb(s))).*"
         " FROM (SELECT name, state, version, has_history, lag_bytes, lag, last_commit"
         " FROM domino.streams) s";
}

bool isStandby(pg::Connection& connection) {
  return connection.execute("SELECT pg_catalog.pg_is_in_recovery()").boolean(0, 0);
}

/// Why no stream advances, if the service is away.
std::optional<std::string> absence(pg::Connection& connection) {
  if (catalog::isInstalledAndDisconnected(connection)) return "disconnected until CALL domino.reconnect()";
  if (connection.execute("SELECT domino._service() IS NULL").boolean(0, 0)) return "not running";
  if (!connection.execute("SELECT domino._is_serving()").boolean(0, 0))
    return "starting (a new replication slot waits for the server's open transactions to end)";
  return std::nullopt;
}

std::string describeService(pg::Connection& connection, bool onStandby) {
  if (onStandby)
    return fmt::format("Database \"{}\" is on a standby. The primary tells of the service, and of lag.\n",
                       printable(connection.database()));
  const std::optional<std::string> away = absence(connection);
  return fmt::format("Database \"{}\": the service is {}; WAL retained: {}\n",
                     printable(connection.database()), away ? *away + ", so no stream advances" : "running",
                     formatSize(catalog::retainedWal(connection)));
}

constexpr std::string_view kFailedRequests =
    "SELECT id, role, statement, finished, sqlstate, message FROM domino.requests"
    " WHERE state = 'failed' AND settings OPERATOR(pg_catalog.?) 'unattended' ORDER BY id DESC";

std::string describeFailedRequests(pg::Connection& connection) {
  if (!isAdministrator(connection)) return "";
  const pg::Result failed = connection.execute(fmt::format(
      "SELECT id, finished::timestamptz(0),"
      " pg_catalog.left(pg_catalog.regexp_replace(statement, '\\s+', ' ', 'g'), 60),"
      " coalesce(message, 'only role ' || role || ' may see why'), count(*) OVER () FROM ({}) r LIMIT 5",
      kFailedRequests));
  if (failed.rows() == 0) return "";
  std::string text =
      fmt::format("\nFailed statements from domino.submit in the last week: {}\n", failed.view(0, 4));
  for (int i = 0; i < failed.rows(); ++i) {
    text += fmt::format("request {} at {}: {}\n  {}\n", failed.view(i, 0), failed.view(i, 1),
                        printable(failed.view(i, 2)), printable(failed.view(i, 3)));
  }
  return text;
}

}  // namespace

std::string describeStreams(pg::Connection& connection) {
  catalog::requireInstalled(connection);
  const pg::Result streams = connection.execute(fmt::format(R"(
      SELECT name, state || coalesce(CASE WHEN state = 'backfilling' AND backfill_rows < backfill_total
                                          THEN ' ' || (100 * backfill_rows / backfill_total)::text || '%' END, ''),
        version, has_history, (extract(epoch FROM lag) * 1e6)::bigint, lag_bytes, rows_in, rows_out, state_bytes,
        last_error, waiting_for, last_commit::timestamptz(0)
      FROM ({}) s
      ORDER BY state <> 'failed', (waiting_for IS NOT NULL OR lag > '5 s') IS NOT TRUE, name)",
                                                            visibleStreams(connection)));
  if (streams.rows() == 0)
    return describeService(connection, isStandby(connection)) + "There are no streams.\n" +
           describeFailedRequests(connection);

  Table table{{{"name"},
               {"state"},
               {"version", true},
               {"history"},
               {"lag", true},
               {"behind", true},
               {"rows in", true},
               {"rows out", true},
               {"state size", true}}};
  const bool onStandby = isStandby(connection);
  if (onStandby) table.columns = {{"name"}, {"state"}, {"last commit"}};
  std::string notes;
  for (int i = 0; i < streams.rows(); ++i) {
    const auto figure = [&](int column, std::string (*format)(uint64_t)) {
      return streams.isNull(i, column) ? "" : format(std::max<int64_t>(streams.integer(i, column), 0));
    };
    if (onStandby)
      table.rows.push_back({streams.text(i, 0), streams.text(i, 1), streams.text(i, 11)});
    else
      table.rows.push_back(
          {streams.text(i, 0), streams.text(i, 1), streams.text(i, 2), streams.boolean(i, 3) ? "yes" : "no",
           figure(4, [](uint64_t time) { return formatTime(std::chrono::microseconds(time)); }),
           figure(5, formatSize), figure(6, formatCount), figure(7, formatCount), figure(8, formatSize)});
    const std::string name = printable(streams.view(i, 0));
    if (!streams.view(i, 9).empty()) notes += fmt::format("{}: {}\n", name, printable(streams.view(i, 9)));
    if (!streams.view(i, 10).empty())
      notes += fmt::format("{} is waiting for {}\n", name, printable(streams.view(i, 10)));
  }
  return describeService(connection, onStandby) + "\n" + table.aligned() +
         (notes.empty() ? "" : "\n" + notes) + describeFailedRequests(connection);
}

std::vector<std::string> findTroubles(pg::Connection& connection,
                                      std::optional<std::chrono::microseconds> maxLag) {
  catalog::requireInstalled(connection);
  if (isStandby(connection))
    throw pg::Error("a standby cannot tell whether the service runs, or a stream lags", "55000", "",
                    "Check the primary.");
  std::vector<std::string> troubles;
  if (const auto away = absence(connection)) troubles.push_back("the service is " + *away);
  if (troubles.empty() && isAdministrator(connection)) {
    const pg::Result nodes =
        connection.execute("SELECT name, last_error FROM domino.nodes WHERE last_error IS NOT NULL");
    for (int i = 0; i < nodes.rows(); ++i)
      troubles.push_back(
          printable(fmt::format("node {} is not being read: {}", nodes.view(i, 0), nodes.view(i, 1))));
  }
  const pg::Result streams = connection.execute(
      fmt::format("SELECT name, state = 'failed', coalesce(': ' || last_error, ''),"
                  " (extract(epoch FROM lag) * 1e6)::bigint, coalesce(', waiting for ' || waiting_for,"
                  " CASE state WHEN 'running' THEN '' ELSE ', and is ' || state END)"
                  " FROM ({}) s ORDER BY 2 DESC, name",
                  visibleStreams(connection)));
  for (int i = 0; i < streams.rows(); ++i) {
    const std::string name = printable(streams.view(i, 0));
    const std::chrono::microseconds lag(streams.integer(i, 3));
    if (streams.boolean(i, 1)) {
      troubles.push_back(fmt::format("{} has failed{}", name, printable(streams.view(i, 2))));
    } else if (maxLag && lag > *maxLag) {
      troubles.push_back(
          fmt::format("{} lags by {}{}", name, formatTime(lag), printable(streams.view(i, 4))));
    }
  }
  return troubles;
}

std::string describeAsJson(pg::Connection& connection) {
  catalog::requireInstalled(connection);
  const pg::Result views = connection.execute(
      "SELECT relname, oid::regclass FROM pg_class"
      " WHERE relnamespace = 'domino'::regnamespace::oid AND relkind = 'v'"
      " AND relname NOT IN ('streams', 'stream_errors', 'mx_stream', 'requests')"
      " AND has_table_privilege(oid, 'SELECT')");
  std::string others;
  for (int i = 0; i < views.rows(); ++i) {
    others += fmt::format(", {}, (SELECT coalesce(pg_catalog.jsonb_agg(v), '[]') FROM {} v)",
                          pg::quoteLiteral(views.view(i, 0)), views.view(i, 1));
  }
  if (isAdministrator(connection))
    others += fmt::format(", 'failed_requests', (SELECT coalesce(pg_catalog.jsonb_agg(r), '[]') FROM ({}) r)",
                          kFailedRequests);
  return connection
      .execute(fmt::format(R"(
          SELECT pg_catalog.jsonb_build_object(
            'database', current_database(), 'service_running',
            CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN domino._service() IS NOT NULL END,
            'streams', (SELECT coalesce(pg_catalog.jsonb_agg(pg_catalog.to_jsonb(s) || pg_catalog.jsonb_build_object('lag_seconds', extract(epoch FROM lag))
                                                  ORDER BY name), '[]') FROM ({}) s){}))",
                           visibleStreams(connection), others))
      .text(0, 0);
}

}  // namespace domino::cli
