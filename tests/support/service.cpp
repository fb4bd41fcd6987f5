#include "tests/support/service.h"

#include <cstdlib>

#include "tests/support/sql.h"
#include "tests/support/wait.h"

namespace domino::testing {

std::string dominoProgram() {
  if (const char* chosen = std::getenv("DOMINO_PROGRAM")) return chosen;
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("domino");
}

Outcome runDomino(std::vector<std::string> arguments, ProcessOptions options) {
  arguments.insert(arguments.begin(), dominoProgram());
  return run(std::move(arguments), std::move(options));
}

void executeStream(pg::Connection& connection, const std::string& statement) {
  connection.execute(call(statement));
}

Service::Service(std::string conninfo, std::vector<std::string> flags)
    : conninfo_(std::move(conninfo)), flags_(std::move(flags)) {
  const Outcome installed = runDomino({"init", "--db", conninfo_});
  if (installed.status != 0) throw std::runtime_error("domino init failed:\n" + installed.output);
  start();
}

void Service::start(std::vector<std::string> environment) {
  if (isRunning()) return;
  std::vector<std::string> command = {dominoProgram(), "serve",      "--db",
                                      conninfo_,       "--data-dir", dataDirectory()};
  command.insert(command.end(), flags_.begin(), flags_.end());
  process_ = std::make_unique<Process>(
      command, ProcessOptions{.output = folder_.path() / "log", .environment = std::move(environment)});
}

void Service::stop() {
  if (!process_) return;
  process_->signal(SIGTERM);
  const bool ended = waitUntil([&] { return !process_->isRunning(); }, std::chrono::seconds(30));
  const int status = ended ? process_->wait() : -1;
  kill();
  // In its first moment, a program has not yet had the chance to catch the signal.
  if (status == 0 || status == 128 + SIGTERM) return;
  throw std::runtime_error(
      (ended ? "the service exited with status " + std::to_string(status) : "the service did not stop") +
      ":\n" + log());
}

}  // namespace domino::testing
