#include "runtime/stream/planning.h"

#include <fmt/core.h>

#include "ir/lower.h"
#include "ir/sorted_columns.h"
#include "ir/stored_xml.h"
#include "kernel/comparer.h"
#include "runtime/catalog/plans.h"
#include "runtime/catalog/requests.h"
#include "runtime/catalog/sources.h"
#include "runtime/postgres/live_catalog.h"
#include "runtime/server/errors.h"
#include "runtime/server/service_connection.h"
#include "runtime/sink/install.h"
#include "runtime/system/logging.h"

namespace domino::stream {

namespace {

std::vector<bool> travelsAsText(const delta::Plan& plan) {
  std::vector<bool> columns;
  for (const ir::ColumnId column : plan.sink.columns) columns.push_back(plan.columns[column].type.textual);
  return columns;
}

Planned planView(pg::Connection& connection, Context& context) {
  const auto& fixed = context.plan().settings.values;
  pg::adoptSettings(connection, context.plan().settings);
  kernel::Settings settings = pg::readSettings(connection);
  settings.values.insert(fixed.begin(), fixed.end());
  std::string query = connection.query("SELECT pg_get_viewdef($1::oid)", {context.record().query}).text(0, 0);
  query.erase(query.rfind(';'));
  auto statement =
      std::get<frontend::CreateStream>(frontend::parseStreamStatement("CREATE STREAM s AS (" + query + ")"));
  statement.withData = context.plan().withData;
  const delta::Sink& sink = context.plan().sink;
  for (const std::string& name : sink.names) statement.columns.push_back({name});
  for (size_t position : sink.declaredKey ? sink.locator : std::vector<size_t>{}) {
    statement.primaryKey.push_back({sink.names[position]});
  }
  for (size_t position : context.plan().distributedBy)
    statement.distributedBy.push_back({sink.names[position]});

  statement.name.name = context.plan().name;

  // The server has printed what `= NULL` came to.
  auto nullEquals = settings.values.extract("transform_null_equals");
  Planned planned =
      planQuery(connection, *context.resources.locale, statement,
                {frontend::Dialect::Extended, settings, catalog::readModes(connection, context.entry.id())});
  planned.plan.settings.values.insert(std::move(nullEquals));
  return planned;
}

}  // namespace

Planned planQuery(pg::Connection& connection, server::ServerLocale& locale,
                  const frontend::CreateStream& statement, frontend::BindOptions options) {
  options.settings.zones = [&locale](std::string_view name) { return locale.zone(name); };
  const auto bind = [&](bool xmlIsText) {
    pg::LiveCatalog catalog(connection, xmlIsText);
    return frontend::bind(statement, catalog, options);
  };
  frontend::BoundStream bound = bind(false);
  if (ir::usesStoredXml(bound.query)) bound = bind(true);
  delta::Plan plan = ir::lower(ir::optimize(bound.query));

  if (ir::readsStoredXml(plan)) {
    const std::string cause = "the WAL lacks the declarations of xml values, which their text has";
    const std::string wayOut = "store the documents as text, and cast that to xml where it is needed";
    if (plan.hasHistory)
      throw ir::Unsupported("a stream with history cannot use the text of an xml column: " + cause, wayOut);
    bound.notices.push_back(
        fmt::format("{}, so the stream is computed anew at each change; {}", cause, wayOut));
  }
  for (const ir::ColumnId id : delta::sortedColumns(plan)) {
    if (kernel::hasOrder(plan.columns[id].type)) continue;
    bound.notices.push_back(
        fmt::format("the service's machine lacks the server's version of the collation of \"{}\", "
                    "so the server compares each pair of values, which is slow; COLLATE \"C\" avoids that",
                    plan.columns[id].name));
  }
  return {std::move(bound), std::move(plan)};
}

void replan(Context& context) {
  {
    const catalog::StreamRecord& record = context.record();
    const auto connection = context.resources.catalog.acquire();
    pg::Transaction transaction(*connection, server::kBeginBriefly);
    if (!catalog::beginRevision(*connection, record)) {
      throw pg::Error(fmt::format("stream {} cannot be computed again: {}", record.name,
                                  record.failure ? record.failure->summary : ""),
                      "55000", "", "Drop it, with KEEP TABLE if you need its rows, and create it anew.");
    }
    const auto [bound, plan] = planView(*connection, context);
    catalog::storePlan(*connection, record.id, plan,
                       delta::inheritStateIds(plan, context.plan(), context.compiled().stateIds()),
                       bound.modes);
    // The type in which rows travel is otherwise kept.
    if (travelsAsText(plan) != travelsAsText(context.plan())) sink::uninstall(*connection, record.id);
    sink::installSink(*connection, record.id, record.table, plan);
    sink::dropServerFunctions(*connection, record.id);
    sink::installServerFunctions(*connection, record.id, record.table, plan);
    transaction.commit();
  }
  if (!context.load()) throw Interrupted();
}

void replanIfPossible(Context& context) {
  if (context.record().isSevered() || !context.record().needsPlanning()) return;
  try {
    replan(context);
  } catch (const std::exception& error) {
    if (server::isTransient(error)) throw;
    logging::debug(fmt::format("stream {} keeps its old plan: {}", context.record().name, error.what()));
  }
}

void publishSources(Context& context, int64_t request) {
  const auto connection = context.resources.catalog.acquire();
  for (const auto& [table, modes] : catalog::readModes(*connection, context.entry.id())) {
    for (int attempt = 0;; ++attempt) {
      try {
        for (const std::string& notice : catalog::publish(*connection, table, request)) {
          if (request == 0) logging::info(notice);
        }
        if (attempt > 0) context.activity.showWait("");
        break;
      } catch (const pg::Error& error) {
        if (!server::isLockWait(error)) throw;
        context.activity.showWait(
            fmt::format("a moment in which no transaction uses {}",
                        connection->query("SELECT $1::oid::regclass", {table}).view(0, 0)));
        context.activity.backOff(attempt);
      }
    }
  }
}

void checkSources(Context& context) {
  pg::ConnectionPool& connections = context.resources.catalog;
  const kernel::Settings& settings = context.plan().settings;
  catalog::requireRights(*connections.acquire(), context.entry.id());
  const std::vector<catalog::GenerationCheck> checks =
      catalog::generationChecks(*connections.acquire(), context.entry.id());
  for (const catalog::GenerationCheck& check : checks) {
    context.activity.ask(
        connections, settings.values, "the server to check the stored values of a generated column",
        [&](pg::Connection& connection) { catalog::executeAs(connection, check.role, settings, check.sql); });
  }
}

}  // namespace domino::stream
