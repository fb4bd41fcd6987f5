#include "bench/bench.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

namespace domino::bench {

double secondsOf(const std::function<void()>& work) {
  const Stopwatch watch;
  work();
  return watch.seconds();
}

void compareTenfold(Bench& bench, const std::string& workload, const std::string& unit,
                    const std::function<double(int times)>& cost) {
  Series once, tenfold;
  for (int run = 0; run < bench.runs; ++run) {
    once.push_back(cost(1));
    tenfold.push_back(cost(10));
  }
  bench.report.add({workload + ", at ten times the data", unit, tenfold, atMost(2), "a tenth", once},
                   "tenfold");
}

void await(pg::Connection& connection, const std::string& condition) {
  for (const Stopwatch watch; !connection.prepared(condition).boolean(0, 0);) {
    if (watch.seconds() > 900) throw std::runtime_error("this never came true: " + condition);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void create(pg::Connection& connection, const std::string& name, const std::string& query) {
  testing::executeStream(connection, fmt::format("CREATE STREAM {} AS ({})", name, query));
}

void requireRight(pg::Connection& connection, const std::string& table, const std::string& query) {
  const std::string digest = "SELECT (count(*), sum(hash_record_extended(ROW(r.*), 0)))::text FROM ({}) r";
  const auto digestOf = [&](const std::string& rows) {
    return connection.execute(fmt::format(fmt::runtime(digest), rows)).text(0, 0);
  };
  if (digestOf("TABLE " + table) != digestOf(testing::withoutStreaming(query)))
    throw std::runtime_error(table + " is wrong");
}

bool usePgIvm(pg::Connection& connection) {
  if (connection.execute("SELECT FROM pg_available_extensions WHERE name = 'pg_ivm'").rows() == 0)
    return false;
  connection.execute("CREATE EXTENSION IF NOT EXISTS pg_ivm; SET search_path = public, pgivm");
  return true;
}

void createImmv(pg::Connection& connection, const std::string& name, const std::string& query) {
  connection.query("SELECT create_immv($1, $2)", {name, testing::withoutStreaming(query)});
}

double threadSeconds(pid_t process, const std::string& name) {
  double seconds = 0;
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process))) {
    if (testing::readFile(thread.path() / "comm") == name + '\n')
      seconds += std::stod(testing::readFile(thread.path() / "schedstat")) / 1e9;
  }
  if (seconds == 0) throw std::runtime_error("no thread has run under the name " + name);
  return seconds;
}

double residentBytes(pid_t process) {
  const std::vector<std::string> pages =
      absl::StrSplit(testing::readFile(fmt::format("/proc/{}/statm", process)), ' ');
  return std::stod(pages.at(1)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double walSenderSeconds(pg::Connection& connection) {
  const pg::Result senders = connection.execute(
      "SELECT active_pid FROM pg_replication_slots WHERE active AND database = current_database()");
  double seconds = 0;
  for (int i = 0; i < senders.rows(); ++i) seconds += cpuSeconds(static_cast<pid_t>(senders.integer(i, 0)));
  return seconds;
}

Subscriber::Subscriber(const testing::Database& source, const std::string& tables,
                       const std::function<void(const testing::Database&)>& prepare)
    : database(source.cluster()), connection(database.connect()) {
  prepare(database);
  pg::Connection publisher = source.connect();
  publisher.execute("CREATE PUBLICATION copy FOR TABLE " + tables);
  publisher.execute("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')");
  connection.execute(
      fmt::format("CREATE SUBSCRIPTION copy CONNECTION {} PUBLICATION copy WITH (create_slot = false, "
                  "copy_data = false, enabled = false, binary = true)",
                  pg::quoteLiteral(source.conninfo())));
}

Subscriber::~Subscriber() {
  connection.execute("ALTER SUBSCRIPTION copy DISABLE");
  connection.execute("ALTER SUBSCRIPTION copy SET (slot_name = NONE)");
  connection.execute("DROP SUBSCRIPTION copy");
}

void Subscriber::awaitWorker() {
  await(connection, "SELECT EXISTS (SELECT FROM pg_stat_subscription WHERE pid IS NOT NULL)");
}

void Subscriber::awaitStreaming() {
  await(connection, "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming')");
}

SlotReader::SlotReader(const testing::Database& source) : conninfo_(source.conninfo()) {
  pg::Connection connection = source.connect();
  connection.execute("CREATE PUBLICATION everything FOR ALL TABLES");
  connection.execute("SELECT pg_create_logical_replication_slot('reader', 'pgoutput')");
}

testing::Process SlotReader::start(const std::string& endPosition) const {
  std::vector<std::string> arguments{testing::serverProgram("pg_recvlogical"),
                                     "--dbname=" + conninfo_,
                                     "--slot=reader",
                                     "--start",
                                     "--file=/dev/null",
                                     "--fsync-interval=0",
                                     "--option=proto_version=1",
                                     "--option=binary=true",
                                     "--option=publication_names=everything"};
  if (!endPosition.empty()) arguments.push_back("--endpos=" + endPosition);
  return testing::Process(arguments);
}

}  // namespace domino::bench
