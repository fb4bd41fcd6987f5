#include "tests/support/cluster.h"

#include <cstdio>
#include <cstdlib>

#include "tests/support/wait.h"

namespace domino::testing {

namespace {

constexpr const char* kDefaultSettings[] = {
    "listen_addresses=",
    "port=5432",
    "wal_level=logical",
    "max_replication_slots=32",
    "max_wal_senders=32",
    "max_prepared_transactions=8",
    "fsync=off",
    "shared_buffers=32MB",
    "jit=off",
    "dynamic_shared_memory_type=mmap",
};

std::filesystem::path newestInstallation() {
  const std::filesystem::path root = "/usr/lib/postgresql";
  for (int version = 30; version >= 15; --version) {
    std::filesystem::path programs = root / std::to_string(version) / "bin";
    if (exists(programs / "initdb")) return programs;
  }
  throw std::runtime_error("PostgreSQL is not installed: run scripts/install-dependencies, or set PG_BINDIR");
}

}  // namespace

std::string serverProgram(const std::string& name) {
  const char* chosen = std::getenv("PG_BINDIR");
  return (chosen && *chosen ? std::filesystem::path(chosen) : newestInstallation()) / name;
}

Cluster::Cluster(std::vector<std::string> settings) : settings_(std::move(settings)) {
  giveToUnprivileged(folder_.path());
  Outcome made = run({serverProgram("initdb"), "--no-sync", "--auth=trust", "--username=postgres",
                      "--encoding=UTF8", "--locale=C.UTF-8", dataDirectory()},
                     {.environment = {"TZ=UTC"}, .unprivileged = true});
  if (made.status != 0) throw std::runtime_error("initdb failed:\n" + made.output);
  start();
}

void Cluster::start() {
  if (server_) return;
  std::vector<std::string> command = {serverProgram("postgres"), "-D", dataDirectory(), "-k", folder_.path()};
  for (const char* setting : kDefaultSettings) command.insert(command.end(), {"-c", setting});
  for (const std::string& setting : settings_) command.insert(command.end(), {"-c", setting});
  server_ = std::make_unique<Process>(
      command, ProcessOptions{.output = folder_.path() / "log", .unprivileged = true, .lastSignal = SIGQUIT});
  bool settled = waitUntil([&] {
    try {
      return connect().isOpen();
    } catch (const pg::Error&) {
      return !server_->isRunning();
    }
  });
  if (settled && server_->isRunning()) return;
  server_.reset();
  throw std::runtime_error("PostgreSQL did not start:\n" + log());
}

void Cluster::stop(Shutdown mode) {
  if (!server_) return;
  server_->signal(mode == Shutdown::Fast ? SIGINT : SIGQUIT);
  bool stopped = waitUntil([&] { return !server_->isRunning(); });
  server_.reset();
  if (!stopped) throw std::runtime_error("PostgreSQL did not shut down:\n" + log());
}

std::string Cluster::conninfo(const std::string& database, const std::string& user) const {
  return "host=" + folder_.path().string() + " port=5432 user=" + user + " dbname=" + database;
}

pg::Connection Cluster::connect(const std::string& database) const {
  return pg::Connection(conninfo(database), {.applicationName = "test"});
}

std::string Cluster::createDatabase(const std::string& options) {
  std::string name = "test_" + std::to_string(++databases_);
  connect().execute("CREATE DATABASE " + name + " TEMPLATE template0 " + options);
  return name;
}

void Cluster::dropDatabase(const std::string& name) const {
  pg::Connection connection = connect();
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

std::string Cluster::log() const {
  return readFile(folder_.path() / "log");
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
