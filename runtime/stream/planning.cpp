#include "runtime/stream/planning.h"

#include <fmt/core.h>

#include "frontend/bind.h"
#include "ir/lower.h"
#include "runtime/catalog/requests.h"
#include "runtime/postgres/live_catalog.h"
#include "runtime/sink/install.h"
#include "runtime/stream/logging.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

frontend::BoundStream bindView(pg::Connection& connection, const Job& job) {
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

  pg::LiveCatalog catalog(connection);
  frontend::BoundStream bound = frontend::bind(
      statement, catalog, {frontend::Dialect::Extended, settings, catalog::readModes(connection, job.id)});
  bound.query.name = job.plan->name;
  return bound;
}

}  // namespace

void replan(Job& job) {
  {
    const auto connection = job.facilities.connections.acquire();
    pg::Transaction transaction(*connection);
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

    const frontend::BoundStream bound = bindView(*connection, job);
    const delta::Plan plan = ir::lower(ir::optimize(bound.query));
    catalog::storePlan(*connection, job.id, plan, bound.modes, bound.functions,
                       static_cast<int>(revision.integer(0, 0)));
    sink::installSink(*connection, job.id, job.record.table, plan);
    sink::installServerFunctions(*connection, job.id, job.record.table, plan);
    sink::dropOtherServerFunctions(*connection, job.id, plan);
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
  for (const auto& [table, modes] : catalog::readModes(*connection, job.id)) {
    for (int attempt = 0;; ++attempt) {
      try {
        pg::Transaction transaction(*connection);
        const pg::Result changed = connection->prepared("SELECT domino_private.align($1::oid)", {table});
        connection->prepared("SELECT domino_private.follow_table($1::oid, false)", {table});
        for (int row = 0; row < changed.rows(); ++row) {
          const std::string notice = fmt::format("set REPLICA IDENTITY FULL on {}", changed.view(row, 0));
          job.request ? catalog::addNotice(*connection, job.request, notice) : logging::info(notice);
        }
        transaction.commit();
        break;
      } catch (const pg::Error& error) {
        if (!isLockWait(error)) throw;
        job.waitFor(fmt::format("a moment in which no transaction uses {}",
                                connection->query("SELECT $1::oid::regclass", {table}).view(0, 0)));
        job.backOff(attempt);
      }
    }
  }
  job.waitFor("");
}

}  // namespace domino::stream
