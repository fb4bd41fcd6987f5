// `domino survey`: a script with a stream for each view, and comments on the views that can have none.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/io.h"
#include "cli/table.h"
#include "frontend/bind.h"
#include "ir/lower.h"
#include "runtime/postgres/endpoint.h"
#include "runtime/postgres/live_catalog.h"
#include "runtime/system/retry.h"

namespace domino::cli {
namespace {

/// Each view, its kind, and a free name for its stream.
constexpr std::string_view kViews = R"(
    SELECT format('%I.%I', nspname, relname), CASE relkind WHEN 'm' THEN 'materialized view' ELSE 'view' END,
      (SELECT format('%I.%I', nspname, name)
       FROM (VALUES (1, relname || '_stream'), (2, left(relname, 10) || '_stream_' || c.oid)) names(choice, name)
       WHERE octet_length(name) < 64 AND NOT EXISTS (SELECT FROM pg_type WHERE (typname, typnamespace) = (name, n.oid))
       ORDER BY choice LIMIT 1)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE (relkind = 'm' OR (relkind = 'v' AND $1)) AND c.oid >= 16384 AND relpersistence <> 't'
      AND nspname NOT IN ('information_schema', 'domino', 'domino_private', 'domino_queries')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e'))
    ORDER BY nspname, relname)";

std::vector<frontend::Diagnostic> obstaclesTo(pg::Connection& connection, const std::string& sql) {
  try {
    const pg::Transaction transaction(connection, "BEGIN READ ONLY; SET LOCAL lock_timeout = '5s'");
    pg::LiveCatalog catalog(connection);
    const auto statement = std::get<frontend::CreateStream>(frontend::parseStreamStatement(sql));
    ir::lower(
        ir::optimize(frontend::bind(statement, catalog, {.settings = pg::readSettings(connection)}).query));
    return {};
  } catch (const frontend::Refusal& refusal) {
    return refusal.diagnostics;
  } catch (const ir::Unsupported& unsupported) {
    return {{.message = unsupported.what(), .hint = unsupported.hint}};
  } catch (const TryAgain&) {
    return {{.message = "it was dropped meanwhile"}};
  } catch (const pg::Error& error) {
    if (error.sqlState.starts_with("08")) throw;
    return {{.message = error.what(), .hint = error.hint}};
  }
}

void comment(const std::string& text) {
  output("-- " + printable(text) + "\n");
}

}  // namespace

int survey(const std::string& db, bool withViews) {
  pg::Connection connection(db, {.applicationName = "domino survey"});
  pg::preferBuiltIns(connection);
  const pg::Result views = connection.query(std::string(kViews), {withViews});
  int accepted = 0;
  for (int row = 0; row < views.rows(); ++row) {
    const std::string statement =
        fmt::format("CREATE STREAM {} AS (SELECT * FROM STREAMING {}) WITH (dialect = extended)",
                    views.view(row, 2), views.view(row, 0));
    const std::vector<frontend::Diagnostic> obstacles = obstaclesTo(connection, statement);
    comment(fmt::format("{} {}{}", views.view(row, 1), views.view(row, 0),
                        obstacles.empty() ? "" : " cannot become a stream:"));
    for (const frontend::Diagnostic& obstacle : obstacles) {
      comment("  " + obstacle.message);
      if (!obstacle.hint.empty()) comment("    hint: " + obstacle.hint);
    }
    output(obstacles.empty() ? statement + ";\n\n" : "\n");
    accepted += obstacles.empty() ? 1 : 0;
  }
  const char* what = withViews ? "views" : "materialized views";
  comment(views.rows() == 0 ? fmt::format("There are no {}.", what)
                            : fmt::format("{} of {} {} can become streams.", accepted, views.rows(), what));
  return kSuccess;
}

}  // namespace domino::cli
