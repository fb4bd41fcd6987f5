#include "cli/local/server.h"

#include <chrono>
#include <cstdlib>
#include <sstream>
#include <thread>

namespace domino::local {

namespace {

using namespace std::chrono_literals;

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

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::filesystem::path findPrograms() {
  if (std::string chosen = variable("PG_BINDIR"); !chosen.empty()) return std::filesystem::absolute(chosen);
  std::string folders;
  for (int version = 30; version >= 15; --version) {
    folders += "/usr/lib/postgresql/" + std::to_string(version) + "/bin:";
  }
  std::istringstream candidates(folders + variable("PATH"));
  for (std::string folder; std::getline(candidates, folder, ':');) {
    std::error_code unreadable;
    if (folder.starts_with('/') && std::filesystem::exists(folder + "/initdb", unreadable)) return folder;
  }
  throw std::runtime_error(
      "PostgreSQL's server is not installed: install package postgresql, or set PG_BINDIR");
}

/// Gives false if the condition does not come to hold within a minute.
bool await(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

}  // namespace

std::string serverProgram(const std::string& name) {
  return findPrograms() / name;
}

Server::Server(const Origin& origin, std::vector<std::string> settings)
    : programs_(origin.programs.empty() ? findPrograms() : origin.programs),
      settings_(std::move(settings)),
      environment_(origin.environment) {
  giveToUnprivileged(folder_.path());
  if (origin.data.empty()) {
    initialize(origin.initdbOptions);
  } else {
    std::filesystem::rename(origin.data, dataDirectory());
    giveToUnprivileged(dataDirectory());
    for (const auto& entry : std::filesystem::recursive_directory_iterator(dataDirectory()))
      giveToUnprivileged(entry.path());
  }
  start();
}

Server::Server(const Server& primary, std::vector<std::string> backupOptions,
               std::vector<std::string> settings)
    : programs_(primary.programs_), settings_(std::move(settings)), environment_(primary.environment_) {
  giveToUnprivileged(folder_.path());
  backupOptions.insert(backupOptions.begin(),
                       {programs_ / "pg_basebackup", "--no-sync", "--checkpoint=fast",
                        "--write-recovery-conf", "-d", primary.conninfo(), "-D", dataDirectory()});
  Outcome made = run(std::move(backupOptions), {.unprivileged = true});
  if (made.status != 0) throw std::runtime_error("pg_basebackup failed:\n" + made.output);
  start();
}

void Server::initialize(const std::vector<std::string>& options) const {
  std::vector<std::string> command = {
      programs_ / "initdb", "--no-sync",        "--auth=trust", "--username=postgres",
      "--encoding=UTF8",    "--locale=C.UTF-8", "-D",           dataDirectory()};
  command.insert(command.end(), options.begin(), options.end());
  Outcome made = run(std::move(command), {.environment = {"TZ=UTC"}, .unprivileged = true});
  if (made.status != 0) throw std::runtime_error("initdb failed:\n" + made.output);
}

void Server::start() {
  if (process_) return;
  std::vector<std::string> command = {programs_ / "postgres", "-D", dataDirectory(), "-k", folder_.path()};
  for (const char* setting : kDefaultSettings) command.insert(command.end(), {"-c", setting});
  for (const std::string& setting : settings_) command.insert(command.end(), {"-c", setting});
  process_ = std::make_unique<Process>(command, ProcessOptions{.output = folder_.path() / "log",
                                                               .environment = environment_,
                                                               .unprivileged = true,
                                                               .lastSignal = SIGQUIT});
  bool isDecided = await([&] {
    try {
      return connect().isOpen();
    } catch (const pg::Error&) {
      return !process_->isRunning();
    }
  });
  if (isDecided && process_->isRunning()) return;
  process_.reset();
  throw std::runtime_error("PostgreSQL did not start:\n" + log());
}

void Server::stop(Shutdown mode) {
  if (!process_) return;
  process_->signal(mode == Shutdown::Fast ? SIGINT : SIGQUIT);
  bool stopped = await([&] { return !process_->isRunning(); });
  process_.reset();
  if (!stopped) throw std::runtime_error("PostgreSQL did not shut down:\n" + log());
}

std::string Server::conninfo(const std::string& database, const std::string& user) const {
  return "host=" + folder_.path().string() + " port=5432 user=" + user + " dbname=" + database;
}

pg::Connection Server::connect(const std::string& database) const {
  return pg::Connection(conninfo(database), {.applicationName = "client"});
}

std::string Server::log() const {
  return readFile(folder_.path() / "log");
}

}  // namespace domino::local
