#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/io.h"
#include "cli/overview.h"
#include "cli/signals.h"
#include "runtime/postgres/endpoint.h"

namespace domino::cli {

int status(const StatusOptions& options) {
  const pg::ConnectOptions ours{.applicationName = "domino status"};
  pg::Connection connection(options.db, ours);
  pg::preferBuiltIns(connection);
  if (options.check) {
    const std::vector<std::string> troubles = findTroubles(connection, options.maxLag);
    if (options.json) {
      output(describeAsJson(connection) + "\n");
    } else {
      output(troubles.empty() ? "ok\n" : fmt::format("{}\n", fmt::join(troubles, "\n")));
    }
    return troubles.empty() ? kSuccess : kFailure;
  }
  const auto describe = [&] {
    return options.json ? describeAsJson(connection) + "\n" : describeStreams(connection);
  };
  if (!options.watch) {
    output(describe());
    return kSuccess;
  }

  constexpr const char* kClearScreen = "\x1b[H\x1b[2J";
  const bool redraws = !options.json && isatty(STDOUT_FILENO);
  const Signals signals;
  do {
    try {
      if (!connection.isOpen()) {
        connection = pg::Connection(options.db, ours);
        pg::preferBuiltIns(connection);
      }
      output((redraws ? kClearScreen : "") + describe() + (redraws || options.json ? "" : "\n"));
    } catch (const pg::Error& error) {
      if (!error.isTransient()) throw;
      if (redraws) output(kClearScreen);
      std::fprintf(stderr, "waiting for the server: %s\n", error.what());
    }
  } while (signals.sleep(options.interval));
  return kSuccess;
}

}  // namespace domino::cli
