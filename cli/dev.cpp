#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/commands.h"
#include "cli/io.h"
#include "cli/local/server.h"
#include "cli/shell/shell.h"
#include "runtime/catalog/setup/install.h"

namespace domino::cli {

int dev(const std::optional<std::string>& file) {
  const std::string script = file ? readScript(*file) : "";
  // These are meant for some other server, and would outweigh or spoil our connection string.
  for (const char* name : {"PGHOSTADDR", "PGSERVICE", "PGOPTIONS", "PGTARGETSESSIONATTRS", "PGREQUIREPEER",
                           "PGREQUIREAUTH", "PGCHANNELBINDING", "PGGSSENCMODE"}) {
    unsetenv(name);
  }
  // However this ends, the folders should go.
  std::signal(SIGPIPE, SIG_IGN);
  Signals signals;

  const local::Server server;
  pg::Connection installer = server.connect();
  catalog::install(installer);
  const local::TemporaryFolder data;
  const local::Process service({std::filesystem::read_symlink("/proc/self/exe"), "serve", "--db",
                                server.conninfo(), "--data-dir", data.path(), "--log-level", "warning"});
  fmt::print(
      stderr,
      "A private PostgreSQL {} and the service are running, and all their data ends with this prompt.\n",
      installer.serverVersion() / 10000);
  fmt::print(stderr, "Other clients can connect with: psql '{}'\n", server.conninfo());

  Shell shell(server.conninfo(), signals);
  // At a terminal, the prompt is the place to look into a script's error.
  if (file && !shell.runText(*file, script) && !isatty(STDIN_FILENO)) return kFailure;
  return shell.hasQuit() || shell.interact() ? kSuccess : kFailure;
}

}  // namespace domino::cli
