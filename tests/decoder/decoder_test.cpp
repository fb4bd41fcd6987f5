#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "runtime/postgres/lsn.h"
#include "tests/decoder/rig.h"
#include "tests/support/full_disk.h"
#include "tests/support/wait.h"

namespace domino::decoder {
namespace {

using namespace std::chrono_literals;
using testing::waitUntil;
using Lines = Rig::Lines;

constexpr const char* kTables = "CREATE TABLE t (id int PRIMARY KEY, note text); CREATE TABLE u (id int)";

/// Inserts the ids from 1 on, in transactions of `each`.
void insertMany(Rig& rig, int transactions, int each) {
  rig.sql.execute(fmt::format(R"(DO $$ BEGIN FOR i IN 0..{0} - 1 LOOP
      INSERT INTO t SELECT n, md5(n::text) FROM generate_series(i * {1} + 1, (i + 1) * {1}) n; COMMIT;
    END LOOP; END $$)",
                              transactions, each));
}

/// The decoder begins after the changes, and reads them in bulk (true) or as a stream (false).
class EitherWay : public ::testing::TestWithParam<bool> {
 protected:
  void decode(Rig& rig) {
    rig.options.bulkThreshold = GetParam() ? 1 : 0;
    rig.start();
    rig.catchUp();
    EXPECT_EQ(rig.stop(), "");
    EXPECT_EQ(rig.counters().bulkBytes > 0, GetParam());
  }
};
INSTANTIATE_TEST_SUITE_P(Decoder, EitherWay, ::testing::Bool());

TEST_P(EitherWay, KeepsEveryKindOfValue) {
  Rig rig(R"(CREATE DOMAIN cents AS numeric(12, 2); CREATE DOMAIN price AS cents; CREATE DOMAIN day AS date;
             CREATE TYPE int4 AS ENUM ('low', 'high'); CREATE TYPE pair AS (a integer, b text);
             CREATE TABLE t (a bool, b smallint, c integer, d bigint, e real, f float8, g numeric, h text, i date,
               j time, k timestamp, l timestamptz, m interval, n price, o day, p public.int4, q pair, r jsonb,
               s integer[], u uuid); CREATE TABLE nothing ())");
  rig.sql.execute(R"(
      INSERT INTO t VALUES (true, -1, 2, -3, 'NaN', '-0', 1.500, 'é', '0044-03-15 BC', '24:00', 'infinity', now(),
        '1 mon -2 days 3 s', 9.99, '2020-02-29', 'high', (1, NULL), '{"a": [1]}', '{{1,NULL}}', gen_random_uuid());
      INSERT INTO t (g, h) SELECT unnest('{NaN,-Infinity,0.000,1e40,-1e-40,9223372036854775808}'::numeric[]), '';
      INSERT INTO t DEFAULT VALUES; INSERT INTO nothing SELECT FROM generate_series(1, 3);
      UPDATE t SET c = 7; DELETE FROM t WHERE g = 0)");
  decode(rig);
  EXPECT_EQ(rig.replayed("t"), rig.stored("t"));
  EXPECT_EQ(rig.replayed("nothing").size(), 3);
  auto header = rig.log->load(rig.ticks().at(0)->frames.at(0))->header;
  EXPECT_EQ(header.at(13).rep, kernel::Rep::Numeric);
  EXPECT_EQ(header.at(14).rep, kernel::Rep::Int32);
  EXPECT_EQ(header.at(15).rep, kernel::Rep::Bytes);
}

TEST_P(EitherWay, FillsInUnchangedAndVeryLargeValues) {
  Rig rig(std::string(kTables) + "; ALTER TABLE t ALTER note SET STORAGE EXTERNAL");
  rig.sql.execute("INSERT INTO t VALUES (1, repeat('small', 2000)), (2, repeat('large', 4000000))");
  rig.sql.execute("UPDATE t SET id = id + 10");
  decode(rig);
  EXPECT_TRUE(rig.replayed("t") == rig.stored("t"));
}

TEST_P(EitherWay, OrdersTruncatesEventsAndMessagesAmongRows) {
  Rig rig(kTables);
  rig.sql.execute(R"(BEGIN;
      INSERT INTO t VALUES (1, 'a');
      SAVEPOINT s; INSERT INTO t VALUES (2, 'undone'); SELECT pg_logical_emit_message(true, 'domino', 'undone');
      INSERT INTO events VALUES ('t'::regclass, 'undone', ''); ROLLBACK TO s;
      INSERT INTO events VALUES ('u'::regclass, 'attach', 'how'); DELETE FROM events;
      SAVEPOINT s; UPDATE t SET note = NULL; RELEASE s;
      TRUNCATE t, u, events;
      INSERT INTO t VALUES (3, 'b'); ALTER TABLE t ADD extra int DEFAULT 5; DELETE FROM t;
      SELECT pg_logical_emit_message(true, 'domino', 'kept'), pg_logical_emit_message(true, 'other', 'foreign'),
             pg_logical_emit_message(false, 'domino', 'untransactional');
      COMMIT;
      BEGIN; INSERT INTO u VALUES (4); ROLLBACK)");
  decode(rig);
  EXPECT_EQ(rig.changes(), (Lines{"+ t (1, a)", "event u attach how", "< t (1, a)", "> t (1, NULL)",
                                  "truncate t", "truncate u", "+ t (3, b)", "- t (3, b, 5)"}));
  EXPECT_EQ(rig.messages(), Lines{"kept"});
}

TEST_P(EitherWay, FollowsCommitOrderAndNamesEachTransaction) {
  Rig rig(kTables);
  pg::Connection other = rig.database.connect();
  std::string xid = other.execute("BEGIN; INSERT INTO u VALUES (1); SELECT pg_current_xact_id()").text(0, 0);
  other.execute("PREPARE TRANSACTION 'later'");
  rig.sql.execute("INSERT INTO u VALUES (2)");
  other.execute("COMMIT PREPARED 'later'");
  decode(rig);
  EXPECT_EQ(rig.changes(), (Lines{"+ u (2)", "+ u (1)"}));
  ASSERT_EQ(rig.log->recentCommits().size(), 2);
  EXPECT_EQ(std::to_string(rig.log->recentCommits()[1].xid), xid);
}

TEST_P(EitherWay, MarksChangesThatLackTheirOldRow) {
  Rig rig(kTables);
  rig.sql.execute(
      "ALTER TABLE t REPLICA IDENTITY DEFAULT; INSERT INTO t VALUES (1, 'a'); TRUNCATE u; "
      "UPDATE t SET note = 'b'; DELETE FROM t");
  decode(rig);
  EXPECT_EQ(rig.changes(),
            (Lines{"+ t (1, a)", "truncate u", "> t (1, b) partial", "- t (1, NULL) partial"}));
}

TEST_P(EitherWay, CutsTicksBySizeButNeverInsideATransaction) {
  Rig rig(kTables);
  insertMany(rig, 20, 300);
  rig.options.tickSize = 1000;
  rig.options.tickInterval = 1h;
  decode(rig);
  ASSERT_EQ(rig.ticks().size(), 20);
  for (const auto& tick : rig.ticks()) EXPECT_EQ(tick->frames.at(0).rows, 300);
}

TEST_P(EitherWay, CutsTicksByTime) {
  Rig rig(kTables);
  insertMany(rig, 20, 1);
  rig.options.tickInterval = 0us;
  decode(rig);
  EXPECT_EQ(rig.ticks().size(), 20);
}

TEST_P(EitherWay, ResumesFromTheLogWhateverTheSlotSays) {
  Rig rig(kTables);
  rig.limit = rig.confirmed();
  for (int id : {1, 2, 3}) {
    rig.sql.query("INSERT INTO u VALUES ($1)", {id});
    // A slot that lags far, beside the backlog, is not read in bulk.
    rig.sql.execute(
        fmt::format("SELECT pg_logical_emit_message(true, 'filler', repeat('x', {}))", 10'000 << 2 * id));
    decode(rig);
    rig.reopenLog();
  }
  EXPECT_EQ(rig.confirmed(), rig.limit);
  EXPECT_EQ(rig.changes(), (Lines{"+ u (1)", "+ u (2)", "+ u (3)"}));
}

TEST_P(EitherWay, LosesNothingToAFullDisk) {
  Rig rig(kTables);
  insertMany(rig, 10, 1000);
  rig.options.tickSize = 1;
  rig.options.bulkThreshold = GetParam() ? 1 : 0;
  {
    testing::FullDisk full(150'000);
    rig.start();
    ASSERT_TRUE(waitUntil([&] { return rig.hasEnded(); }));
  }
  EXPECT_NE(rig.stop().find("cannot write"), std::string::npos);
  EXPECT_EQ(rig.replayed("t").size(), 3000);
  EXPECT_LE(rig.confirmed(), rig.log->durable());
  decode(rig);
  EXPECT_TRUE(rig.replayed("t") == rig.stored("t"));
}

int64_t peakKilobytes() {
  std::string status = testing::readFile("/proc/self/status");
  return std::stoll(status.substr(status.find("VmHWM:") + 6));
}

TEST_P(EitherWay, TakesAHugeTransactionInBoundedMemory) {
  Rig rig(kTables);
  rig.reopenLog({.cacheSize = 1 << 20});
  rig.sql.execute("INSERT INTO t SELECT n, repeat('x', 100000) FROM generate_series(1, 1500) n");
  testing::writeFile("/proc/self/clear_refs", "5");
  int64_t before = peakKilobytes();
  decode(rig);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  EXPECT_LT(peakKilobytes() - before, 40'000);
#else
  RecordProperty("kilobytes, with the sanitizer's own", std::to_string(peakKilobytes() - before));
#endif
  ASSERT_EQ(rig.ticks().size(), 1);
  EXPECT_GT(rig.ticks()[0]->size, 150'000'000);
}

TEST(Decoder, ReadsALongBacklogInChunks) {
  Rig rig(kTables);
  insertMany(rig, 40, 250);
  rig.options.bulkThreshold = 100'000;
  rig.options.bulkChunk = 500'001;
  rig.start();
  rig.sql.execute("UPDATE t SET note = 'new' WHERE id % 7 = 0");
  rig.catchUp();
  EXPECT_EQ(rig.stop(), "");
  EXPECT_GT(rig.counters().bulkBytes, 300'000);
  EXPECT_TRUE(rig.replayed("t") == rig.stored("t"));
}

TEST(Decoder, BorrowsASlotOnlyForAWhileAndOnlyIfThereAreEnough) {
  for (const int spare : {5, 0}) {
    Rig rig(kTables);
    rig.sql.query(
        "SELECT pg_create_physical_replication_slot('taken_' || n, false, true)"
        " FROM generate_series(1, current_setting('max_replication_slots')::int - (SELECT count(*)"
        " FROM pg_replication_slots) - $1) n",
        {spare});
    insertMany(rig, 10, 250);
    rig.options.bulkThreshold = 100'000;
    rig.start();
    rig.catchUp();
    EXPECT_TRUE(testing::waitUntil([&] {
      return rig.sql.execute("SELECT FROM pg_replication_slots WHERE slot_name ~ 'bulk'").rows() == 0;
    }));
    EXPECT_EQ(rig.stop(), "");
    EXPECT_GT(rig.counters().bulkBytes, 0);
    EXPECT_TRUE(rig.replayed("t") == rig.stored("t"));
  }
}

TEST(Decoder, ChangesToBulkWhenItFallsBehind) {
  Rig rig("CREATE TABLE t (id int, note text)");
  rig.options.bulkThreshold = 500'000;
  rig.options.watchInterval = 20ms;
  rig.options.tickSize = 1;
  rig.start();
  EXPECT_TRUE(waitUntil([&] {
    rig.catchUp();
    {
      std::lock_guard stall(rig.gate);
      insertMany(rig, 100, 300);
    }
    rig.catchUp();
    return rig.counters().bulkBytes > 0;
  }));
  EXPECT_TRUE(rig.replayed("t") == rig.stored("t"));
}

TEST(Decoder, IsExactThroughRandomChangesAndRestarts) {
  const char* seed = std::getenv("DOMINO_SEED");
  std::mt19937_64 random(seed ? std::stoull(seed) : 1);
  Rig rig("CREATE TABLE t (id int, n numeric, note text)");
  for (int round = 0; round < 25; ++round) {
    rig.options.tickSize = uint64_t{1} << random() % 18;
    rig.options.bulkThreshold = random() % 2 * 5000;
    rig.options.bulkChunk = 10'000 + random() % 200'000;
    rig.start();
    for (int i = 0; i < 8; ++i) {
      rig.sql.execute(fmt::format(
          "BEGIN; INSERT INTO t SELECT n, n / 7.0, repeat('x', n % 50) FROM generate_series(1, {}) n; "
          "UPDATE t SET n = n * n % 1000 WHERE id % 23 = {}; DELETE FROM t WHERE id % 5 = {}; {}",
          random() % 150, random() % 23, random() % 5, random() % 5 == 0 ? "ROLLBACK" : "COMMIT"));
      ASSERT_EQ(random() % 6 == 0 ? rig.stop() : "", "");
    }
    ASSERT_EQ(rig.stop(), "");
    if (random() % 2 == 0) rig.reopenLog({.segmentSize = 50'000});
  }
  rig.start();
  rig.catchUp();
  EXPECT_TRUE(rig.replayed("t") == rig.stored("t"));
}

TEST(Decoder, ShowsACommitOnAQuietServerWithoutWaitingForTheInterval) {
  Rig rig(kTables);
  rig.options.tickInterval = 1h;
  rig.start();
  for (size_t count : {1, 2, 3}) {
    rig.sql.execute("INSERT INTO u VALUES (1)");
    EXPECT_TRUE(waitUntil([&] { return rig.ticks().size() == count; }));
  }
}

TEST(Decoder, AdvancesTheSlotOverOtherTablesAndDatabases) {
  Rig rig(kTables);
  testing::Database other;
  rig.start();
  for (const testing::Database* busy : {&rig.database, &other}) {
    busy->connect().execute("CREATE TABLE unpublished AS SELECT generate_series(1, 1000)");
    Lsn written = pg::parseLsn(rig.ask("SELECT pg_current_wal_flush_lsn()"));
    EXPECT_TRUE(waitUntil([&] { return rig.confirmed() >= written; }));
  }
  EXPECT_EQ(rig.log->size(), 0);
}

TEST(Decoder, WritesNothingWhileIdle) {
  Rig rig(kTables);
  rig.options.endpoint.conninfo += " options=-cwal_sender_timeout=200";
  rig.start();
  auto state = [&] {
    return std::pair(rig.ask("SELECT pg_current_wal_insert_lsn()"),
                     testing::readFile(rig.folder.path() / "position"));
  };
  auto lastReply = [&] { return rig.ask("SELECT max(reply_time) FROM pg_stat_replication"); };
  // The server's own background work writes now and then, so one quiet stretch of several replies is the
  // proof.
  EXPECT_TRUE(waitUntil([&] {
    if (rig.hasEnded()) {
      rig.stop();
      rig.start();
    }
    auto before = state();
    std::set<std::string> replies;
    return waitUntil([&] { return replies.insert(lastReply()), replies.size() > 4; }, 5s) &&
           state() == before;
  }));
}

TEST(Decoder, RefusesASlotThatIsMissingOrPastTheLog) {
  Rig rig(kTables);
  rig.sql.execute("INSERT INTO u VALUES (1)");
  for (auto [change, complaint] :
       {std::pair("SELECT pg_replication_slot_advance(current_database(), pg_current_wal_flush_lsn())",
                  "past the TLog"),
        std::pair("SELECT pg_drop_replication_slot(current_database())", "does not exist")}) {
    rig.sql.execute(change);
    rig.start();
    ASSERT_TRUE(waitUntil([&] { return rig.hasEnded(); }));
    EXPECT_NE(rig.stop().find(complaint), std::string::npos) << complaint;
  }
}

TEST(Decoder, HoldsUpNoShutdownAndSurvivesACrash) {
  testing::Cluster cluster({"wal_sender_timeout=0"});
  Rig rig(kTables, cluster);
  rig.limit = rig.confirmed();
  for (auto mode : {testing::Cluster::Shutdown::Fast, testing::Cluster::Shutdown::Immediate}) {
    rig.start();
    rig.sql.execute("INSERT INTO u VALUES (1)");
    rig.catchUp();
    cluster.stop(mode);
    ASSERT_TRUE(waitUntil([&] { return rig.hasEnded(); }));
    EXPECT_NE(rig.stop(), "");
    cluster.start();
    rig.sql = rig.database.connect();
  }
  rig.start();
  rig.catchUp();
  EXPECT_EQ(rig.changes(), (Lines{"+ u (1)", "+ u (1)"}));
}

TEST(Decoder, NeverActsAsASynchronousStandbyYetAdvancesTheSlot) {
  testing::Cluster cluster({"synchronous_standby_names=ANY 1 (east, *)", "synchronous_commit=local"});
  Rig rig(kTables, cluster);
  rig.options.watchInterval = 100ms;
  rig.start();
  rig.sql.execute("INSERT INTO u VALUES (1)");
  Lsn end = rig.catchUp();
  EXPECT_TRUE(rig.isSynchronousStandby);
  EXPECT_TRUE(waitUntil([&] {
    EXPECT_EQ(rig.ask("SELECT count(flush_lsn) FROM pg_stat_replication"), "0");
    return rig.confirmed() >= end;
  }));
  rig.sql.execute("INSERT INTO u VALUES (2)");
  rig.catchUp();
  EXPECT_EQ(rig.changes(), (Lines{"+ u (1)", "+ u (2)"}));
}

}  // namespace
}  // namespace domino::decoder
