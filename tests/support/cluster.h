// A private PostgreSQL server for a test.
#pragma once

#include <string>

#include "cli/local/server.h"
#include "tests/support/process.h"
#include "tests/support/temporary_folder.h"

namespace domino::testing {

using local::serverProgram;

/// The programs of the oldest supported server, which scripts/install-dependencies installs.
inline constexpr const char* kDebian15 = "/usr/lib/postgresql/15/bin";

class Cluster : public local::Server {
 public:
  using Server::Server;

  /// Makes an empty database, and gives its name. `options` are those of CREATE DATABASE.
  std::string createDatabase(const std::string& options = {});
  /// Ends its sessions and prepared transactions, and drops its replication slots too.
  void dropDatabase(const std::string& name) const;

 private:
  int databases_ = 0;
};

/// A copy of a server's files. Taking it and putting it back each restart the server.
class ColdCopy {
 public:
  explicit ColdCopy(Cluster& cluster);
  /// It can be done once.
  void putBack();

 private:
  Cluster& cluster_;
  TemporaryFolder folder_;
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
