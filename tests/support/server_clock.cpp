#include "tests/support/server_clock.h"

#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

namespace domino::testing {

ServerClock::ServerClock() {
  // The server's user may have no way to the build's folder.
  std::filesystem::copy_file(SET_CLOCK_LIBRARY, folder_.path() / "library");
  writeFile(folder_.path() / "rule", std::string(sizeof(ClockRule), '\0'));
  for (const char* name : {"", "library", "rule"}) local::giveToUnprivileged(folder_.path() / name);
  const int file = open((folder_.path() / "rule").c_str(), O_RDWR | O_CLOEXEC);
  rule_ =
      static_cast<ClockRule*>(mmap(nullptr, sizeof(ClockRule), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  if (rule_ == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map the clock's rule");
  close(file);
}

ServerClock::~ServerClock() {
  munmap(rule_, sizeof(ClockRule));
}

Cluster::Origin ServerClock::origin() const {
  return {.environment = {"LD_PRELOAD=" + (folder_.path() / "library").string(),
                          std::string(ClockRule::kFileVariable) + "=" + (folder_.path() / "rule").string()}};
}

void ServerClock::set(const std::string& time) {
  absl::Time wanted;
  if (!absl::ParseTime("%Y-%m-%d %H:%M:%E*S", time, &wanted, nullptr))
    throw std::runtime_error("no time: " + time);
  rule_->offset = absl::ToInt64Microseconds(wanted - absl::Now());
}

void ServerClock::advance(std::chrono::seconds amount) {
  rule_->offset += std::chrono::microseconds(amount).count();
}

std::pair<pg::Result, pg::Result> ServerClock::read(pg::Connection& connection, const std::string& stream,
                                                    const std::string& query) {
  connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ");
  const int64_t clock = connection
                            .query(
                                "SELECT (extract(epoch FROM max(clock)) * 1e6)::bigint FROM domino.streams"
                                " WHERE name::regclass = $1::regclass",
                                {stream})
                            .integer(0, 0);
  const pg::Result rows = connection.execute("SELECT * FROM " + stream);
  connection.execute("COMMIT");
  rule_->standstill = clock;
  connection.execute("BEGIN");
  rule_->standstill = 0;
  const pg::Result expected = connection.execute(query);
  connection.execute("COMMIT");
  return {rows, expected};
}

ServerClock& sharedClock() {
  static ServerClock clock;
  return clock;
}

Cluster& clusterOfSharedClock() {
  // A jump would look like a silence of that length.
  static Cluster cluster(sharedClock().origin(), {"wal_sender_timeout=0"});
  return cluster;
}

}  // namespace domino::testing
