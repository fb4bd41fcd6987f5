// A private PostgreSQL server for a test.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/postgres/connection.h"
#include "tests/support/process.h"
#include "tests/support/temporary_folder.h"

namespace domino::testing {

/// The path of one of the server's programs: in PG_BINDIR, or else of the newest version that Debian
/// installed.
std::string serverProgram(const std::string& name);

/// Listens on a Unix socket alone, and trusts everyone; the superuser is `postgres`. The locale is C.UTF-8,
/// the time zone UTC, and wal_level logical. The server ends with this object, or with the thread that
/// started it.
class Cluster {
 public:
  enum class Shutdown { Fast, Immediate };

  /// Makes the server and starts it. Each setting is `name=value`, without quotes.
  explicit Cluster(std::vector<std::string> settings = {});

  /// Returns when it accepts connections.
  void start();
  void stop(Shutdown mode = Shutdown::Fast);
  bool isRunning() const { return server_ != nullptr; }

  std::string conninfo(const std::string& database = "postgres", const std::string& user = "postgres") const;
  pg::Connection connect(const std::string& database = "postgres") const;

  /// Makes an empty database, and gives its name. `options` are those of CREATE DATABASE.
  std::string createDatabase(const std::string& options = {});
  /// Ends its sessions and drops its replication slots too.
  void dropDatabase(const std::string& name) const;

  std::filesystem::path dataDirectory() const { return folder_.path() / "data"; }
  std::string log() const;

 private:
  TemporaryFolder folder_;
  std::vector<std::string> settings_;
  std::unique_ptr<Process> server_;
  int databases_ = 0;
};

/// One server for all the tests of a program, started at its first use.
Cluster& sharedCluster();

/// An empty database that lasts as long as this object.
class Database {
 public:
  explicit Database(Cluster& cluster = sharedCluster(), const std::string& options = {});
  Database(const Database&) = delete;
  ~Database();

  Cluster& cluster() const { return cluster_; }
  const std::string& name() const { return name_; }
  std::string conninfo(const std::string& user = "postgres") const { return cluster_.conninfo(name_, user); }
  pg::Connection connect() const { return cluster_.connect(name_); }

 private:
  Cluster& cluster_;
  std::string name_;
};

}  // namespace domino::testing
