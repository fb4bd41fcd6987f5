#include "runtime/statements/uninstall.h"

#include <fmt/core.h>

#include "cli/commands.h"

namespace domino::cli {

int uninstall(const std::string& db, std::chrono::microseconds timeout) {
  pg::Connection connection(db, {.applicationName = "domino uninstall"});
  const statements::Removal removal = statements::uninstall(
      connection, timeout, [] { fmt::print(stderr, "Waiting for domino serve to be stopped.\n"); });
  for (const std::string& table : removal.tables) fmt::print("{} is now a plain table.\n", table);
  fmt::print("Domino {} database \"{}\".\n", removal.foundAny ? "is removed from" : "is not installed in",
             connection.database());
  return kSuccess;
}

}  // namespace domino::cli
