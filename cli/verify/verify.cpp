#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "cli/commands.h"
#include "cli/io.h"
#include "cli/table.h"
#include "cli/verify/courtesy.h"
#include "cli/verify/difference.h"
#include "frontend/bind.h"
#include "runtime/catalog/setup/install.h"
#include "runtime/postgres/endpoint.h"
#include "runtime/statements/verify.h"

namespace domino::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// A transaction reaches the WAL a moment before others can see it. A stream that took it in that moment
/// differs once, and a wrong stream always.
constexpr int kAttempts = 2;
constexpr int kMostInterruptions = 10;

struct Candidate {
  std::string oid;
  std::string name;
  std::string qualifiedName;
  bool hasHistory;  ///< Besides a purged part.
  std::string state;
};

std::vector<Candidate> listCandidates(pg::Connection& connection, const std::optional<std::string>& stream) {
  const pg::Result found = connection.query(
      "SELECT c.oid, name, pg_catalog.format('%s.%I', relnamespace::regnamespace, relname),"
      " has_history AND (on_purge <> 'keep'"
      " OR name IN (SELECT name FROM domino.stream_sources WHERE 'dimension' = ANY (modes))), state"
      " FROM domino.streams JOIN pg_class c ON c.oid::regclass::text = name"
      " WHERE $1::text IS NULL OR c.oid = to_regclass($1)::oid ORDER BY name",
      {stream});
  if (stream && found.rows() == 0)
    throw pg::Error(fmt::format("stream \"{}\" does not exist", *stream), "42704");
  std::vector<Candidate> candidates;
  candidates.reserve(found.rows());
  for (int i = 0; i < found.rows(); ++i) {
    candidates.push_back(
        {found.text(i, 0), found.text(i, 1), found.text(i, 2), found.boolean(i, 3), found.text(i, 4)});
  }
  return candidates;
}

nlohmann::json requestSnapshots(pg::Connection& connection, const Candidate& stream, Clock::duration timeout,
                                std::string_view kind = statements::kVerifyRequest) {
  if (connection.execute("SELECT domino._service()").isNull(0, 0))
    connection.execute("SELECT domino._no_service('')");
  const std::string request =
      connection.query("SELECT domino._submit($1, '', true)", {std::string(kind) + stream.oid}).text(0, 0);
  for (const auto deadline = Clock::now() + timeout; Clock::now() < deadline;) {
    const pg::Result state = connection.prepared(
        "SELECT notices[pg_catalog.cardinality(notices)], message, sqlstate, hint"
        " FROM domino.requests WHERE id = $1",
        {request});
    if (!state.isNull(0, 1)) throw pg::Error(state.text(0, 1), state.text(0, 2), "", state.text(0, 3));
    if (!state.isNull(0, 0)) return nlohmann::json::parse(state.view(0, 0));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw pg::Error("it did not catch up in time", "55000", "",
                  "See domino status, or pass a longer --timeout.");
}

struct Outcome {
  Difference difference;
  std::string obstacle;  ///< Why a difference would prove nothing, if so.
  /// How far the nodes had come, if the stream reads any. No snapshot of the coordinator holds their rows
  /// still.
  std::string cuts;
};

Outcome findingsOf(const nlohmann::json& findings, const VerifyOptions& options) {
  Difference difference{findings.at("rows"), findings.at("differing"), findings.at("examples")};
  difference.examples.resize(std::min<size_t>(difference.examples.size(), options.rows));
  return {std::move(difference)};
}

/// Nothing if it gave way to DDL. `usesView` asks for the query as it was written, at the present time.
std::optional<Outcome> tryCheck(const VerifyOptions& options, const Candidate& stream,
                                bool usesView = false) {
  pg::Connection table(options.db, {.applicationName = "domino verify"});
  pg::Connection sources(options.db, {.applicationName = "domino verify"});
  for (pg::Connection* side : {&table, &sources}) {
    pg::useOwnSettings(*side);
    prepareComparison(*side, stream.qualifiedName);
  }
  table.execute(fmt::format("SELECT pg_advisory_lock_shared({})", statements::kVerifyLock));
  const nlohmann::json snapshots = requestSnapshots(table, stream, options.timeout);
  // Only the service can add the purged part.
  if (snapshots.contains("differing")) return findingsOf(snapshots, options);
  const auto begin = [&](const char* snapshot, const char* mode) {
    return fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ {}; SET TRANSACTION SNAPSHOT {}", mode,
                       pg::quoteLiteral(snapshots.at(snapshot).get<std::string>()));
  };
  sources.execute("SET check_function_bodies = off");
  for (const std::string& sql : snapshots.value("copies", std::vector<std::string>{})) sources.query(sql);
  sources.query("SELECT set_config($1, $2, false)", {frontend::kClockSetting, snapshots.value("clock", "")});
  sources.execute(begin("sources", "READ ONLY"));
  table.execute(begin("table", "READ WRITE"));
  table.execute("SELECT pg_advisory_unlock_all()");
  kernel::Settings settings;
  snapshots.at("settings").get_to(settings.values);
  ir::OpenOrder open{.addsFloats = snapshots.at("addsFloats")};
  snapshots.at("open").get_to(open.columns);
  const Courtesy courtesy(options.db, {sources.backendPid(), table.backendPid()});
  try {
    return Outcome{
        compare({sources, snapshots.at(usesView ? "view" : "query")}, {table, stream.qualifiedName}, settings,
                open, options.rows),
        usesView ? "its owner may read its tables only through views" : snapshots.value("obstacle", ""),
        snapshots.value("cuts", "")};
  } catch (const pg::Error& error) {
    if (courtesy.gaveWay()) return std::nullopt;
    if (usesView || error.sqlState != "42501" || !snapshots.contains("view")) throw;
  }
  return tryCheck(options, stream, /*usesView=*/true);
}

Outcome check(const VerifyOptions& options, const Candidate& stream) {
  for (int attempt = 0; attempt < kMostInterruptions; ++attempt) {
    std::optional<Outcome> outcome = tryCheck(options, stream);
    if (!outcome) continue;
    if (outcome->difference.count == 0 || outcome->cuts.empty() || !outcome->obstacle.empty())
      return *outcome;
    pg::Connection connection(options.db, {.applicationName = "domino verify"});
    pg::useOwnSettings(connection);
    connection.query("CALL domino.sync($1)", {stream.qualifiedName});
    if (connection.execute("SELECT sum(position - '0/0') FROM domino.nodes").view(0, 0) == outcome->cuts)
      return *outcome;
    return findingsOf(requestSnapshots(connection, stream, options.timeout, statements::kAuditRequest),
                      options);
  }
  throw pg::Error("it gave way to DDL on its tables again and again", "55P03");
}

/// Gives whether it is right.
bool report(const VerifyOptions& options, const Candidate& stream) {
  auto [difference, obstacle, cuts] = check(options, stream);
  const std::string name = printable(stream.name);
  if (difference.count > 0 && !obstacle.empty()) {
    output(fmt::format("{}: not compared: {}\n", name, obstacle));
    return true;
  }
  for (int attempt = 1; attempt < kAttempts && difference.count > 0; ++attempt)
    difference = check(options, stream).difference;
  if (difference.count == 0) {
    output(fmt::format("{}: ok, {} {}\n", name, difference.rows, difference.rows == 1 ? "row" : "rows"));
    for (const std::string& column : difference.ignored)
      output(
          fmt::format("  Column {} is not compared: the query leaves its values open.\n", printable(column)));
    return true;
  }
  output(fmt::format("{}: {} {} (- only in PostgreSQL's answer, + only in the stream)\n", name,
                     difference.count, difference.count == 1 ? "row differs" : "rows differ"));
  for (const std::string& example : difference.examples) output(fmt::format("  {}\n", printable(example)));
  output(fmt::format("  REFRESH STREAM {} computes it anew.\n", name));
  return false;
}

}  // namespace

int verify(const VerifyOptions& options) {
  pg::Connection connection(options.db, {.applicationName = "domino verify"});
  pg::preferBuiltIns(connection);
  catalog::requireInstalled(connection);
  if (connection.execute("SELECT pg_catalog.pg_is_in_recovery()").boolean(0, 0))
    throw pg::Error("a standby cannot verify a stream", "55000", "", "Run domino verify on the primary.");
  const std::vector<Candidate> candidates = listCandidates(connection, options.stream);
  if (candidates.empty()) output("There are no streams.\n");
  int status = kSuccess;
  for (const Candidate& stream : candidates) {
    if (stream.hasHistory) {
      output(fmt::format(
          "{}: not compared: it has history, so the present rows of its tables do not determine it\n",
          printable(stream.name)));
      continue;
    }
    try {
      if (stream.state != "running") throw pg::Error("it is " + stream.state, "55000");
      if (!report(options, stream)) status = kFailure;
    } catch (const pg::Error& error) {
      output(fmt::format("{}: cannot be compared: {}\n", printable(stream.name), error.full()));
      status = kFailure;
    }
  }
  return status;
}

}  // namespace domino::cli
