// A private PostgreSQL server in a temporary folder.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/local/process.h"
#include "cli/local/temporary_folder.h"
#include "runtime/postgres/connection.h"

namespace domino::local {

/// The path of one of the server's programs: in PG_BINDIR, else of the newest version that Debian installed,
/// else in PATH.
std::string serverProgram(const std::string& name);

/// Listens on a Unix socket alone, and trusts whoever can reach that; the superuser is `postgres`. The locale
/// is C.UTF-8, the time zone UTC, and wal_level logical. The server ends with this object, or with the thread
/// that started it.
class Server {
 public:
  enum class Shutdown { Fast, Immediate };

  struct Origin {
    std::filesystem::path programs;  ///< Their folder; if empty, that of serverProgram().
    std::filesystem::path data;      ///< A temporary data directory to take over; if empty, initdb makes one.
    std::vector<std::string> initdbOptions;
    std::vector<std::string> environment;  ///< Of the server, as NAME=VALUE.
  };

  /// Makes the server and starts it. Each setting is `name=value`, without quotes.
  explicit Server(std::vector<std::string> settings = {}) : Server(Origin{}, std::move(settings)) {}
  Server(const Origin& origin, std::vector<std::string> settings);
  /// Starts a standby of `primary`. The options are those of pg_basebackup.
  Server(const Server& primary, std::vector<std::string> backupOptions, std::vector<std::string> settings);

  /// Returns when it accepts connections.
  void start();
  void stop(Shutdown mode = Shutdown::Fast);
  bool isRunning() const { return process_ != nullptr; }

  std::string conninfo(const std::string& database = "postgres", const std::string& user = "postgres") const;
  pg::Connection connect(const std::string& database = "postgres") const;

  const std::filesystem::path& programs() const { return programs_; }
  std::filesystem::path socketDirectory() const { return folder_.path(); }
  std::filesystem::path dataDirectory() const { return folder_.path() / "data"; }
  std::string log() const;

 private:
  void initialize(const std::vector<std::string>& options) const;

  TemporaryFolder folder_;
  std::filesystem::path programs_;
  std::vector<std::string> settings_;
  std::vector<std::string> environment_;
  std::unique_ptr<Process> process_;
};

}  // namespace domino::local
