// What keeping streams current costs an application that runs flat out.
#include <fmt/format.h>

#include "bench/bench.h"

namespace domino::bench {
namespace {

constexpr std::pair<const char*, const char*> kStreams[] = {
    {"by_branch",
     "SELECT bid, count(*) AS accounts, sum(abalance) AS total FROM STREAMING pgbench_accounts GROUP BY bid"},
    {"by_teller",
     "SELECT tid, count(*) AS payments, sum(delta) AS total FROM STREAMING pgbench_history GROUP BY tid"},
    {"rich", "SELECT aid, abalance FROM STREAMING pgbench_accounts WHERE abalance > 4000"}};

struct Bank {
  explicit Bank(Bench& bench, int scale = 10) : database(bench.cluster) {
    run({"--initialize", fmt::format("--scale={}", scale), "--quiet"});
  }

  std::string run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), testing::serverProgram("pgbench"));
    arguments.push_back(database.conninfo());
    const testing::Outcome outcome = testing::run(arguments);
    if (outcome.status != 0) throw std::runtime_error(outcome.output);
    return outcome.output;
  }

  double rate() {
    connection.execute("CHECKPOINT");
    const std::string output = run({"--client=8", "--jobs=2", "--time=10", "--no-vacuum"});
    return std::stod(output.substr(output.find("tps = ") + 6));
  }

  testing::Database database;
  pg::Connection connection = database.connect();
};

struct StreamedBank {
  explicit StreamedBank(Bench& bench, int scale = 10) : bank(bench, scale) {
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

}  // namespace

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
  bench.report.add({"pgbench with three streams", "tps", ours, atLeast(0.85), "pg_recvlogical", reader});
  bench.report.add({"pgbench with three streams, HOT updates", "%", hot});
  if (!ivm.empty())
    bench.report.add({"pgbench with three streams, beside triggers", "tps", ours, {}, "pg_ivm", ivm});
}

void pgbenchTenfold(Bench& bench) {
  compareTenfold(bench, "pgbench with three streams", "µs/transaction",
                 [&](int times) { return 1e6 / StreamedBank(bench, 10 * times).rate(); });
}

}  // namespace domino::bench
