// The commands that watch, check and remove.

#include <nlohmann/json.hpp>
#include <thread>

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

using Commands = Served;

TEST_F(Commands, VerifyAgreesWhileWritesGoOn) {
  createTotals();
  std::jthread writer([&](const std::stop_token& stop) {
    pg::Connection connection = database_.connect();
    while (!stop.stop_requested()) connection.execute("UPDATE t SET v = v + 1");
  });
  for (int i = 0; i < 3; ++i) EXPECT_THAT(domino({"verify", "s"}), HasSubstr("s"));
}

TEST_F(Commands, VerifyGivesWayToDdl) {
  sql_.execute(R"(
      CREATE TABLE t (v int); INSERT INTO t VALUES (1);
      CREATE FUNCTION slow(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_xact_lock_shared(1) WHERE current_setting('application_name') = 'domino verify';
        RETURN $1;
      END $$)");
  executeStream(sql_, "CREATE STREAM s AS (SELECT slow(v) FROM STREAMING t)");
  std::jthread verifier;
  // It holds verify until the test ends.
  pg::Connection gate = database_.connect();
  gate.execute("SELECT pg_advisory_lock(1)");
  verifier = std::jthread([&] { EXPECT_THAT(domino({"verify"}), HasSubstr("ok")); });
  ASSERT_TRUE(becomesTrue(sql_,
                          "SELECT count(*) > 0 FROM pg_stat_activity"
                          " WHERE wait_event = 'advisory' AND application_name = 'domino verify'"));
  sql_.execute("ALTER TABLE t ADD note text");
}

TEST_F(Commands, VerifyShowsTheRowsThatDiffer) {
  createTotals();
  executeStream(sql_, "CREATE STREAM taken AS (SELECT v FROM STREAMING INSERT t)");
  sql_.execute("SET domino.internal_modify = on; UPDATE s SET total = 4242 WHERE k = 1");
  EXPECT_THAT(domino({"verify"}, 1), AllOf(HasSubstr("4242"), HasSubstr("15"), HasSubstr("history")));
  executeStream(sql_, "REFRESH STREAM s");
  domino({"verify"});
}

TEST_F(Commands, StatusAndViewsShowWhenTheServiceIsDown) {
  createTotals();
  sql_.execute("INSERT INTO t (k, v) VALUES (9, 9)");
  EXPECT_TRUE(
      becomesTrue(sql_, "SELECT rows_in > 0 AND lag_bytes = 0 AND state_bytes > 0 FROM domino.streams"));
  EXPECT_TRUE(becomesTrue(
      sql_,
      "SELECT d.rows > 0 AND ticks > 0 AND l.bytes > 0 FROM domino.decoder d, domino.ticker, domino.tlog l"));
  EXPECT_THAT(domino({"status"}), HasSubstr("running"));
  EXPECT_EQ(nlohmann::json::parse(domino({"status", "--json"}))["streams"][0]["name"], "s");
  service_.kill();
  EXPECT_TRUE(becomesTrue(
      sql_, "SELECT NOT running AND rows_in IS NULL AND lag IS NULL FROM domino.workers, domino.streams"));
  EXPECT_THAT(runDomino({"status", "--db", database_.conninfo()}).output, HasSubstr("not running"));
}

TEST_F(Commands, LagOfAPausedStreamIsTheAgeOfItsOldestChange) {
  createTotals();
  executeStream(sql_, "ALTER STREAM s PAUSE");
  const std::string before = valueOf(sql_, "SELECT clock_timestamp()");
  sql_.execute("INSERT INTO t (k, v) VALUES (9, 9)");
  EXPECT_TRUE(becomesTrue(
      sql_, "SELECT lag > '0.1s' AND lag <= clock_timestamp() - '" + before + "' FROM domino.streams"));
}

TEST_F(Commands, BackfillShowsItsWritingAndADropEndsIt) {
  sql_.execute("CREATE TABLE t AS SELECT n FROM generate_series(1, 1000000) n");
  executeStream(sql_, "CREATE STREAM s AS (SELECT n FROM STREAMING t) WITH (paused = true)");
  // The gate holds each row past a point, so that the whole write would outlast the test.
  sql_.execute(
      "CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS"
      " 'BEGIN PERFORM pg_sleep(0.001) WHERE new.n % 20 = 0; RETURN new; END';"
      "CREATE TRIGGER gate BEFORE INSERT ON s FOR EACH ROW EXECUTE FUNCTION gate()");
  const std::string resumption = valueOf(sql_, "SELECT domino.submit('ALTER STREAM s RESUME')");
  EXPECT_TRUE(becomesTrue(sql_,
                          "SELECT backfill_rows = 1000000 AND backfill_written BETWEEN 1 AND "
                          "backfill_changes - 1 FROM domino.streams"));
  executeStream(sql_, "DROP STREAM s KEEP TABLE");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM s"), "0");
  EXPECT_THAT(errorOf(sql_, "CALL domino.wait(" + resumption + ")"), HasSubstr("dropped"));
}

TEST_F(Commands, TLogPrintsTheChanges) {
  createTotals();
  sql_.execute("INSERT INTO t (k, v) VALUES (9, 31337)");
  sql_.execute("CALL domino.sync()");
  service_.stop();
  EXPECT_THAT(outputOf(runDomino({"tlog", service_.dataDirectory()})), HasSubstr("31337"));
}

TEST_F(Commands, UninstallLeavesOnlyPlainTables) {
  createTotals();
  script("CREATE STREAM keyless AS (SELECT k, v FROM STREAMING t)");
  script("SET domino.default_version = 1; CREATE STREAM own AS (SELECT v FROM STREAMING INSERT t)");
  service_.stop();
  domino({"uninstall"});
  for (const char* left : {"pg_replication_slots WHERE database = current_database()", "pg_publication",
                           "pg_trigger", "pg_event_trigger", "pg_namespace WHERE nspname LIKE 'domino%'",
                           "pg_class WHERE relreplident = 'f' OR relname LIKE 'domino%'"}) {
    EXPECT_EQ(valueOf(sql_, std::string("SELECT count(*) FROM ") + left), "0") << left;
  }
  EXPECT_EQ(sql_.execute("UPDATE s SET total = 0").affectedRows(), 2);
}

TEST_F(Commands, InitAgainKeepsTheStreamsAndANewerCatalogIsRefused) {
  createTotals();
  EXPECT_THAT(domino({"init"}), HasSubstr("up to date"));
  sql_.execute("DELETE FROM t WHERE v = 5");
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_THAT(service_.log(), AllOf(Not(HasSubstr("warning")), Not(HasSubstr("error"))));
  sql_.execute("UPDATE domino_private.installation SET format = 99");
  EXPECT_THAT(domino({"init"}, 1), HasSubstr("newer"));
}

TEST_F(Commands, ServiceInstallsTheRoutinesOfItsOwnRelease) {
  createTotals();
  service_.stop();
  sql_.execute(
      "CREATE OR REPLACE FUNCTION domino_private.require_rights(target bigint) RETURNS void LANGUAGE plpgsql"
      " AS 'BEGIN RAISE ''of another release''; END';"
      "UPDATE domino_private.installation SET routines = 'another'; DELETE FROM t WHERE v = 5");
  service_.start();
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_THAT(service_.log(), Not(HasSubstr("reads its tables again")));
}

TEST_F(Commands, ConfigurationFileServesSeveralDatabases) {
  const Database other;
  outputOf(runDomino({"init", "--db", other.conninfo()}));
  service_.stop();
  const std::string config = "db = ['" + database_.conninfo() + "', '" + other.conninfo() +
                             "']\ndata-dir = '" + (folder_.path() / "data").string() + "'\nworkers = 3\n";
  EXPECT_THAT(outputOf(runDomino({"serve", "--config", fileWith(config + "wrokers = 1")}), 2),
              HasSubstr("wrokers"));
  const Process both({dominoProgram(), "serve", "--config", fileWith(config)}, {.output = "/dev/null"});
  pg::Connection second = other.connect();
  second.execute("CREATE TABLE t (w text)");
  executeStream(second, "CREATE STREAM s AS (SELECT w FROM STREAMING t)");
  createTotals();
  second.execute("INSERT INTO t VALUES ('w')");
  sql_.execute("DELETE FROM t WHERE v = 5");
  EXPECT_EQ(streamDifference(second, "s", "SELECT w FROM t"), "");
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT workers = 3 FROM domino.workers"));
}

TEST(Setup, WrongServerIsToldWhatToDo) {
  const Cluster replica({"wal_level=replica"});
  EXPECT_THAT(outputOf(runDomino({"init", "--db", replica.conninfo()}), 1),
              HasSubstr("ALTER SYSTEM SET wal_level = logical"));
  const Database latin(sharedCluster(), "ENCODING 'LATIN1' LOCALE 'C'");
  EXPECT_THAT(outputOf(runDomino({"init", "--db", latin.conninfo()}), 1), HasSubstr("UTF8"));
  EXPECT_THAT(outputOf(runDomino({"serve", "--no-such-flag"}), 2), HasSubstr("--no-such-flag"));
  EXPECT_THAT(outputOf(runDomino({"serve", "--data-dir", "unused", "--db", "dbnme=shop"}), 2),
              HasSubstr("not valid"));
}

TEST(Setup, AbsentServiceIsNamed) {
  const Database database;
  outputOf(runDomino({"init", "--db", database.conninfo()}));
  pg::Connection sql = database.connect();
  EXPECT_THAT(errorOf(sql, call("DROP STREAM s")), HasSubstr("domino serve"));
}

}  // namespace
}  // namespace domino::testing
