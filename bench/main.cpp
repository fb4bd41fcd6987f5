#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "bench/bench.h"

namespace domino::bench {
namespace {

struct Benchmark {
  std::string_view name;
  void (*run)(Bench&);
};

constexpr Benchmark kBenchmarks[] = {{"drain/peers", drain},
                                     {"drain/decoding", drainBesideDecoding},
                                     {"backfill", backfill},
                                     {"pgbench", pgbench},
                                     {"latency/pgbench", pgbenchLatency},
                                     {"latency/inserts", latency},
                                     {"many", manyStreams},
                                     {"versions", versions},
                                     {"operators", operators},
                                     {"nexmark", nexmark},
                                     {"compile", compilation},
                                     {"tpch", tpch},
                                     {"clock", clockState},
                                     {"shop/create", shopCreation},
                                     {"shop/update", shopUpdate},
                                     {"shop/rollups", shopRollups},
                                     {"shards", shards},
                                     {"windows", windows},
                                     {"ranges", ranges},
                                     {"link", slowLink},
                                     {"tenfold/backlog", backlogTenfold},
                                     {"tenfold/widened", widenedTenfold},
                                     {"tenfold/pgbench", pgbenchTenfold},
                                     {"tenfold/latency", latencyTenfold},
                                     {"tenfold/many", fleetsTenfold},
                                     {"tenfold/operators", operatorsTenfold},
                                     {"tenfold/clock", clockTenfold}};

int run(std::span<char*> arguments) {
  int runs = 3;
  bool isDry = false;
  std::vector<Benchmark> chosen;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    const auto isNamed = [&](const Benchmark& benchmark) {
      return benchmark.name == argument || benchmark.name.substr(0, benchmark.name.find('/')) == argument;
    };
    if (std::ranges::any_of(kBenchmarks, isNamed)) {
      std::ranges::copy_if(kBenchmarks, std::back_inserter(chosen), isNamed);
    } else if (argument == "--runs" && i + 1 < arguments.size()) {
      runs = std::max(1, std::atoi(arguments[++i]));
    } else if (argument == "--dry") {
      isDry = true;
    } else {
      if (argument != "--list") fmt::print("usage: bench/run [--runs N] [--dry] [NAME...]\n");
      for (const Benchmark& benchmark : kBenchmarks) fmt::print("{}\n", benchmark.name);
      return argument == "--list" ? 0 : 2;
    }
  }
  if (chosen.empty()) chosen.assign(std::begin(kBenchmarks), std::end(kBenchmarks));

  testing::Cluster cluster({"fsync=on", "shared_buffers=512MB", "max_wal_size=8GB",
                            "max_replication_slots=60", "max_wal_senders=60", "max_connections=200",
                            "wal_retrieve_retry_interval=50ms"});
  Report report(isDry);
  Bench bench{report, runs, cluster};
  for (const Benchmark& benchmark : chosen) benchmark.run(bench);
  return 0;
}

}  // namespace
}  // namespace domino::bench

int main(int count, char** arguments) {
  try {
    return domino::bench::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
