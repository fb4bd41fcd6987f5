// A steady 1,000 transactions a second: how soon they show, and what that costs.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "bench/bench.h"

namespace domino::bench {
namespace {

using testing::Database;
using testing::Service;

constexpr int kRate = 1000;
constexpr int kTransactions = 6 * kRate;
constexpr int kTenants = 100;
constexpr const char* kSchema = "CREATE TABLE events (id int PRIMARY KEY, tenant int, kind int, amount int)";

void addEarlierRows(pg::Connection& connection, int rows) {
  connection.query(
      "INSERT INTO events SELECT -n, n % 100, n % 7, n % 1000 FROM generate_series(1, $1::int) n", {rows});
  connection.execute("VACUUM ANALYZE events");
}

/// Writes one row in each transaction, on one connection, and watches for them on another.
class Load {
 public:
  explicit Load(const Database& database) : writer_(database.connect()) {}

  /// Each column of `lastVisible` is the greatest id that has reached one table. That table is to get every
  /// `stride`th row, from its entry of `awaited` on. Gives the delays, in milliseconds from when each commit
  /// was sent.
  Series run(pg::Connection& reader, const std::string& lastVisible, std::vector<int> awaited = {0},
             int stride = 1) {
    const Stopwatch watch;
    const int first = next_;
    std::vector<std::atomic<double>> sent(kTransactions);
    auto writing = std::async(std::launch::async, [&] {
      for (int i = 0; i < kTransactions; ++i, ++next_) {
        std::this_thread::sleep_for(
            std::chrono::duration<double>(static_cast<double>(i) / kRate - watch.seconds()));
        sent[i] = watch.seconds();
        writer_.prepared("INSERT INTO events VALUES ($1, $2, $3, $1 % 1000)",
                         {next_, next_ % kTenants, next_ / kTenants % 7});
      }
      return kTransactions / watch.seconds();
    });
    Series delays;
    while (std::ranges::min(awaited) < kTransactions) {
      if (watch.seconds() > 300) throw std::runtime_error("some rows never arrived");
      const pg::Result visible = reader.prepared(lastVisible);
      for (int table = 0; int& next : awaited) {
        const int64_t last = visible.integer(0, table++);
        for (; next < kTransactions && first + next <= last; next += stride)
          delays.push_back(1e3 * (watch.seconds() - sent[next]));
      }
      std::this_thread::sleep_for(std::chrono::microseconds(stride == 1 ? 500 : 5000));
    }
    if (const double rate = writing.get(); rate < 0.95 * kRate)
      fmt::print(stderr, "The writer reached only {:.0f} tps.\n", rate);
    return delays;
  }

 private:
  pg::Connection writer_;
  int next_ = kTenants;
};

/// Ten for each tenant, so that a transaction changes at most ten.
std::string tenantQuery(int number) {
  return fmt::format(
      "SELECT kind, count(*) AS events, sum(amount + {}) AS total, max(id) AS last"
      " FROM STREAMING events WHERE tenant = {} GROUP BY kind",
      number / kTenants, number % kTenants);
}

/// A service with some streams, under the load.
struct Fleet {
  Fleet(Bench& bench, int size, int version) : database(bench.cluster), streams(size) {
    connection.execute(fmt::format("{}; SET domino.default_version = {}", kSchema, version));
    connection.execute("CALL domino.sync()");
    emptyBytes = residentBytes(service.process().pid());
    for (int i = 0; i < size; ++i) create(connection, fmt::format("s{}", i), tenantQuery(i));
  }

  void fill(int rows) {
    addEarlierRows(connection, rows);
    connection.execute("CALL domino.sync(timeout => '15 min')");
  }

  /// Of ten streams, from the first to the last.
  Series delays() {
    std::vector<std::string> columns;
    std::vector<int> tenants;
    for (int i = 0; i < 10; ++i) {
      const int number = i * (streams - 1) / 9;
      columns.push_back(fmt::format("(SELECT max(last) FROM s{})", number));
      tenants.push_back(number % kTenants);
    }
    return load.run(connection, fmt::format("SELECT {}", fmt::join(columns, ", ")), tenants, kTenants);
  }

  void run() {
    const pid_t process = service.process().pid();
    const double serviceBefore = cpuSeconds(process);
    const double decodersBefore = threadSeconds(process, "decoder");
    const double sendersBefore = walSenderSeconds(connection);
    const Stopwatch watch;
    p99.push_back(quantile(delays(), 0.99));
    connection.execute("CALL domino.sync()");
    const double senders = walSenderSeconds(connection) - sendersBefore;
    decoderCores.push_back((senders + threadSeconds(process, "decoder") - decodersBefore) / watch.seconds());
    lastCpuSeconds = senders + cpuSeconds(process) - serviceBefore;
    cores.push_back(lastCpuSeconds / watch.seconds());
    for (int i = 0; i < streams; ++i) requireRight(connection, fmt::format("s{}", i), tenantQuery(i));
  }

  /// In percent of a core.
  double idleLoad() {
    const double before = cpuSeconds(service.process().pid());
    const double seconds = secondsOf([] { std::this_thread::sleep_for(std::chrono::seconds(3)); });
    return 100 * (cpuSeconds(service.process().pid()) - before) / seconds;
  }

  Database database;
  const int streams;
  pg::Connection connection = database.connect();
  Service service{database};
  Load load{database};
  double emptyBytes;
  double lastCpuSeconds = 0;
  Series p99, cores, decoderCores;
};

Series delaysOfStream(Bench& bench, int earlierRows = 0) {
  const Database database(bench.cluster);
  pg::Connection connection = database.connect();
  connection.execute(kSchema);
  addEarlierRows(connection, earlierRows);
  const Service service(database);
  const std::string query =
      "SELECT kind, count(*) AS events, max(id) AS last FROM STREAMING events GROUP BY kind";
  create(connection, "s", query);
  Series delays = Load(database).run(connection, "SELECT max(last) FROM s");
  requireRight(connection, "s", query);
  return delays;
}

Series delaysOfSubscriber(Bench& bench) {
  const Database database(bench.cluster);
  database.connect().execute(kSchema);
  Subscriber subscriber(database, kSchema, "events");
  subscriber.enable();
  subscriber.awaitStreaming();
  return Load(database).run(subscriber.connection, "SELECT max(id) FROM events");
}

}  // namespace

void latency(Bench& bench) {
  Series p50[2], p99[2];
  for (int run = 0; run < bench.runs; ++run) {
    for (const int side : {0, 1}) {
      const Series delays = side == 0 ? delaysOfStream(bench) : delaysOfSubscriber(bench);
      p50[side].push_back(median(delays));
      p99[side].push_back(quantile(delays, 0.99));
    }
  }
  bench.report.add({"Commit to visible, p50", "ms", p50[0], {}, "subscriber", p50[1]});
  bench.report.add({"Commit to visible, p99", "ms", p99[0], atMost(10), "subscriber", p99[1]});
}

void latencyTenfold(Bench& bench) {
  compareTenfold(bench, "Commit to visible, p50", "ms",
                 [&](int times) { return median(delaysOfStream(bench, times * 200'000)); });
}

void manyStreams(Bench& bench) {
  constexpr int kStreams = 1000;
  constexpr Target kAsWithOne = atMost(1.25);
  Fleet one(bench, 1, 2);
  Fleet many(bench, kStreams, 2);
  const pid_t service = many.service.process().pid();
  Series bytes, idle, idleWithOne;
  for (int run = 0; run < bench.runs; ++run) {
    one.run();
    many.run();
    bytes.push_back((residentBytes(service) - many.emptyBytes) / kStreams / (1 << 20));
  }
  // Until each stream has made its checkpoint, it is not idle.
  std::this_thread::sleep_for(std::chrono::seconds(25));
  for (int run = 0; run < bench.runs; ++run) {
    idle.push_back(many.idleLoad());
    idleWithOne.push_back(one.idleLoad());
  }
  bench.report.add({"1,000 streams, commit to visible, p99", "ms", many.p99, atMost(1000)});
  bench.report.add({"1,000 streams, CPU of decoding", "cores", many.decoderCores, kAsWithOne, "one stream",
                    one.decoderCores});
  bench.report.add({"1,000 streams, memory for each", "MB", bytes, atMost(1)});
  bench.report.add(
      {"1,000 streams, CPU when idle", "% of a core", idle, kAsWithOne, "one stream", idleWithOne});
}

void fleetsTenfold(Bench& bench) {
  constexpr int kFew = 20'000;
  for (const auto& [name, size] : {std::pair{"1,000 streams", 1000}, {"50 streams of version 2", 50}}) {
    Fleet few(bench, size, 2), many(bench, size, 2);
    few.fill(kFew);
    many.fill(10 * kFew);
    compareTenfold(bench, fmt::format("{}, CPU with decoding", name), "µs/transaction", [&](int times) {
      Fleet& fleet = times == 1 ? few : many;
      fleet.run();
      return 1e6 * fleet.lastCpuSeconds / kTransactions;
    });
  }
}

void versions(Bench& bench) {
  Series p99[2], cores[2];
  for (int run = 0; run < bench.runs; ++run) {
    for (const int version : {2, 1}) {
      Fleet fleet(bench, 50, version);
      fleet.run();
      p99[version - 1].push_back(fleet.p99[0]);
      cores[version - 1].push_back(fleet.cores[0]);
    }
  }
  bench.report.add(
      {"50 streams of version 2, CPU with decoding", "cores", cores[1], {}, "version 1", cores[0]});
  bench.report.add(
      {"50 streams of version 2, commit to visible, p99", "ms", p99[1], {}, "version 1", p99[0]});
}

}  // namespace domino::bench
