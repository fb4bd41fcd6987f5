// Bank transfers under random faults. DOMINO_FAULTS says how many.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <thread>

#include <cstring>
#include "tests/support/client.h"
#include "tests/support/cluster.h"
#include "tests/support/compare.h"
#include "tests/support/damage.h"
#include "tests/support/random.h"
#include "tests/support/relay.h"
#include "tests/support/server_clock.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

struct Stream {
  std::string name;
  std::string query;         ///< Its column `amount` adds up to zero.
  bool isMember = false;     ///< Of the group.
  bool keepsPurged = false;  ///< It reads `receipts`, a copy of `entries` that is purged, in place of that.

  /// Both wordings have the same result.
  std::string statement(bool isReworded) const {
    std::string own = isReworded ? "SELECT * FROM (" + query + ") q" : query;
    if (keepsPurged) own.replace(own.find("entries"), std::strlen("entries"), "receipts");
    return fmt::format(
        "CREATE OR REPLACE STREAM {} AS ({}) WITH (dialect = extended, on_purge = {}, stream_group = {})",
        name, own, keepsPurged ? "keep" : "retract", isMember ? "books" : "none");
  }
};

const std::string kJoin = " FROM STREAMING entries e JOIN STREAMING owners a ON a.id = e.account";

const std::vector<Stream> kStreams = {
    {"balances", "SELECT id, branch, balance AS amount FROM STREAMING accounts"},
    {"branches",
     "SELECT branch, sum(balance) AS amount, min(balance), max(balance) FROM STREAMING accounts GROUP BY 1"},
    {"regions", "SELECT branch % 2 AS region, sum(amount) AS amount FROM STREAMING balances GROUP BY 1"},
    {"booked", "SELECT account, sum(amount) AS amount, count(*) FROM STREAMING INSERT entries GROUP BY 1"},
    {"journal", "SELECT account, amount FROM STREAMING INSERT entries"},
    {"located", "SELECT a.branch, e.amount" + kJoin},
    {"recent",
     "SELECT account, sum(amount) AS amount FROM STREAMING entries"
     " WHERE at BETWEEN now() - interval '10 minutes' AND now() GROUP BY 1"},
    {"live",
     "SELECT date_trunc('minute', at) AS minute, sum(amount) AS amount, count(*)"
     " FROM STREAMING INSERT entries GROUP BY 1 HAVING max(at) > now() - interval '10 minutes'"},
    {"stamped", "SELECT branch, sum(balance) AS amount, now() FROM STREAMING accounts GROUP BY 1"},
    {"kept", "SELECT account, sum(amount) AS amount, count(*), max(amount) FROM STREAMING entries GROUP BY 1",
     false, true},
    {"by_branch", "SELECT branch, sum(amount) AS amount, count(*)" + kJoin + " GROUP BY 1", true},
    {"by_account", "SELECT id, sum(amount) AS amount, count(*)" + kJoin + " GROUP BY 1", true},
    {"by_parity",
     "SELECT id % 2 AS odd, sum(amount) AS amount, sum(count) AS count FROM STREAMING by_account GROUP BY 1",
     true},
    {"entered", "SELECT account, sum(amount) AS amount, count(*) FROM STREAMING entries GROUP BY 1", true},
};

/// How many different numbers of entries the members show.
constexpr const char* kMemberCounts =
    "SELECT count(DISTINCT n) FROM unnest(ARRAY[(SELECT coalesce(sum(count), 0) FROM by_branch),"
    " (SELECT coalesce(sum(count), 0) FROM by_account), (SELECT coalesce(sum(count), 0) FROM by_parity),"
    " (SELECT coalesce(sum(count), 0) FROM entered)]) n";

/// Every fault occurs in each round of this many.
constexpr size_t kRound = 30;

using Fault = std::pair<std::string, std::function<void()>>;

class Chaos : public ::testing::Test {
 protected:
  std::jthread client(const std::function<void(pg::Connection&)>& step) {
    return startClient([this] { return cluster_.connect(); }, step);
  }

  std::jthread writer() {
    return client([this, random = Random(random_.between(0, 1 << 30))](pg::Connection& sql) mutable {
      sql.query("CALL transfer($1, $2, $3)",
                {random.between(1, 50), random.between(51, 100), random.between(-99, 99)});
      ++transfers_;
      sql.execute("SELECT pg_sleep(0.003)");  // It paces the load.
    });
  }

  std::jthread reader() {
    return client([this](pg::Connection& sql) {
      for (const Stream& stream : kStreams) {
        EXPECT_EQ(valueOf(sql, "SELECT coalesce(sum(amount), 0) FROM " + stream.name), "0") << stream.name;
        EXPECT_EQ(valueOf(sql, kMemberCounts), "1");
        ++reads_;
        sql.execute("SELECT pg_sleep(0.005)");
      }
    });
  }

  void awaitTransfers(int count) {
    const int goal = transfers_ + count;
    ASSERT_TRUE(waitUntil([&] { return transfers_ >= goal; }));
  }

  void restartServer(Cluster::Shutdown mode) {
    cluster_.stop(mode);
    cluster_.start();
    sql_ = cluster_.connect();
  }

  void killDuringStatement() {
    sql_.query(
        "SELECT domino.submit($1)",
        {random_.among({"CREATE STREAM IF NOT EXISTS passing AS (SELECT account, max(amount)"
                        " FROM STREAMING entries GROUP BY 1)",
                        "DROP STREAM IF EXISTS passing", "REFRESH STREAM branches", "REFRESH STREAM located",
                        "REFRESH STREAM by_account", "ALTER STREAM located SET (stream_group = books)",
                        "ALTER STREAM located SET (stream_group = none)",
                        "CREATE STREAM IF NOT EXISTS passing AS (SELECT branch FROM STREAMING entries JOIN "
                        "STREAMING owners ON id = account) WITH (stream_group = books)"})});
    awaitTransfers(random_.between(0, 40));
    service_.restart();
  }

  void killDuringReplacement() {
    for (int i = 0; i < 3; ++i)
      sql_.query("SELECT domino.submit($1)", {random_.among(kStreams).statement(random_.chance(50))});
    awaitTransfers(random_.between(0, 80));
    service_.restart();
  }

  void killAfterPurge() {
    sql_.execute(fmt::format("SELECT domino.purge(); DELETE FROM receipts WHERE account % 2 = {}",
                             random_.between(0, 1)));
    awaitTransfers(random_.between(0, 10));
    service_.restart();
  }

  void corruptFile(const char* folder) {
    const auto files = filesOf(service_, folder);
    if (!files.empty()) corrupt(random_.among(files), random_.between(0, 100));
  }

  /// Changes that only a corrupt TLog held are lost for good, so the insert-only streams take all of them
  /// first.
  void corruptTLog() {
    writer_ = {};
    sync();
    service_.stop();
    corruptFile("tlog");
    service_.start();
    writer_ = writer();
  }

  void tearTLog() {
    service_.kill();
    std::filesystem::path last;
    for (const auto& file : filesOf(service_, "tlog")) last = file.extension() == ".tlog" ? file : last;
    if (!last.empty()) std::ofstream(last, std::ios::app) << std::string(random_.between(1, 200), '\x33');
    service_.start();
  }

  void fillDisk() {
    limitFileSize(service_, random_.between(0, 1 << 16));
    awaitTransfers(random_.between(10, 100));
    if (service_.isRunning()) limitFileSize(service_, RLIM_INFINITY);
  }

  void startSecondService() {
    Process second(
        {dominoProgram(), "serve", "--db", cluster_.conninfo(), "--data-dir", service_.dataDirectory()},
        {.output = "/dev/null"});
    awaitTransfers(20);
  }

  void sync() { sql_.execute("CALL domino.sync(timeout => '5min')"); }

  /// The service wakes up to find that it has lost its lock.
  void freezeService() {
    sync();
    service_.process().signal(SIGSTOP);
    awaitTransfers(20);
    EXPECT_TRUE(becomesTrue(sql_, "SELECT NOT running FROM domino.workers"));
    service_.process().signal(SIGCONT);
  }

  void silenceConnections() {
    sync();
    relay_.silence(random_.chance(50) ? Relay::Silence::Existing : Relay::Silence::Replication);
    awaitTransfers(20);
    const std::string entries = valueOf(sql_, "SELECT count(*) FROM entries");
    EXPECT_TRUE(becomesTrue(sql_, "SELECT sum(count) >= " + entries + " FROM booked"));
    relay_.endSilence();
  }

  /// The server loses transfers that the streams have taken, and passes its old position without the service.
  void restoreCopy() {
    sync();
    ColdCopy copy(cluster_);
    sql_ = cluster_.connect();
    awaitTransfers(random_.between(10, 100));
    sync();
    service_.kill();
    const std::string end = valueOf(sql_, "SELECT pg_current_wal_lsn()");
    copy.putBack();
    sql_ = cluster_.connect();
    do {
      awaitTransfers(20);
      sql_.execute("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 100000))");
    } while (!HasFailure() && valueOf(sql_, "SELECT pg_current_wal_lsn() > '" + end + "'") != "t");
    service_.start();
    sync();
    const pg::Result failed = sql_.execute(
        "SELECT name FROM domino.streams WHERE has_history AND state = 'failed' AND last_error LIKE '%gap%'");
    for (int i = 0; i < failed.rows(); ++i) {
      const std::string name = failed.text(i, 0);
      executeStream(
          sql_, name == "kept" ? "ALTER STREAM kept RESUME" : "REFRESH STREAM " + name + " DISCARD HISTORY");
    }
    // A later rebuild would hide what this fault has left wrong.
    writer_ = {};
    expectExact();
    writer_ = writer();
  }

  void expectExact() {
    for (const Stream& stream : kStreams) {
      if (HasFailure()) break;
      sync();
      const auto [actual, expected] = clock_.read(sql_, stream.name, withoutStreaming(stream.query));
      EXPECT_EQ(rowDifference(actual, expected), "") << stream.name;
    }
  }

  Fault nextFault() {
    if (round_.empty()) {
      round_ = slowFaults();
      for (Fault& fault : quickFaults()) round_.push_back(std::move(fault));
      while (round_.size() < kRound) round_.push_back(random_.among(quickFaults()));
    }
    const auto chosen = round_.begin() + random_.between(0, static_cast<int>(round_.size()) - 1);
    Fault fault = std::move(*chosen);
    round_.erase(chosen);
    return fault;
  }

  /// Each takes many seconds, so it occurs only once in a round.
  std::vector<Fault> slowFaults() {
    return {
        {"frozen service", [&] { freezeService(); }},
        {"silent connection", [&] { silenceConnections(); }},
        {"restored copy", [&] { restoreCopy(); }},
    };
  }

  std::vector<Fault> quickFaults() {
    return {
        {"kill", [&] { service_.restart(); }},
        {"kill during a statement", [&] { killDuringStatement(); }},
        {"kill during a replacement", [&] { killDuringReplacement(); }},
        {"kill after a purge", [&] { killAfterPurge(); }},
        {"server crash", [&] { restartServer(Cluster::Shutdown::Immediate); }},
        {"server restart", [&] { restartServer(Cluster::Shutdown::Fast); }},
        {"cut commit", [&] { relay_.cutNextCommit(); }},
        {"ended session",
         [&] {
           sql_.execute(
               "SELECT pg_terminate_backend(pid) FROM (SELECT pid FROM pg_stat_activity"
               " WHERE application_name LIKE 'domino%' ORDER BY random() LIMIT 1) one");
         }},
        {"full disk", [&] { fillDisk(); }},
        {"torn TLog", [&] { tearTLog(); }},
        {"corrupt TLog", [&] { corruptTLog(); }},
        {"corrupt state",
         [&] {
           service_.kill();
           corruptFile("state");
           service_.start();
         }},
        {"second service", [&] { startSecondService(); }},
    };
  }

  uint64_t seed_ = firstSeed();
  Random random_{seed_};
  ServerClock clock_;
  Cluster cluster_{clock_.origin(), {}};
  Relay relay_{cluster_.socketDirectory()};
  Service service_{relay_.conninfo("postgres")};
  pg::Connection sql_ = cluster_.connect();
  std::atomic<int> transfers_ = 0;
  std::atomic<int> reads_ = 0;
  std::vector<Fault> round_;  ///< The faults that are still to come in this round.
  std::jthread writer_;
};

TEST_F(Chaos, EveryReadAddsUpToZeroAndEveryStreamEndsExact) {
  sql_.execute(R"(
      CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance bigint);
      INSERT INTO accounts SELECT n, n % 7, 0 FROM generate_series(1, 100) n;
      CREATE TABLE owners AS SELECT id, branch FROM accounts;
      CREATE TABLE entries (account int, amount int, at timestamptz DEFAULT now());
      CREATE TABLE receipts (account int, amount int);
      CREATE PROCEDURE transfer(payer int, payee int, sum int) LANGUAGE sql AS $$
        UPDATE accounts SET balance = balance - sum WHERE id = payer;
        INSERT INTO entries VALUES (payer, -sum), (payee, sum);
        INSERT INTO receipts VALUES (payer, -sum), (payee, sum);
        UPDATE accounts SET balance = balance + sum WHERE id = payee $$)");
  for (const Stream& stream : kStreams) executeStream(sql_, stream.statement(false));

  std::string history;
  writer_ = writer();
  std::jthread reading = reader();
  for (uint64_t left = numberFromEnvironment("DOMINO_FAULTS", kRound); left > 0 && !HasFailure(); --left) {
    awaitTransfers(random_.between(0, 150));
    EXPECT_FALSE(service_.hasDied()) << "with status " << service_.process().wait();
    EXPECT_EQ(valueOf(sql_, "SELECT name || ': ' || last_error FROM domino.streams WHERE state = 'failed'"),
              "");
    if (HasFailure()) break;
    // The windows pass over the entries, at a pace of their own.
    clock_.advance(std::chrono::seconds(random_.between(0, 180)));
    const auto [name, inflict] = nextFault();
    history += name + ", ";
    EXPECT_NO_THROW(inflict());
  }
  writer_ = {};
  expectExact();
  reading = {};
  EXPECT_GT(reads_, 0);
  std::cout << transfers_ << " transfers, " << reads_ << " reads, " << relay_.cuts() << " commits cut\n";
  if (HasFailure()) std::cerr << service_.log() << "DOMINO_SEED=" << seed_ << ": " << history << '\n';
}

}  // namespace
}  // namespace domino::testing
