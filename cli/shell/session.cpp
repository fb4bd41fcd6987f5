#include "cli/shell/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "cli/io.h"
#include "cli/table.h"
#include "frontend/statement.h"
#include "runtime/catalog/setup/install.h"

namespace domino::cli {

namespace {

constexpr std::string_view kCancelled = "57014";
constexpr std::string_view kNoSuchSchema = "3F000";

/// In the order of frontend::StreamStatement.
constexpr const char* kTags[] = {"CREATE STREAM", "DROP STREAM", "ALTER STREAM", "REFRESH STREAM", ""};
static_assert(std::size(kTags) == std::variant_size_v<frontend::StreamStatement>);

pg::Connection connect(const std::string& conninfo) {
  const pg::ConnectOptions options{.applicationName = "domino sql"};
  try {
    return pg::Connection(conninfo, options);
  } catch (const pg::Error& error) {
    const bool lacksPassword =
        std::string_view(error.what()).find("no password supplied") != std::string::npos;
    const char* password = lacksPassword && isatty(STDIN_FILENO) ? getpass("Password: ") : nullptr;
    if (!password) throw;
    // For later connections too. No other program can read it there, as we start none.
    setenv("PGPASSWORD", password, 1);
    return pg::Connection(conninfo, options);
  }
}

void notify(std::string_view severity, std::string_view message) {
  fmt::print(stderr, "{}:  {}\n", severity, message);
}

}  // namespace

Session::Session(std::string conninfo, Signals& signals)
    : conninfo_(std::move(conninfo)), signals_(signals), connection_(connect(conninfo_)) {
  attach();
}

Session::~Session() {
  signals_.onInterrupt(nullptr);
}

void Session::attach() {
  database_ = connection_.database();
  signals_.onInterrupt([this] { connection_.cancel(); });
  connection_.onNotice([this](std::string_view severity, std::string_view message) {
    progress_.reset();
    // That is how domino.wait gives the output of EXPLAIN STREAM.
    if (severity != "INFO" || !message.starts_with('\n')) return notify(severity, message);
    std::printf("%.*s%s", static_cast<int>(message.size() - 1), message.data() + 1,
                message.ends_with('\n') ? "" : "\n");
  });
}

void Session::reconnect() {
  signals_.onInterrupt(nullptr);
  submitted_.clear();
  connection_ = connect(conninfo_);
  attach();
}

void Session::execute(const frontend::ScriptItem& item, const Place& place) {
  if (item.kind == frontend::ScriptItem::Kind::Stream) {
    submit(place);
  } else {
    executeSql(item, place);
  }
  if (connection_.inTransaction()) return;
  for (const Request& request : std::exchange(submitted_, {})) await(request);
}

void Session::executeSql(const frontend::ScriptItem& item, const Place& place) {
  const frontend::Translation translation = item.kind == frontend::ScriptItem::Kind::Sql
                                                ? frontend::translateYMatrix(item.text)
                                                : frontend::Translation{item.text};
  for (const std::string& notice : translation.notices) notify("NOTICE", notice);
  try {
    bool copiedOut = false;
    const pg::Result result = connection_.execute(translation.sql, item.copyData, [&](std::string_view data) {
      copiedOut = true;
      std::fwrite(data.data(), 1, data.size(), stdout);
    });
    if (translation.distribution) distribute(*translation.distribution);
    copiedOut ? output("") : print(result);
  } catch (pg::Error& error) {
    if (translation.sql != item.text) error.position = 0;
    throw place.failure(error);
  }
}

void Session::distribute(const frontend::Translation::Distribution& wanted) {
  if (connection_.execute("SELECT pg_catalog.to_regclass('pg_catalog.pg_dist_partition')").isNull(0, 0))
    return notify("NOTICE", wanted.notice);
  // IF NOT EXISTS may have found it distributed, and so is a partition of a table that is.
  const std::string unlessDone =
      " WHERE $1::regclass NOT IN (SELECT logicalrelid FROM pg_catalog.pg_dist_partition)";
  wanted.column.empty()
      ? connection_.query("SELECT pg_catalog.create_reference_table($1)" + unlessDone, {wanted.table})
      : connection_.query(
            "SELECT pg_catalog.create_distributed_table($1, (pg_catalog.parse_ident($2))[1])" + unlessDone,
            {wanted.table, wanted.column});
}

void Session::print(const pg::Result& result) const {
  const std::string_view tag = result.commandTag();
  const bool hasRows = result.columns() > 0 || result.rows() > 0;
  if (hasRows) {
    const Table table = Table::of(result);
    output(fmt::format("{}({} row{})\n\n", expanded ? table.expanded() : table.aligned(), result.rows(),
                       result.rows() == 1 ? "" : "s"));
  }
  const bool changesRows = tag.starts_with("INSERT") || tag.starts_with("UPDATE") ||
                           tag.starts_with("DELETE") || tag.starts_with("MERGE");
  if (!tag.empty() && (!hasRows || changesRows)) output(fmt::format("{}\n", tag));
}

void Session::submit(const Place& place) {
  try {
    const frontend::StreamStatement statement = frontend::parseStreamStatement(place.text());
    const int64_t id =
        connection_
            .query("SELECT domino._submit($1, pg_catalog.current_setting('search_path'), true)",
                   {place.text()})
            .integer(0, 0);
    const std::string table = std::visit([](const auto& one) { return one.name.name; }, statement);
    submitted_.push_back({id, kTags[statement.index()], table, place});
  } catch (const frontend::Refusal& refusal) {
    throw place.failure(refusal.diagnostics);
  } catch (const pg::Error& error) {
    if (error.sqlState != kNoSuchSchema) throw place.failure(error.what(), error.hint);
    const pg::Error cause = catalog::notInstalled(database_);
    throw place.failure(cause.what(), cause.hint);
  }
  if (connection_.inTransaction())
    notify("NOTICE", "the stream statement runs when this transaction commits");
}

void Session::await(const Request& request) {
  try {
    const bool wasRolledBack =
        connection_.query("SELECT FROM domino.requests WHERE id = $1", {request.id}).rows() == 0;
    if (wasRolledBack) return;
    progress_.emplace(conninfo_, request.table);
    connection_.execute(fmt::format("CALL domino.wait({})", request.id));
    progress_.reset();
  } catch (const pg::Error& error) {
    progress_.reset();
    throw failureOf(request, error);
  }
  output(request.tag.empty() ? "" : request.tag + "\n");
}

Failure Session::failureOf(const Request& request, pg::Error error) {
  error.context.clear();
  if (error.sqlState == kCancelled) {
    error.hint =
        "Only the wait has ended, and the statement goes on. See domino.streams, or DROP STREAM to end it.";
  }
  if (error.isTransient()) return request.place.failure(error);
  const pg::Result faults = connection_.query(
      "SELECT f.* FROM domino.requests,"
      R"( jsonb_to_recordset(faults) f (rule text, message text, "begin" bigint, "end" bigint, hint text) WHERE id = $1)",
      {request.id});
  std::vector<frontend::Diagnostic> diagnostics;
  for (int i = 0; i < faults.rows(); ++i) {
    const frontend::Span span{static_cast<size_t>(faults.integer(i, 2)),
                              static_cast<size_t>(faults.integer(i, 3))};
    diagnostics.push_back({faults.text(i, 0), faults.text(i, 1), span, faults.text(i, 4)});
  }
  return diagnostics.empty() ? request.place.failure(error) : request.place.failure(diagnostics);
}

}  // namespace domino::cli
