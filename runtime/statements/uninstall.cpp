#include "runtime/statements/uninstall.h"

#include <fmt/format.h>

#include <thread>

#include "runtime/catalog/service_lock.h"
#include "runtime/catalog/setup/install.h"
#include "runtime/catalog/setup/removal.h"
#include "runtime/catalog/slots.h"
#include "runtime/catalog/streams.h"
#include "runtime/postgres/endpoint.h"
#include "runtime/server/errors.h"
#include "runtime/shards/nodes/site.h"
#include "runtime/statements/statement.h"
#include "runtime/system/logging.h"

namespace domino::statements {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRetryDelay = std::chrono::milliseconds(100);

/// Gives the tables of the streams.
std::vector<std::string> removeCatalog(pg::Connection& connection) {
  pg::Transaction transaction(connection);
  catalog::requireNoDependents(connection);
  connection.execute("SET LOCAL domino.following = on; SET LOCAL citus.multi_shard_modify_mode = sequential");
  const std::vector<catalog::StreamListing> streams = catalog::listStreams(connection);
  std::vector<std::string> tables;
  for (auto stream = streams.rbegin(); stream != streams.rend(); ++stream) {
    dropFromServer(connection, stream->id, /*keepTable=*/!stream->name.empty(), /*cascade=*/false);
    if (!stream->name.empty()) tables.insert(tables.begin(), stream->name);
  }
  catalog::dropCatalog(connection);
  return tables;
}

}  // namespace

Removal uninstall(pg::Connection& connection, std::chrono::microseconds timeout,
                  const std::function<void()>& onServiceRunning) {
  const auto deadline = Clock::now() + timeout;
  pg::useOwnSettings(connection);
  connection.execute("SET lock_timeout = '200ms'; SET citus.enable_ddl_propagation = off");
  catalog::requireOwnTriggers(connection);
  if (!catalog::tryServiceLock(connection)) onServiceRunning();
  while (!catalog::tryServiceLock(connection)) {
    if (Clock::now() > deadline) {
      throw pg::Error("domino serve is running for this database", "55006", "", "Stop it first.");
    }
    std::this_thread::sleep_for(kRetryDelay);
  }
  catalog::endEarlierService(connection);
  Removal removal;
  while (catalog::isInstalled(connection)) {
    catalog::installationId(connection);
    try {
      catalog::upgradeIfOlder(connection);
      shards::clearNodes(connection);
      removal = {removeCatalog(connection), true};
    } catch (const pg::Error& error) {
      if (!server::isLockWait(error) || Clock::now() > deadline) throw;
      std::this_thread::sleep_for(kRetryDelay);
    }
  }
  for (const std::string& slot : catalog::ourSlots(connection)) {
    catalog::dropSlot(connection, slot);
    removal.foundAny = true;
  }
  if (catalog::dropRemnants(connection)) {
    logging::warning(
        "the catalog was dropped by hand, so sources keep REPLICA IDENTITY FULL, and any other server that "
        "streams read keeps a slot and publications named domino_node_...");
    removal.foundAny = true;
  }
  return removal;
}

}  // namespace domino::statements
