#include "runtime/statements/verify.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "runtime/statements/context.h"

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

}  // namespace

void exportSnapshots(const Context& context) {
  pg::ConnectionPool& connections = context.resources.catalog;
  const pg::Result found = connections.acquire()->query(
      "SELECT nspname, relname FROM pg_class c"
      " JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::oid",
      {context.request.statement.substr(kVerifyRequest.size())});
  if (found.rows() == 0) throw pg::Error("the stream was dropped", "42P01");
  const Target target = requireTarget(context, {found.text(0, 0), found.text(0, 1)}, Right::Reader);
  if (target.hasHistory) throw pg::Error(fmt::format("stream {} has history", target.name), "55000");

  const auto sources = connections.acquire();
  const auto table = context.resources.target.acquire();
  const auto stored = catalog::readStream(*sources, target.id);
  if (!stored) throw pg::Error("the stream was dropped", "42P01");
  const auto settings = std::get<kernel::Settings>(
      send(context, target, stream::command::OpenSnapshots{{{{catalog::kLocalSource, &*sources}}, &*table}}));
  const auto exportSnapshot = [](pg::Connection& connection) {
    return connection.execute("SELECT pg_export_snapshot()").text(0, 0);
  };
  const nlohmann::json answer{
      {"sources", exportSnapshot(*sources)},
      {"table", exportSnapshot(*table)},
      {"query", sources->query("SELECT $1::oid::regclass", {stored->record.query}).text(0, 0)},
      {"settings", settings.values}};
  context.notice(*connections.acquire(), answer.dump());
  awaitImport(context);
  sources->execute("ROLLBACK");
  table->execute("ROLLBACK");
}

}  // namespace domino::statements
