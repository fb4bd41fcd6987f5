#include <fmt/core.h>

#include "cli/commands.h"
#include "runtime/catalog/install.h"
#include "runtime/postgres/endpoint.h"

namespace domino::cli {

int init(const std::string& db, const std::string& serviceRole) {
  pg::Connection connection(db, {.applicationName = "domino init"});
  pg::useOwnSettings(connection);
  const bool wasInstalled = catalog::isInstalled(connection);
  for (const std::string& warning : catalog::install(connection, serviceRole))
    fmt::print(stderr, "warning: {}\n", warning);
  fmt::print("Domino is {} in database \"{}\".\n", wasInstalled ? "up to date" : "installed",
             connection.database());
  return kSuccess;
}

}  // namespace domino::cli
