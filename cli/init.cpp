#include <fmt/core.h>

#include "cli/commands.h"
#include "runtime/catalog/setup/install.h"
#include "runtime/postgres/endpoint.h"

namespace domino::cli {

int init(const InitOptions& options) {
  pg::Connection connection(options.db, {.applicationName = "domino init"});
  pg::useOwnSettings(connection);
  const bool wasInstalled = catalog::isInstalled(connection);
  for (const std::string& warning : catalog::install(connection, options.serviceRole))
    fmt::print(stderr, "warning: {}\n", warning);
  fmt::print("Domino is {} in database \"{}\".\n", wasInstalled ? "up to date" : "installed",
             connection.database());
  if (!options.dialect.empty()) {
    catalog::setDefaultDialect(connection, options.dialect);
    fmt::print("New streams have the {} dialect, unless they choose another.\n", options.dialect);
  }
  return kSuccess;
}

}  // namespace domino::cli
