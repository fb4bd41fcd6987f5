// What keeping streams current costs an application that runs flat out, and how fresh they are under a
// steady one.
#include <fmt/format.h>

#include <future>
#include <thread>

#include "bench/bench.h"

namespace domino::bench {
namespace {

constexpr int kScale = 10;
constexpr std::pair<const char*, const char*> kStreams[] = {
    {"by_branch",
     "SELECT bid, count(*) AS accounts, sum(abalance) AS total FROM STREAMING pgbench_accounts GROUP BY bid"},
    {"by_teller",
     "SELECT tid, count(*) AS payments, sum(delta) AS total FROM STREAMING pgbench_history GROUP BY tid"},
    {"rich", "SELECT aid, abalance FROM STREAMING pgbench_accounts WHERE abalance > 4000"}};

std::string runPgbench(const testing::Database& database, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), testing::serverProgram("pgbench"));
  arguments.push_back(database.conninfo());
  const testing::Outcome outcome = testing::run(arguments);
  if (outcome.status != 0) throw std::runtime_error(outcome.output);
  return outcome.output;
}

void fill(const testing::Database& database, int scale) {
  runPgbench(database, {"--initialize", fmt::format("--scale={}", scale), "--quiet"});
}

struct Bank {
  explicit Bank(Bench& bench, int scale = kScale) : database(bench.cluster) { fill(database, scale); }

  /// Beside 1,000 transactions a second, it makes payments at a teller of its own. `payments` counts those
  /// that have reached the reader. Gives the milliseconds from sending each commit until then.
  Series delays(pg::Connection& reader, const std::string& payments) {
    using namespace std::chrono_literals;
    connection.execute("CHECKPOINT");
    auto load = std::async(std::launch::async, [&] {
      runPgbench(database, {"--client=4", "--rate=1000", "--time=8", "--no-vacuum"});
    });
    Series delays;
    while (load.wait_for(10ms) == std::future_status::timeout) {
      const Stopwatch watch;
      connection.prepared("INSERT INTO pgbench_history (tid, delta) VALUES (0, 1)");
      while (reader.prepared(payments).integer(0, 0) <= std::ssize(delays))
        std::this_thread::sleep_for(200us);
      delays.push_back(1e3 * watch.seconds());
    }
    load.get();
    return delays;
  }

  double rate() {
    connection.execute("CHECKPOINT");
    const std::string output = runPgbench(database, {"--client=8", "--jobs=2", "--time=10", "--no-vacuum"});
    return std::stod(output.substr(output.find("tps = ") + 6));
  }

  testing::Database database;
  pg::Connection connection = database.connect();
};

struct StreamedBank {
  explicit StreamedBank(Bench& bench, int scale = kScale) : bank(bench, scale) {
    for (const auto& [name, query] : kStreams) create(bank.connection, name, query);
  }

  double rate() {
    const double rate = bank.rate();
    if (secondsOf([&] { bank.connection.execute("CALL domino.sync()"); }) > 1)
      throw std::runtime_error("the streams fell behind");
    for (const auto& [name, query] : kStreams) requireRight(bank.connection, name, query);
    return rate;
  }

  /// Of the updates of the stream tables, those that needed no new index entry.
  double hotPercent() {
    const pg::Result share = bank.connection.execute(
        "SELECT 100.0 * sum(n_tup_hot_upd) / sum(n_tup_upd) FROM pg_stat_user_tables"
        " WHERE relid IN (SELECT name::regclass FROM domino.streams)");
    return std::stod(share.text(0, 0));
  }

  Bank bank;
  const testing::Service service{bank.database};
};

double withSlotReader(Bench& bench) {
  Bank bank(bench);
  const testing::Process reading = SlotReader(bank.database).start();
  return bank.rate();
}

std::optional<double> withPgIvm(Bench& bench) {
  Bank bank(bench);
  if (!usePgIvm(bank.connection)) return std::nullopt;
  for (const auto& [name, query] : kStreams) createImmv(bank.connection, name, query);
  return bank.rate();
}

Series delaysOfStreams(Bench& bench) {
  StreamedBank streamed(bench);
  pg::Connection reader = streamed.bank.database.connect();
  Series delays =
      streamed.bank.delays(reader, "SELECT coalesce(max(payments), 0) FROM by_teller WHERE tid = 0");
  reader.execute("CALL domino.sync()");
  for (const auto& [name, query] : kStreams) requireRight(reader, name, query);
  return delays;
}

Series delaysOfSubscriber(Bench& bench) {
  Bank bank(bench);
  Subscriber subscriber(bank.database, "pgbench_accounts, pgbench_history",
                        [](const testing::Database& copy) { fill(copy, kScale); });
  subscriber.connection.execute(
      "CREATE INDEX ON pgbench_history (tid) WHERE tid = 0; SET enable_seqscan = off");
  subscriber.enable();
  subscriber.awaitStreaming();
  return bank.delays(subscriber.connection, "SELECT count(*) FROM pgbench_history WHERE tid = 0");
}

}  // namespace

void pgbenchLatency(Bench& bench) {
  Figure usual{"Commit to visible under pgbench, p50", "ms", {}, atMost(4), "subscriber"};
  Figure worst{"Commit to visible under pgbench, p99", "ms", {}, atMost(4), "subscriber"};
  for (int run = 0; run < bench.runs; ++run) {
    for (const auto side : {&Figure::ours, &Figure::theirs}) {
      const Series delays = side == &Figure::ours ? delaysOfStreams(bench) : delaysOfSubscriber(bench);
      (usual.*side).push_back(median(delays));
      (worst.*side).push_back(quantile(delays, 0.99));
    }
  }
  bench.report.add(usual);
  bench.report.add(worst);
}

void pgbench(Bench& bench) {
  Series ours, hot, reader, ivm;
  for (int run = 0; run < bench.runs; ++run) {
    {
      StreamedBank streamed(bench);
      ours.push_back(streamed.rate());
      hot.push_back(streamed.hotPercent());
    }
    reader.push_back(withSlotReader(bench));
    if (const auto rate = withPgIvm(bench)) ivm.push_back(*rate);
  }
  bench.report.add({"pgbench with three streams", "tps", ours, atLeast(0.9), "pg_recvlogical", reader});
  bench.report.add({"pgbench with three streams, HOT updates", "%", hot});
  if (!ivm.empty())
    bench.report.add({"pgbench with three streams, beside triggers", "tps", ours, {}, "pg_ivm", ivm});
}

void pgbenchTenfold(Bench& bench) {
  compareTenfold(bench, "pgbench with three streams", "µs/transaction",
                 [&](int times) { return 1e6 / StreamedBank(bench, kScale * times).rate(); });
}

}  // namespace domino::bench
