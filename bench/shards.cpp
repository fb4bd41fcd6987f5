// What a change costs the service as it comes from more nodes.
#include <fmt/format.h>

#include <future>
#include <map>

#include "bench/bench.h"
#include "tests/support/nodes.h"

namespace domino::bench {
namespace {

using testing::Arrangement;

/// Each has the same load however many there are. One with more would fall behind, and be read in bulk, for
/// less.
constexpr int kRowsPerNode = 400'000;
constexpr int kRowsPerTransaction = 100;
constexpr const char* kColumns = "(id int, shop int, amount int, note text)";
constexpr const char* kRollup = "SELECT shop, count(*), sum(amount) FROM STREAMING sales GROUP BY shop";

/// Microseconds of CPU for each change.
struct Cost {
  double service;
  double decoding;  ///< On the nodes.
};

class Sharded {
 public:
  Sharded(Arrangement arrangement, int count)
      : isCitus_(arrangement == Arrangement::Citus),
        database_(isCitus_ ? testing::sharedCoordinator() : testing::sharedCluster()),
        nodes_(database_, arrangement, count) {
    sql_.execute(fmt::format("CREATE TABLE sales {} {}", kColumns, isCitus_ ? "" : "PARTITION BY LIST (id)"));
    if (isCitus_) sql_.query("SELECT create_distributed_table('sales', 'id', shard_count => $1)", {count});
    for (int node = 1; node <= count && !isCitus_; ++node) {
      nodes_.connect(node).execute(fmt::format("CREATE TABLE sales {}", kColumns));
      sql_.execute(
          fmt::format("CREATE FOREIGN TABLE sales_{0} PARTITION OF sales FOR VALUES IN ({0}) SERVER n{0} "
                      "OPTIONS (table_name 'sales')",
                      node));
    }
    create(sql_, "s", kRollup);
  }

  Cost measure() {
    const Cost before = spent();
    std::vector<std::future<void>> writers;
    for (int node = 1; node <= nodes_.count(); ++node)
      writers.push_back(std::async(std::launch::async, [=, this] { write(node); }));
    for (std::future<void>& writer : writers) writer.get();
    sql_.execute("CALL domino.sync(timeout => '10min')");
    const Cost after = spent();
    requireRight(sql_, "s", kRollup);
    const double millions = nodes_.count() * kRowsPerNode / 1e6;
    return {(after.service - before.service) / millions, (after.decoding - before.decoding) / millions};
  }

 private:
  void write(int node) {
    pg::Connection connection = nodes_.connect(node);
    // A key that the node has.
    const std::string key =
        !isCitus_ ? std::to_string(node)
                  : testing::valueOf(connection,
                                     "SELECT min(n) FROM generate_series(1, 100) n, pg_dist_placement JOIN "
                                     "pg_dist_local_group USING (groupid)"
                                     " WHERE shardid = get_shard_id_for_distribution_column('sales', n)");
    const std::string table =
        isCitus_
            ? testing::valueOf(
                  connection,
                  "SELECT shard_name('sales', get_shard_id_for_distribution_column('sales', " + key + "))")
            : "sales";
    connection.execute("SET citus.enable_manual_changes_to_shards = on");
    for (int left = kRowsPerNode; left > 0; left -= kRowsPerTransaction) {
      connection.prepared(
          fmt::format(
              "INSERT INTO {} SELECT {}, n % 1000, n % 97, 'sold' FROM generate_series($1::int, $1 + {}) n",
              table, key, kRowsPerTransaction - 1),
          {left});
    }
  }

  Cost spent() {
    Cost cost{cpuSeconds(service_.process().pid()), 0};
    for (int node = 1; node <= nodes_.count(); ++node) {
      pg::Connection connection = nodes_.connect(node);
      cost.decoding += walSenderSeconds(connection);
    }
    return cost;
  }

  const bool isCitus_;
  testing::Database database_;
  testing::Nodes nodes_;
  testing::Service service_{database_};
  pg::Connection sql_ = database_.connect();
};

void measure(Bench& bench, Arrangement arrangement, const std::string& name) {
  std::map<int, Series> service;
  Series followed;
  for (int run = 0; run < bench.runs; ++run) {
    for (const int count : {1, 2, 4}) {
      const Cost cost = Sharded(arrangement, count).measure();
      service[count].push_back(cost.service);
      if (count == 4) followed.push_back(cost.decoding / cost.service);
    }
  }
  for (const int count : {2, 4})
    bench.report.add({fmt::format("{} nodes of {}, CPU of the service", count, name), "µs/row",
                      service[count], atMost(1.3), "one node", service[1]});
  bench.report.add(
      {fmt::format("Saturated nodes of {} that one core of the service follows", name), "nodes", followed});
}

}  // namespace

void shards(Bench& bench) {
  measure(bench, Arrangement::Foreign, "postgres_fdw");
  if (testing::hasCitus()) measure(bench, Arrangement::Citus, "Citus");
}

}  // namespace domino::bench
