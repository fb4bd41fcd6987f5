#include "runtime/stream/statements/align.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "runtime/stream/statements/context.h"

namespace domino::statements {
namespace {

constexpr auto kLongestHold = std::chrono::seconds(10);

void awaitImport(const Context& context) {
  const std::string isHeld =
      fmt::format("SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = ({}) AND pid = $1",
                  kAlignLock);
  const auto deadline = std::chrono::steady_clock::now() + kLongestHold;
  while (std::chrono::steady_clock::now() < deadline &&
         context.facilities.connections.acquire()->prepared(isHeld, {context.request.session}).rows() > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

void align(const Context& context) {
  stream::ConnectionPool& connections = context.facilities.connections;
  const pg::Result found = connections.acquire()->query(
      "SELECT nspname, relname, query FROM domino_private.streams JOIN pg_class c ON c.oid = relation"
      " JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1::oid",
      {context.request.statement.substr(kAlignRequest.size())});
  if (found.rows() == 0) throw pg::Error("the stream was dropped", "42P01");
  const Target target = requireTarget(context, {found.text(0, 0), found.text(0, 1)}, Right::Reader);
  if (target.hasHistory) throw pg::Error(fmt::format("stream {} has history", target.name), "55000");

  const auto sources = connections.acquire();
  const auto table = connections.acquire();
  const kernel::Settings settings = context.roster.open(target.id, target.version)->align(*sources, *table);
  const auto exportSnapshot = [](pg::Connection& connection) {
    return connection.execute("SELECT pg_export_snapshot()").text(0, 0);
  };
  const nlohmann::json answer{{"sources", exportSnapshot(*sources)},
                              {"table", exportSnapshot(*table)},
                              {"query", found.text(0, 2)},
                              {"settings", settings.values}};
  context.notice(*connections.acquire(), answer.dump());
  awaitImport(context);
  sources->execute("ROLLBACK");
  table->execute("ROLLBACK");
}

}  // namespace domino::statements
