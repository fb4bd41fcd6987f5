// The program under test. A test that uses it says so to CMake: add_dependencies(NAME_test domino).
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/cluster.h"

namespace domino::testing {

/// The path of `domino`: DOMINO_PROGRAM, or else the one beside this test.
std::string dominoProgram();
/// Runs it to its end.
Outcome runDomino(std::vector<std::string> arguments, ProcessOptions options = {});

/// `CALL domino.execute(statement)`.
void executeStream(pg::Connection& connection, const std::string& statement);

/// `domino init`, then `domino serve` with a data directory of its own. Declare it after its database. It is
/// killed with this object, or with the thread that started it.
class Service {
 public:
  explicit Service(const Database& database, std::vector<std::string> flags = {})
      : Service(database.conninfo(), std::move(flags)) {}
  explicit Service(std::string conninfo, std::vector<std::string> flags = {});

  /// Returns at once, for domino.execute and domino.sync wait for a service that is starting.
  void start(std::vector<std::string> environment = {});
  /// SIGTERM. Throws if it fails, or does not stop.
  void stop();
  /// SIGKILL.
  void kill() { process_.reset(); }
  void restart() {
    kill();
    start();
  }
  /// It applies from the next start.
  void setDatabase(std::string conninfo) { conninfo_ = std::move(conninfo); }
  /// They apply from the next start.
  void setFlags(std::vector<std::string> flags) { flags_ = std::move(flags); }

  bool isRunning() { return process_ && process_->isRunning(); }
  /// Whether it has ended without stop() or kill().
  bool hasDied() { return process_ && !process_->isRunning(); }
  /// Of a service that was started.
  Process& process() { return *process_; }
  std::filesystem::path dataDirectory() const { return folder_.path() / "data"; }
  /// What all its runs have printed.
  std::string log() const { return readFile(folder_.path() / "log"); }

 private:
  TemporaryFolder folder_;
  std::string conninfo_;
  std::vector<std::string> flags_;
  std::unique_ptr<Process> process_;
};

}  // namespace domino::testing
