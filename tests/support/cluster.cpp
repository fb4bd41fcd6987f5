#include "tests/support/cluster.h"

#include <cstdio>

#include "tests/support/wait.h"

namespace domino::testing {

std::string Cluster::createDatabase(const std::string& options) {
  std::string name = "test_" + std::to_string(++databases_);
  connect().execute("CREATE DATABASE " + name + " TEMPLATE template0 " + options);
  return name;
}

void Cluster::dropDatabase(const std::string& name) const {
  pg::Connection connection = connect();
  const pg::Result prepared =
      connection.query("SELECT gid FROM pg_prepared_xacts WHERE database = $1", {name});
  for (int i = 0; i < prepared.rows(); ++i) {
    connect(name).execute("ROLLBACK PREPARED " + pg::quoteLiteral(prepared.view(i, 0)));
  }
  // The server drops a database's slots with it, but only once nothing reads them.
  bool dropped = waitUntil([&] {
    try {
      connection.query(
          "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = $1", {name});
      connection.execute("DROP DATABASE IF EXISTS " + pg::quoteIdentifier(name) + " WITH (FORCE)");
      return true;
    } catch (const pg::Error& error) {
      if (error.sqlState != "55006") throw;
      return false;
    }
  });
  if (!dropped) throw std::runtime_error("database " + name + " is still in use");
}

ColdCopy::ColdCopy(Cluster& cluster) : cluster_(cluster) {
  cluster_.stop();
  const Outcome copied = run({"cp", "--archive", cluster_.dataDirectory(), folder_.path() / "data"});
  if (copied.status != 0) throw std::runtime_error("cannot copy the server's files:\n" + copied.output);
  cluster_.start();
}

void ColdCopy::putBack() {
  cluster_.stop(Cluster::Shutdown::Immediate);
  std::filesystem::remove_all(cluster_.dataDirectory());
  std::filesystem::rename(folder_.path() / "data", cluster_.dataDirectory());
  cluster_.start();
}

Cluster& sharedCluster() {
  static Cluster cluster;
  return cluster;
}

Database::Database(Cluster& cluster, const std::string& options)
    : cluster_(cluster), name_(cluster.createDatabase(options)) {}

Database::~Database() {
  try {
    if (cluster_.isRunning()) cluster_.dropDatabase(name_);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot drop database %s: %s\n", name_.c_str(), error.what());
  }
}

}  // namespace domino::testing
