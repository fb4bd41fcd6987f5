// The application beside the service is never harmed.

#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

using namespace std::chrono_literals;

using Application = ServedDatabase;

TEST_F(Application, PublicationWithAColumnListIsRefusedEitherWay) {
  sql_.execute(
      "CREATE TABLE a (id int PRIMARY KEY, v int); CREATE TABLE b (LIKE a INCLUDING ALL);"
      "INSERT INTO a VALUES (1, 1); INSERT INTO b VALUES (1, 1); CREATE PUBLICATION theirs FOR TABLE a (id)");
  EXPECT_THAT(errorOf(sql_, call("CREATE STREAM s AS (SELECT v FROM STREAMING a)")), HasSubstr("theirs"));
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING b)");
  EXPECT_THAT(errorOf(sql_, "ALTER PUBLICATION theirs ADD TABLE b (id)"), HasSubstr("stream"));
  EXPECT_EQ(errorOf(sql_, "UPDATE a SET v = 2; UPDATE b SET v = 2"), "");
  EXPECT_EQ(streamDifference(sql_, "s", "SELECT v FROM b"), "");
}

TEST_F(Application, PublicationOfAllTablesBreaksNothing) {
  sql_.execute(
      "CREATE PUBLICATION theirs FOR ALL TABLES; CREATE TABLE t (k int, v int); "
      "INSERT INTO t VALUES (1, 1), (2, 2)");
  executeStream(sql_, "CREATE STREAM s AS (SELECT k, sum(v) FROM STREAMING t GROUP BY k)");
  sql_.execute("UPDATE t SET v = 5; DELETE FROM t WHERE k = 2");
  EXPECT_EQ(streamDifference(sql_, "s", "SELECT k, sum(v) FROM t GROUP BY k"), "");
}

TEST_F(Application, GeneratedColumnsNeverMakeWritesFail) {
  sql_.execute(
      "CREATE TABLE t (v int, twice int GENERATED ALWAYS AS (v * 2) STORED); INSERT INTO t VALUES (1)");
  executeStream(sql_, "CREATE STREAM s AS (SELECT twice FROM STREAMING t)");
  // Before 18 this is a syntax error, and from then on we refuse it.
  EXPECT_NE(errorOf(sql_, "ALTER TABLE t ADD thrice int GENERATED ALWAYS AS (v * 3) VIRTUAL"), "");
  EXPECT_EQ(errorOf(sql_, "UPDATE t SET v = 4"), "");
  EXPECT_EQ(streamDifference(sql_, "s", "SELECT twice FROM t"), "");
}

TEST_F(Application, BackfillGivesWayToDdl) {
  // The backfill stops in this function for as long as the gate is shut.
  sql_.execute(
      "CREATE FUNCTION gated(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql"
      " AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN v; END';CREATE TABLE t AS SELECT n"
      " AS v, repeat('x', 200) AS filler FROM generate_series(1, 100000) n; SELECT pg_advisory_lock(7)");
  const std::string id =
      valueOf(sql_, "SELECT domino.submit('CREATE STREAM s AS (SELECT gated(v), filler FROM STREAMING t)')");
  ASSERT_TRUE(becomesTrue(
      sql_, "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted"));
  EXPECT_EQ(errorOf(sql_, "SET lock_timeout = '20s'; ALTER TABLE t ADD w int DEFAULT 3"), "");

  sql_.execute("CREATE TABLE u (v int); INSERT INTO u VALUES (1)");
  executeStream(sql_, "CREATE STREAM other AS (SELECT v FROM STREAMING u)");
  sql_.execute("INSERT INTO u VALUES (2)");
  sql_.execute("CALL domino.sync('other')");

  sql_.execute("SELECT pg_advisory_unlock(7)");
  sql_.execute("CALL domino.wait(" + id + ")");
  EXPECT_EQ(streamDifference(sql_, "s", "SELECT gated(v), filler FROM t"), "");
}

TEST_F(Application, WritersDoNotQueueBehindACreationThatWaits) {
  sql_.execute("CREATE TABLE t (v int)");
  pg::Connection open = database_.connect();
  open.execute("BEGIN; INSERT INTO t VALUES (1)");
  const std::string id =
      valueOf(sql_, "SELECT domino.submit('CREATE STREAM s AS (SELECT v FROM STREAMING t)')");
  ASSERT_TRUE(
      becomesTrue(sql_, "SELECT count(*) > 0 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"));
  EXPECT_EQ(errorOf(sql_, "SET lock_timeout = '20s'; INSERT INTO t VALUES (2)"), "");
  open.execute("COMMIT");
  sql_.execute("CALL domino.wait(" + id + ")");
  EXPECT_EQ(streamDifference(sql_, "s", "SELECT v FROM t"), "");
}

TEST_F(Application, LockedCatalogRowDoesNotEndTheService) {
  sql_.execute("CREATE TABLE ticks (n int)");
  executeStream(sql_, "CREATE STREAM taken AS (SELECT n FROM STREAMING INSERT ticks)");
  executeStream(sql_, "ALTER STREAM taken PAUSE");
  pg::Connection holder = database_.connect();
  holder.execute("BEGIN; SELECT FROM domino_private.streams FOR UPDATE");
  sql_.execute("INSERT INTO ticks VALUES (1)");
  ASSERT_TRUE(becomesTrue(sql_,
                          "SELECT count(*) > 0 FROM pg_stat_activity"
                          " WHERE wait_event_type = 'Lock' AND query LIKE '%SET behind%'"));
  ASSERT_TRUE(becomesTrue(sql_,
                          "SELECT count(*) = 0 FROM pg_stat_activity"
                          " WHERE wait_event_type = 'Lock' AND query LIKE '%SET behind%'"));
  holder.execute("COMMIT");
  executeStream(sql_, "ALTER STREAM taken RESUME");
  EXPECT_EQ(streamDifference(sql_, "taken", "TABLE ticks"), "");
}

TEST_F(Application, LockedStreamTablesHoldUpNoOther) {
  service_.setFlags({"--workers", "1"});
  service_.restart();
  Shop shop(database_.connect());
  sql_.execute("BEGIN; LOCK named, late IN SHARE MODE");
  shop.order();
  shop.sql.execute("CALL domino.sync('totals')");
  EXPECT_EQ(valueOf(shop.sql, "SELECT sum(total) FROM totals"), "10100");
  sql_.execute("ROLLBACK");
  shop.expectExact();
}

TEST_F(Application, SlotAdvancesWhileOnlyOthersWrite) {
  const Shop shop(database_.connect());
  const Database other;
  other.connect().execute("CREATE TABLE t AS SELECT generate_series(1, 10000)");
  sql_.execute("CREATE TABLE t AS SELECT generate_series(1, 10000)");
  const std::string end = valueOf(sql_, "SELECT pg_current_wal_lsn()");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT confirmed >= '" + end + "' FROM domino.decoder"));
}

TEST_F(Application, IdleServiceWritesNothing) {
  const Shop shop(database_.connect());
  const std::string query = "SELECT pg_snapshot_xmax(pg_current_snapshot())";
  std::string last;
  auto changed = std::chrono::steady_clock::now();
  EXPECT_TRUE(waitUntil([&] {
    const auto now = std::chrono::steady_clock::now();
    if (std::string next = valueOf(sql_, query); std::exchange(last, next) != next) changed = now;
    return now - changed > 4s;
  }));
}

TEST(LegacySettings, BreakNeitherInstallationNorRemoval) {
  const Database database;
  for (const char* setting : {"standard_conforming_strings = off", "quote_all_identifiers = on",
                              "array_nulls = off", "transform_null_equals = on"}) {
    database.connect().execute("ALTER DATABASE " + database.name() + " SET " + setting);
  }
  Service service(database);
  Shop shop(database.connect());
  shop.sql.execute(
      "CREATE FUNCTION twice(v numeric) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT v * 2';"
      "CREATE FUNCTION priced(v numeric) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT twice(v)'");
  executeStream(shop.sql, "CREATE STREAM s AS (SELECT priced(amount) FROM STREAMING orders)");
  shop.sql.execute(
      "ALTER TABLE orders ADD note text;"
      "CREATE OR REPLACE FUNCTION twice(v numeric) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT v + 2'");
  shop.order();
  shop.expectExact();
  EXPECT_EQ(streamDifference(shop.sql, "s", "SELECT priced(amount) FROM orders"), "");
  for (const std::string command : {"init", "status", "verify", "uninstall"}) {
    if (command == "uninstall") service.stop();
    const Outcome outcome = runDomino({command, "--db", database.conninfo()});
    EXPECT_EQ(outcome.status, 0) << command << ": " << outcome.output;
  }
}

TEST_F(Application, ConcurrentCreationsIfNotExistsAllSucceed) {
  sql_.execute("CREATE TABLE t (v int)");
  // The open transaction keeps each creation from finishing before the next has begun.
  pg::Connection open = database_.connect();
  open.execute("BEGIN; INSERT INTO t VALUES (1)");
  std::vector<pg::Connection> clients;
  std::vector<std::string> requests;
  for (int i = 0; i < 4; ++i) {
    requests.push_back(
        valueOf(clients.emplace_back(database_.connect()),
                "SELECT domino.submit('CREATE STREAM IF NOT EXISTS s AS (SELECT v FROM STREAMING t)')"));
  }
  ASSERT_TRUE(
      becomesTrue(sql_, "SELECT count(*) > 0 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"));
  open.execute("COMMIT");
  for (const std::string& id : requests) EXPECT_EQ(errorOf(sql_, "CALL domino.wait(" + id + ")"), "");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM domino.streams"), "1");
  EXPECT_EQ(streamDifference(sql_, "s", "TABLE t"), "");
}

TEST_F(Application, InitWarnsThatTheSlotCanFillTheDisk) {
  EXPECT_THAT(runDomino({"init", "--db", database_.conninfo()}).output, HasSubstr("max_slot_wal_keep_size"));
}

}  // namespace
}  // namespace domino::testing
