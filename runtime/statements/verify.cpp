#include "runtime/statements/verify.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "ir/lower.h"
#include "ir/open_order.h"
#include "ir/print.h"
#include "runtime/catalog/clocks.h"
#include "runtime/catalog/nodes.h"
#include "runtime/catalog/results.h"
#include "runtime/server/errors.h"
#include "runtime/statements/context.h"
#include "runtime/stream/planning.h"

namespace domino::statements {
namespace {

constexpr auto kLongestHold = std::chrono::seconds(10);

void awaitImport(const Context& context) {
  const std::string isHeld =
      fmt::format("SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = ({}) AND pid = $1",
                  kVerifyLock);
  const auto deadline = std::chrono::steady_clock::now() + kLongestHold;
  while (std::chrono::steady_clock::now() < deadline &&
         context.resources.catalog.acquire()->prepared(isHeld, {context.request.session}).rows() > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

std::string createCopySql(pg::Connection& connection, const frontend::FunctionCopy& copy) {
  std::vector<std::string> path;
  for (const std::string& schema : copy.searchPath) path.push_back(pg::quoteIdentifier(schema));
  path.emplace_back("pg_temp");
  return connection
      .query(
          "SELECT format('CREATE FUNCTION pg_temp.%I(%s)"
          " RETURNS %s LANGUAGE sql STABLE %s SET search_path = %s"
          " AS %L', proname, pg_get_function_identity_arguments(oid), pg_get_function_result(oid),"
          " CASE WHEN proisstrict THEN 'STRICT' END, $2::text, $3::text) FROM pg_proc WHERE oid = $1",
          {copy.function, fmt::format("{}", fmt::join(path, ", ")), copy.body})
      .text(0, 0);
}

/// What the stream is to be compared with, and how strictly.
nlohmann::json describeQuery(const Context& context, const catalog::StoredStream& stored) {
  const delta::Plan plan = ir::planFromJson(stored.plan);
  nlohmann::json answer;
  context.transact([&](pg::Connection& connection) {
    const auto [planned, text] = stream::planView(connection, *context.resources.locale, stored.record);
    const ir::OpenOrder open = ir::openOrderOf(ir::optimize(planned.bound.query));
    // The table's columns may be in another order than the query's.
    std::vector<std::string> names;
    for (const std::string& name : plan.sink.names) names.push_back(pg::quoteIdentifier(name));
    const auto arranged = [&](std::string_view query) {
      return fmt::format("(SELECT {} FROM {} q)", fmt::join(names, ", "), query);
    };
    answer = {
        {"query", arranged(connection.query("SELECT $1::oid::regclass", {stored.record.query}).view(0, 0))},
        {"open", open.columns},
        {"addsFloats", open.addsFloats},
        {"settings", plan.settings.values}};
    if (open.decidesRows) answer["obstacle"] = "its query leaves open which rows it has";
    if (planned.bound.lacksReplacements)
      answer["obstacle"] =
          "it calls a function that reads the present time, or the stored rows of a materialized view";
    if (planned.bound.replacements.empty()) return;
    answer["view"] = std::exchange(answer["query"], arranged(text));
    for (const frontend::FunctionCopy& copy : planned.bound.copies)
      answer["copies"].push_back(createCopySql(connection, copy));
    // The text names what these schemas have without them. See pg::readView.
    const pg::Result path = connection.query(
        "SELECT concat_ws(', ', nullif($1, ''), string_agg(DISTINCT oprnamespace::regnamespace::text, ', '))"
        " FROM pg_operator WHERE oprname = '=' AND oid >= 16384",
        {plan.settings.valueOr("search_path", "")});
    answer["settings"]["search_path"] = path.text(0, 0);
  });
  return answer;
}

}  // namespace

void exportSnapshots(const Context& context) {
  pg::ConnectionPool& connections = context.resources.catalog;
  const pg::Result found = connections.acquire()->query(
      "SELECT nspname, relname FROM pg_class c"
      " JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::oid",
      {context.request.statement.substr(context.request.statement.find(' ') + 1)});
  if (found.rows() == 0) throw server::StreamDropped();
  const Target target = requireTarget(context, {found.text(0, 0), found.text(0, 1)}, Right::Reader);
  if (target.hasHistory && !hasOnlyPurgedHistory(context, target))
    throw pg::Error(fmt::format("stream {} has history", target.name), "55000");

  const auto stored = catalog::readStream(*connections.acquire(), target.id);
  if (!stored || stored->record.query == 0) throw server::StreamDropped();
  if (stored->plan.empty()) throw pg::Error("it has no plan yet", "55000");
  nlohmann::json answer = describeQuery(context, *stored);

  const auto sources = connections.acquire();
  const auto table = context.resources.target.acquire();
  send(context, target, stream::command::OpenSnapshots{{{{catalog::kLocalSource, &*sources}}, &*table}});
  const bool isAudit = context.request.statement.starts_with(kAuditRequest);
  if (isAudit && !stored->record.group.empty() && !target.hasHistory)
    throw pg::Error("it is in a group, and its nodes never held still", "55000");
  if (isAudit || (target.hasHistory && catalog::hasGroups(*table, target.id))) {
    sources->execute("ROLLBACK");
    table->execute("ROLLBACK");
    const auto findings =
        std::get<stream::Findings>(send(context, target, stream::command::Audit{context.request.id}));
    answer = {{"rows", findings.rows}, {"differing", findings.differing}, {"examples", findings.examples}};
    return context.notice(*connections.acquire(),
                          answer.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  const auto exportSnapshot = [](pg::Connection& connection) {
    return connection.execute("SELECT pg_export_snapshot()").text(0, 0);
  };
  if (const auto cuts = catalog::describeCuts(*table, target.id)) answer["cuts"] = *cuts;
  answer["clock"] = catalog::readClock(*table, target.id);
  answer["sources"] = exportSnapshot(*sources);
  answer["table"] = exportSnapshot(*table);
  context.notice(*connections.acquire(), answer.dump());
  awaitImport(context);
  sources->execute("ROLLBACK");
  table->execute("ROLLBACK");
}

}  // namespace domino::statements
