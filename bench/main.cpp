#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "bench/bench.h"

namespace domino::bench {
namespace {

void tenfold(Bench& bench) {
  for (const auto workloads : {backlogTenfold, pgbenchTenfold, latencyTenfold, operatorsTenfold})
    workloads(bench);
}

struct Benchmark {
  std::string_view name;
  void (*run)(Bench&);
};

constexpr Benchmark kBenchmarks[] = {
    {"drain", drain},         {"backfill", backfill}, {"tenfold", tenfold},   {"pgbench", pgbench},
    {"latency", latency},     {"many", manyStreams},  {"versions", versions}, {"operators", operators},
    {"compile", compilation}, {"tpch", tpch}};

int run(std::span<char*> arguments) {
  int runs = 3;
  bool isDry = false;
  std::vector<Benchmark> chosen;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    if (const auto* named = std::ranges::find(kBenchmarks, argument, &Benchmark::name);
        named != std::end(kBenchmarks)) {
      chosen.push_back(*named);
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
