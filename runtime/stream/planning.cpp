#include "runtime/stream/planning.h"

#include <fmt/core.h>

#include "ir/lower.h"
#include "ir/sorted_columns.h"
#include "ir/stored_xml.h"
#include "kernel/comparer.h"
#include "runtime/catalog/requests.h"
#include "runtime/postgres/live_catalog.h"
#include "runtime/sink/install.h"
#include "runtime/stream/logging.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

Planned planView(pg::Connection& connection, const Job& job) {
  const auto& fixed = job.plan->settings.values;
  pg::adoptSettings(connection, job.plan->settings);
  kernel::Settings settings = pg::readSettings(connection);
  settings.values.insert(fixed.begin(), fixed.end());
  std::string query = connection.query("SELECT pg_get_viewdef($1::oid)", {job.record.query}).text(0, 0);
  query.erase(query.rfind(';'));
  auto statement =
      std::get<frontend::CreateStream>(frontend::parseStreamStatement("CREATE STREAM s AS (" + query + ")"));
  statement.withData = job.plan->withData;
  const delta::Sink& sink = job.plan->sink;
  for (const std::string& name : sink.names) statement.columns.push_back({name});
  for (size_t position : sink.declaredKey ? sink.locator : std::vector<size_t>{}) {
    statement.primaryKey.push_back({sink.names[position]});
  }
  for (size_t position : job.plan->distributedBy) statement.distributedBy.push_back({sink.names[position]});

  statement.name.name = job.plan->name;

  // The server has printed what `= NULL` came to.
  auto nullEquals = settings.values.extract("transform_null_equals");
  Planned planned =
      planQuery(connection, *job.facilities.locale, statement,
                {frontend::Dialect::Extended, settings, catalog::readModes(connection, job.id)});
  planned.plan.settings.values.insert(std::move(nullEquals));
  return planned;
}

}  // namespace

Planned planQuery(pg::Connection& connection, ServerLocale& locale, const frontend::CreateStream& statement,
                  frontend::BindOptions options) {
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
        fmt::format("the service's machine lacks the server's version of the collation of \"{}\", so the "
                    "server compares each"
                    " pair of values, which is slow; COLLATE \"C\" avoids that",
                    plan.columns[id].name));
  }
  return {std::move(bound), std::move(plan)};
}

void replan(Job& job) {
  {
    const auto connection = job.facilities.connections.acquire();
    pg::Transaction transaction(*connection, kBeginBriefly);
    const pg::Result revision = connection->query(
        "UPDATE domino_private.streams SET revision = revision + 1, severed = false,"
        " owner = (SELECT relowner FROM pg_class WHERE oid = relation)"
        " WHERE id = $1 AND query IS NOT NULL AND shape = domino_private.shape_of(relation) RETURNING "
        "revision",
        {job.id});
    if (revision.rows() == 0) {
      throw pg::Error(
          fmt::format("stream {} cannot be computed again: {}", job.record.name, job.record.lastError),
          "55000", "", "Drop it, with KEEP TABLE if you need its rows, and create it anew.");
    }
    // Its tables were not followed meanwhile.
    if (job.record.severed)
      connection->query("UPDATE domino_private.progress SET epoch = 0 WHERE stream = $1", {job.id});

    const auto [bound, plan] = planView(*connection, job);
    catalog::storePlan(*connection, job.id, plan, bound.modes, static_cast<int>(revision.integer(0, 0)));
    sink::installSink(*connection, job.id, job.record.table, plan);
    sink::dropServerFunctions(*connection, job.id);
    sink::installServerFunctions(*connection, job.id, job.record.table, plan);
    transaction.commit();
  }
  if (!job.load()) throw Interrupted();
}

void replanWhileParked(Job& job) {
  if (job.record.severed || !job.record.needsPlanning()) return;
  try {
    replan(job);
  } catch (const std::exception& error) {
    if (isTransient(error)) throw;
    logging::debug(fmt::format("stream {} keeps its old plan: {}", job.record.name, error.what()));
  }
}

void publishSources(Job& job) {
  const auto connection = job.facilities.connections.acquire();
  bool hasWaited = false;
  for (const auto& [table, modes] : catalog::readModes(*connection, job.id)) {
    for (int attempt = 0;; ++attempt) {
      try {
        const pg::Result notices =
            connection->prepared("SELECT domino_private.publish($1::oid, $2)", {table, job.request});
        for (int row = 0; row < notices.rows() && job.request == 0; ++row)
          logging::info(notices.view(row, 0));
        connection->prepared("SELECT domino_private.follow_table($1::oid, false)", {table});
        break;
      } catch (const pg::Error& error) {
        if (!isLockWait(error)) throw;
        job.waitFor(fmt::format("a moment in which no transaction uses {}",
                                connection->query("SELECT $1::oid::regclass", {table}).view(0, 0)));
        hasWaited = true;
        job.backOff(attempt);
      }
    }
  }
  if (hasWaited) job.waitFor("");
}

void checkSources(Job& job) {
  const pg::Result checks =
      job.facilities.connections.acquire()
          ->pipeline({{"SELECT domino_private.require_rights($1)", {job.id}},
                      {"SELECT pg_get_userbyid(owner), domino_private.generation_checks(id) FROM "
                       "domino_private.streams WHERE id = $1",
                       {job.id}}})
          .back();
  for (int row = 0; row < checks.rows(); ++row) {
    job.ask("the server to check the stored values of a generated column", [&](pg::Connection& connection) {
      catalog::executeAs(connection, checks.text(row, 0), job.plan->settings, checks.text(row, 1));
    });
  }
}

}  // namespace domino::stream
