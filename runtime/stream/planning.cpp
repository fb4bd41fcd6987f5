#include "runtime/stream/planning.h"

#include <fmt/core.h>

#include <numeric>
#include "ir/lower.h"
#include "ir/sorted_columns.h"
#include "ir/stored_xml.h"
#include "kernel/comparer.h"
#include "runtime/catalog/plans.h"
#include "runtime/catalog/requests.h"
#include "runtime/catalog/rights.h"
#include "runtime/catalog/sources.h"
#include "runtime/server/errors.h"
#include "runtime/server/service_connection.h"
#include "runtime/sink/install.h"
#include "runtime/sink/objects.h"
#include "runtime/stream/history/widening.h"
#include "runtime/system/logging.h"

namespace domino::stream {

namespace {

/// What decides the type in which rows travel to the table.
std::vector<std::tuple<kernel::Oid, int32_t, kernel::Oid, bool>> sinkTypesOf(const delta::Plan& plan) {
  std::vector<std::tuple<kernel::Oid, int32_t, kernel::Oid, bool>> columns;
  for (const ir::ColumnId column : plan.sink.columns) {
    const ir::Type& type = plan.columns[column].type;
    columns.emplace_back(type.oid, type.typmod, type.collation.oid, type.textual);
  }
  return columns;
}

std::vector<std::string> columnNamesOf(pg::Connection& connection, kernel::Oid relation) {
  const pg::Result found = connection.query(
      "SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid OPERATOR(pg_catalog.=) $1"
      " AND attnum OPERATOR(pg_catalog.>) 0 AND NOT attisdropped ORDER BY attnum",
      {relation});
  std::vector<std::string> names;
  for (int row = 0; row < found.rows(); ++row) names.push_back(found.text(row, 0));
  return names;
}

void arrangeOutput(ir::Query& query, const std::vector<std::string>& first) {
  std::vector<size_t> order(query.output.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](size_t i) { return std::ranges::find(first, query.outputNames[i]) - first.begin(); });
  const std::vector<ir::ColumnId> output = query.output;
  const std::vector<std::string> names = query.outputNames;
  for (size_t i = 0; i < order.size(); ++i) {
    query.output[i] = output[order[i]];
    query.outputNames[i] = names[order[i]];
  }
  for (std::vector<size_t>* positions : {&query.primaryKey, &query.distributedBy}) {
    for (size_t& position : *positions) position = std::ranges::find(order, position) - order.begin();
  }
}

kernel::Oid finalTableOf(pg::Connection& connection, const catalog::StreamRecord& record) {
  const auto replaced = record.replaces ? catalog::findStream(connection, *record.replaces) : std::nullopt;
  return replaced ? replaced->table : record.table;
}

}  // namespace

Planned planQuery(pg::Connection& connection, server::ServerLocale& locale,
                  const frontend::CreateStream& statement, frontend::BindOptions options,
                  const pg::Speaker& speaker, kernel::Oid table) {
  options.settings.zones = [&locale](std::string_view name) { return locale.zone(name); };
  pg::Versions versions;
  const auto bind = [&](bool xmlIsText) {
    pg::LiveCatalog catalog(connection, xmlIsText, speaker);
    frontend::BoundStream bound = frontend::bind(statement, catalog, options);
    for (const ir::Reading& reading : bound.uses.readings) {
      const ir::Oid object = reading.relation != 0 ? reading.relation : reading.function;
      versions[object] = catalog.versions().at(object);
    }
    return bound;
  };
  frontend::BoundStream bound = bind(false);
  if (ir::usesStoredXml(bound.query)) bound = bind(true);
  std::vector<std::string> names = bound.query.outputNames;
  arrangeOutput(bound.query, columnNamesOf(connection, table));
  delta::Plan plan = ir::lower(ir::optimize(bound.query));

  if (ir::readsStoredXml(plan)) {
    const std::string cause = "the WAL lacks the declarations of xml values, which their text has";
    const std::string wayOut = "store the documents as text, and cast that to xml where it is needed";
    if (plan.hasHistory || plan.keepsPurged)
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
  return {std::move(bound), std::move(plan), std::move(versions), std::move(names)};
}

std::pair<Planned, std::string> planView(pg::Connection& connection, server::ServerLocale& locale,
                                         const catalog::StreamRecord& record) {
  const catalog::Recipe earlier = catalog::readRecipe(connection, record.id);
  pg::adoptSettings(connection, earlier.settings);
  kernel::Settings settings = pg::readSettings(connection);
  settings.values.insert(earlier.settings.values.begin(), earlier.settings.values.end());
  const ir::Definition query = pg::readView(connection, record.query);
  const std::string text = "CREATE STREAM s AS (" + query.sql + ")";
  auto statement = std::get<frontend::CreateStream>(frontend::parseStreamStatement(text));
  statement.name.name = earlier.name;
  statement.withData = earlier.withData;
  statement.options.push_back({"on_purge", earlier.onPurge});
  for (const std::string& name : columnNamesOf(connection, record.query)) statement.columns.push_back({name});
  for (const std::string& name : earlier.primaryKey) statement.primaryKey.push_back({name});
  for (const std::string& name : earlier.distributedBy) statement.distributedBy.push_back({name});

  // The server has printed what `= NULL` came to.
  auto nullEquals = settings.values.extract("transform_null_equals");
  const pg::Speaker speaker{catalog::ownerOf(connection, record.table), query.searchPath,
                            std::string(settings.valueOr("search_path", ""))};
  Planned planned = planQuery(connection, locale, statement,
                              {record.isExtended ? frontend::Dialect::Extended : frontend::Dialect::Standard,
                               settings, catalog::readUses(connection, record.id).mentions},
                              speaker, finalTableOf(connection, record));
  planned.plan.settings.values.insert(std::move(nullEquals));
  std::string followed = frontend::withReplacements(text, planned.bound.replacements).substr(text.find('('));
  return {std::move(planned), std::move(followed)};
}

void store(pg::Connection& connection, catalog::StreamId id, const Planned& planned,
           const delta::StateIds& stateIds) {
  catalog::storePlan(connection, id, planned.plan, stateIds, planned.bound.uses);
  // Any later change differs from what that has noted.
  std::vector<ir::Oid> objects;
  for (const auto& [object, version] : planned.versions) objects.push_back(object);
  if (pg::readVersions(connection, objects) != planned.versions)
    throw TryAgain("the end of DDL on what it reads");
}

void replan(Context& context, bool discardsHistory) {
  {
    const catalog::StreamRecord& record = context.record();
    const bool hasPlan = context.isLoaded();
    const bool widens = record.isWidened && !discardsHistory && hasPlan;
    if (widens) settleBeforeWidening(context);
    const auto connection = context.resources.catalog.acquire();
    pg::Transaction transaction(*connection, server::kBeginBriefly);
    if (hasPlan && !catalog::beginRevision(*connection, record)) {
      throw pg::Error(fmt::format("stream {} cannot be computed again: {}", record.name,
                                  record.failure ? record.failure->summary : ""),
                      "55000", "", "Give it a query again with CREATE OR REPLACE STREAM, or drop it.");
    }
    // DDL may have committed since the record was read, and it may be a widening.
    if (const auto stored = catalog::readStream(*connection, record.id);
        !stored || stored->record.isWidened != record.isWidened)
      throw TryAgain("the end of DDL on what it reads");
    const Planned planned = planView(*connection, *context.resources.locale, record).first;
    const delta::Plan& plan = planned.plan;
    if (widens) widenGroups(context, *connection, plan);
    // The type in which rows travel is otherwise kept.
    if (!record.replaces && (!hasPlan || sinkTypesOf(plan) != sinkTypesOf(context.plan())))
      sink::uninstall(*connection, record.id);
    store(*connection, record.id, planned,
          hasPlan ? delta::inheritStateIds(plan, context.plan(), context.compiled().stateIds())
                  : delta::initialStateIds(plan));
    if (!record.replaces) sink::installSink(*connection, record.id, record.table, plan);
    catalog::openSink(*connection, record.id);
    sink::dropServerFunctions(*connection, record.id);
    sink::installServerFunctions(*connection, record.id, record.table, plan);
    // Migration tools dump the schema at once after their DDL.
    if (hasPlan && sink::isSchemaBeingDumped(*connection)) throw TryAgain("pg_dump to read the schema");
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
  const ir::Uses uses = catalog::readUses(*connection, context.entry.id());
  for (const auto& [table, modes] : uses.tables) {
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
  catalog::requireRemoteRights(*connections.acquire(), context.entry.id());
  const std::vector<catalog::GenerationCheck> checks =
      catalog::generationChecks(*connections.acquire(), context.entry.id());
  for (const catalog::GenerationCheck& check : checks) {
    context.activity.ask(
        connections, settings.values, "the server to check the stored values of a generated column",
        [&](pg::Connection& connection) { catalog::executeAs(connection, check.role, settings, check.sql); });
  }
}

}  // namespace domino::stream
