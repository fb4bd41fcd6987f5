// Transfers on a sharded database under random faults. DOMINO_FAULTS says how many.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/client.h"
#include "tests/support/compare.h"
#include "tests/support/nodes.h"
#include "tests/support/random.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

struct Stream {
  std::string name;
  std::string query;  ///< Its column `amount` adds up to zero.
  std::string clause;
};

const std::vector<Stream> kStreams = {
    {"balances", "SELECT id, balance AS amount FROM STREAMING accounts"},
    {"branches",
     "SELECT id % 7 AS branch, sum(balance) AS amount, max(balance) FROM STREAMING accounts GROUP BY 1"},
    {"halves", "SELECT id % 2 AS half, sum(amount) AS amount FROM STREAMING balances GROUP BY 1"},
    {"booked", "SELECT account, sum(amount) AS amount, count(*) FROM STREAMING INSERT entries GROUP BY 1"},
    {"paired",
     "SELECT a.id % 3 AS third, sum(amount) AS amount FROM STREAMING entries JOIN STREAMING accounts a ON "
     "a.id = other GROUP BY 1"},
    {"spread", "SELECT other, sum(amount) AS amount, count(*) FROM STREAMING entries GROUP BY 1",
     "DISTRIBUTED BY (other)"},
};

constexpr const char* kAccounts = "accounts (id int, balance bigint)";
constexpr const char* kEntries = "entries (account int, other int, amount int)";

class ShardChaos : public ::testing::TestWithParam<Arrangement> {
 protected:
  static bool isCitus() { return GetParam() == Arrangement::Citus; }

  void createTables() {
    if (isCitus()) {
      sql_.execute(fmt::format(
          "CREATE TABLE {}; CREATE TABLE {}; ALTER TABLE accounts ADD PRIMARY KEY (id);"
          " ALTER TABLE entries ADD id uuid DEFAULT gen_random_uuid(), ADD PRIMARY KEY (account, id)",
          kAccounts, kEntries));
      sql_.execute(
          "SELECT create_distributed_table('accounts', 'id'), create_distributed_table('entries', "
          "'account')");
    } else {
      sql_.execute(
          fmt::format("CREATE TABLE {} PARTITION BY RANGE (id); CREATE TABLE {} PARTITION BY RANGE (account)",
                      kAccounts, kEntries));
      for (int node = 1; node <= 2; ++node) {
        nodes_->connect(node).execute(fmt::format("CREATE TABLE {}; CREATE TABLE {}", kAccounts, kEntries));
        for (const char* table : {"accounts", "entries"}) {
          sql_.execute(
              fmt::format("CREATE FOREIGN TABLE {0}_{1} PARTITION OF {0} FOR VALUES FROM ({2}) TO ({3}) "
                          "SERVER n{1} OPTIONS (table_name '{0}')",
                          table, node, 50 * node - 50, 50 * node));
        }
      }
    }
    sql_.execute("INSERT INTO accounts SELECT n, 0 FROM generate_series(0, 99) n");
  }

  /// postgres_fdw commits its servers one by one, so there a transfer stays on one of them.
  std::jthread writer(int node) {
    const auto connect = [this, node] { return node == 0 ? database_.connect() : nodes_->connect(node); };
    return startClient(
        connect, [this, node, random = Random(random_.between(0, 1 << 30))](pg::Connection& sql) mutable {
          const int base = isCitus() ? 0 : 50 * (node == 0 ? random.between(0, 1) : node - 1);
          const int half = isCitus() ? 50 : 25;
          try {
            sql.execute(
                fmt::format("BEGIN; UPDATE accounts SET balance = balance - {2} WHERE id = {0};"
                            " INSERT INTO entries VALUES ({0}, {1}, -({2})), ({1}, {0}, {2});"
                            " UPDATE accounts SET balance = balance + {2} WHERE id = {1}; COMMIT",
                            base + random.between(0, half - 1), base + random.between(half, 2 * half - 1),
                            fmt::format("({})", random.between(-99, 99))));
          } catch (const pg::Error& error) {
            // Citus and postgres_fdw have many words for a node that is away.
            throw pg::Error(error.what(), "08006");
          }
          ++transfers_;
          sql.execute("SELECT pg_sleep(0.005)");  // It paces the load.
        });
  }

  std::jthread reader() {
    return startClient([this] { return database_.connect(); },
                       [this](pg::Connection& sql) {
                         for (const Stream& stream : kStreams) {
                           if (isCitus() && !stream.clause.empty()) continue;
                           EXPECT_EQ(valueOf(sql, "SELECT coalesce(sum(amount), 0) FROM " + stream.name), "0")
                               << stream.name;
                           ++reads_;
                           sql.execute("SELECT pg_sleep(0.005)");
                         }
                       });
  }

  void awaitTransfers(int count) {
    const int goal = transfers_ + count;
    ASSERT_TRUE(waitUntil([&] { return transfers_ >= goal; }));
  }

  void restart(Cluster& server, Cluster::Shutdown mode) {
    server.stop(mode);
    server.start();
    sql_ = database_.connect();
  }

  /// Citus refuses while a node is recovering, or a prepared transaction is left.
  void reshard(const std::string& sql) {
    std::string error;
    EXPECT_TRUE(waitUntil([&] {
      sql_ = database_.connect();
      return (error = errorOf(sql_, sql)).empty();
    })) << error;
  }

  void moveShard() {
    reshard(
        fmt::format("SELECT citus_move_shard_placement(shardid, source, target, 'force_logical') FROM ("
                    " SELECT shardid, own.nodeid AS source, other.nodeid AS target FROM pg_dist_shard JOIN "
                    "pg_dist_placement USING (shardid)"
                    " JOIN pg_dist_node own USING (groupid) JOIN pg_dist_node other ON other.groupid NOT IN "
                    "(0, own.groupid)"
                    " WHERE logicalrelid = 'accounts'::regclass ORDER BY md5(concat(shardid, other.nodeid, "
                    "{})) LIMIT 1) one",
                    random_.between(0, 999)));
  }

  void addNode() {
    if (nodes_->count() == 2) {
      nodes_->prepareAnother();
      reshard(fmt::format("SELECT citus_add_node({})", nodes_->address(3)));
      sync();
    }
    reshard(
        "SELECT rebalance_table_shards('accounts', shard_transfer_mode => 'force_logical', "
        "rebalance_strategy => 'by_shard_count', max_shard_moves => 1)");
  }

  void sync() { sql_.execute("CALL domino.sync(timeout => '2min')"); }

  /// Changes that only the data directory had are lost for good, so the insert-only stream takes them first.
  void loseDataDirectory() {
    sync();
    service_->kill();
    remove_all(service_->dataDirectory());
    service_->start();
  }

  std::vector<std::pair<std::string, std::function<void()>>> faults() {
    const auto anyNode = [&]() -> Cluster& { return nodes_->server(random_.between(1, 2)); };
    std::vector<std::pair<std::string, std::function<void()>>> all{
        {"kill", [&] { service_->restart(); }},
        {"node crash", [=, this] { restart(anyNode(), Cluster::Shutdown::Immediate); }},
        {"node restart", [=, this] { restart(anyNode(), Cluster::Shutdown::Fast); }},
        {"coordinator crash", [&] { restart(database_.cluster(), Cluster::Shutdown::Immediate); }},
        {"ended session",
         [&] {
           nodes_->connect(random_.between(1, 2))
               .execute(
                   "SELECT pg_terminate_backend(pid) FROM (SELECT pid FROM pg_stat_activity WHERE "
                   "application_name LIKE 'domino%' ORDER BY random() LIMIT 1) one");
         }},
        {"refresh",
         [&] { executeStream(sql_, random_.among({"REFRESH STREAM balances", "REFRESH STREAM paired"})); }},
        {"lost data directory", [&] { loseDataDirectory(); }},
        {"verify", [&] {
           sync();
           const Outcome outcome = runDomino({"verify", "branches", "--db", database_.conninfo()});
           EXPECT_EQ(outcome.status, 0) << outcome.output;
         }}};
    if (!isCitus()) return all;
    all.insert(all.end(), 2, {"move", [&] { moveShard(); }});
    all.emplace_back("rebalance", [&] { addNode(); });
    return all;
  }

  uint64_t seed_ = firstSeed();
  Random random_{seed_};
  Database database_{isCitus() && hasCitus() ? sharedCoordinator() : sharedCluster()};
  pg::Connection sql_ = database_.connect();
  std::optional<Nodes> nodes_;
  std::optional<Service> service_;
  std::atomic<int> transfers_ = 0;
  std::atomic<int> reads_ = 0;
};

TEST_P(ShardChaos, EveryReadAddsUpToZeroAndEveryStreamEndsExact) {
  if (isCitus() && !hasCitus()) return;
  nodes_.emplace(database_, GetParam(), 2);
  service_.emplace(database_);
  createTables();
  std::string history;
  std::vector<std::jthread> writers;
  for (const int node : {0, 0, 1}) writers.push_back(writer(node));
  for (const Stream& stream : kStreams)
    executeStream(sql_, fmt::format("CREATE STREAM {} AS ({}) WITH (dialect = extended) {}", stream.name,
                                    stream.query, stream.clause));
  std::jthread reading = reader();
  const auto all = faults();
  const uint64_t count = numberFromEnvironment("DOMINO_FAULTS", all.size());
  for (uint64_t turn = 0; turn < count && !HasFailure(); ++turn) {
    awaitTransfers(random_.between(0, 60));
    EXPECT_FALSE(service_->hasDied());
    EXPECT_EQ(valueOf(sql_, "SELECT name || ': ' || last_error FROM domino.streams WHERE state = 'failed'"),
              "");
    const auto& [name, inflict] =
        turn < all.size() ? all[turn] : all[random_.between(0, static_cast<int>(all.size()) - 1)];
    history += name + ", ";
    EXPECT_NO_THROW(inflict());
  }
  writers.clear();
  if (isCitus()) {
    for (int node = 1; node <= nodes_->count(); ++node)
      nodes_->connect(node).execute("SELECT recover_prepared_transactions()");
    sql_.execute("SELECT recover_prepared_transactions(); SET citus.enable_repartition_joins = on");
  }
  for (const Stream& stream : kStreams) {
    if (HasFailure()) break;
    EXPECT_EQ(streamDifference(sql_, stream.name, withoutStreaming(stream.query)), "") << stream.name;
  }
  reading = {};
  EXPECT_EQ(valueOf(sql_, "SELECT sum(drifts) FROM domino.streams"), "0");
  std::cout << transfers_ << " transfers, " << reads_ << " reads\n";
  if (HasFailure()) std::cerr << service_->log() << "DOMINO_SEED=" << seed_ << ": " << history << '\n';
}

INSTANTIATE_TEST_SUITE_P(, ShardChaos, ::testing::Values(Arrangement::Foreign, Arrangement::Citus),
                         [](const auto& one) {
                           return one.param == Arrangement::Citus ? "Citus" : "Foreign";
                         });

}  // namespace
}  // namespace domino::testing
