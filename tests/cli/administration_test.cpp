// What an administrator does beside the streams: checks, standbys, row security, drops and copies.

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class Administration : public Served {
 protected:
  void SetUp() override { createTotals(); }
};

TEST_F(Administration, CheckTellsOfFailuresLagAndAnAbsentService) {
  sql_.execute("CALL domino.sync()");
  EXPECT_EQ(domino({"status", "--check", "--max-lag", "1min"}), "ok\n");
  domino({"status", "--max-lag", "1s"}, 2);

  executeStream(sql_, "ALTER STREAM s PAUSE");
  // The service reports where the stream stands before there is a change to be late for.
  ASSERT_TRUE(becomesTrue(sql_, "SELECT lag IS DISTINCT FROM '0' FROM domino.streams"));
  sql_.execute("INSERT INTO t (k, v) VALUES (1, 1)");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT lag > '20 ms' FROM domino.streams"));
  domino({"status", "--check"});
  EXPECT_THAT(domino({"status", "--check", "--max-lag", "10ms"}, 1), HasSubstr("s lags by"));

  executeStream(sql_, "CREATE STREAM inverse AS (SELECT 1 / v FROM STREAMING t)");
  sql_.execute("INSERT INTO t (k, v) VALUES (1, 0)");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT bool_or(state = 'failed') FROM domino.streams"));
  EXPECT_THAT(domino({"status", "--check"}, 1), HasSubstr("inverse has failed: division by zero"));

  executeStream(sql_, "DROP STREAM inverse");
  service_.stop();
  ASSERT_TRUE(becomesTrue(sql_, "SELECT NOT running FROM domino.workers"));
  EXPECT_THAT(domino({"status", "--check"}, 1), HasSubstr("the service is not running"));
}

TEST_F(Administration, AServiceThatWaitsForItsSlotFailsTheCheckAndStaysConnected) {
  service_.stop();
  ASSERT_TRUE(becomesTrue(sql_, "SELECT NOT running FROM domino.decoder"));
  sql_.execute("SELECT pg_drop_replication_slot(slot) FROM domino.decoder");
  pg::Connection writer = database_.connect();
  writer.execute("BEGIN; INSERT INTO t (k, v) VALUES (1, 1)");
  service_.start();
  ASSERT_TRUE(waitUntil([&] { return service_.log().find("open transactions") != std::string::npos; }));
  EXPECT_THAT(domino({"status", "--check"}, 1), HasSubstr("the service is starting"));
  EXPECT_THAT(errorOf(sql_, "CALL domino.disconnect('50 ms')"), HasSubstr("still has the database"));

  writer.execute("COMMIT");
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_EQ(domino({"status", "--check"}), "ok\n");
}

TEST_F(Administration, OurSchemasAreLeftToUninstall) {
  for (const std::string schema : {"domino", "domino_queries"})
    EXPECT_THAT(errorOf(sql_, "DROP SCHEMA " + schema + " CASCADE"), HasSubstr("domino uninstall"));
  for (const std::string schema : {"domino", "domino_private", "domino_queries"})
    EXPECT_THAT(errorOf(sql_, "ALTER SCHEMA " + schema + " RENAME TO other"), HasSubstr("cannot be renamed"));
}

TEST_F(Administration, UninstallRemovesWhatADroppedCatalogLeaves) {
  service_.stop();
  sql_.execute("DROP SCHEMA domino_private CASCADE");
  domino({"uninstall"});
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM pg_publication"), "0");
  sql_.execute("CREATE SCHEMA domino; CREATE TABLE domino.mine ()");
  EXPECT_THAT(domino({"uninstall"}), HasSubstr("not installed"));
  sql_.execute("DROP TABLE domino.mine; DROP SCHEMA domino");
  domino({"init"});
}

TEST_F(Administration, APausedStreamLagsFromTheNextChangeAndAlsoBehindAGap) {
  sql_.execute("CREATE TABLE u (v int)");
  executeStream(sql_, "CREATE STREAM other AS (SELECT v FROM STREAMING u)");
  sql_.execute("INSERT INTO u VALUES (1)");
  sql_.execute("CALL domino.sync()");
  const std::string before = valueOf(sql_, "SELECT clock_timestamp()");
  executeStream(sql_, "ALTER STREAM s PAUSE");
  sql_.execute("INSERT INTO t (k, v) VALUES (1, 1)");
  const std::string lags = "SELECT lag > '0' FROM domino.streams WHERE name = 's'";
  ASSERT_TRUE(becomesTrue(sql_, lags));
  EXPECT_EQ(valueOf(sql_, "SELECT clock_timestamp() - lag >= '" + before +
                              "' FROM domino.streams WHERE name = 's'"),
            "t");

  service_.stop();
  ASSERT_TRUE(becomesTrue(sql_, "SELECT NOT running FROM domino.decoder"));
  sql_.execute("SELECT pg_drop_replication_slot(slot) FROM domino.decoder");
  service_.start();
  sql_.execute("CALL domino.sync('other')");
  EXPECT_TRUE(becomesTrue(sql_, lags));
}

TEST_F(Administration, AStreamThatComesToReadASecuredTableIsSecured) {
  sql_.execute(
      "CREATE TABLE secret (k int); ALTER TABLE secret ENABLE ROW LEVEL SECURITY; INSERT INTO secret VALUES "
      "(1);"
      " CREATE TABLE plain (k int); CREATE VIEW either AS TABLE plain");
  executeStream(sql_, "CREATE STREAM viewed AS (SELECT k FROM STREAMING either) WITH (dialect = extended)");
  executeStream(sql_, "CREATE STREAM parted AS (SELECT k FROM STREAMING plain) PARTITION BY LIST (k)");
  sql_.execute("CREATE TABLE part PARTITION OF parted DEFAULT");
  const std::string secured =
      "SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE relrowsecurity AND relnamespace "
      "= 'public'::regnamespace";
  EXPECT_EQ(valueOf(sql_, secured), "secret");

  sql_.execute("CREATE OR REPLACE VIEW either AS TABLE secret");
  executeStream(sql_,
                "CREATE OR REPLACE STREAM parted AS (SELECT k FROM STREAMING secret) PARTITION BY LIST (k)");
  EXPECT_EQ(streamDifference(sql_, "viewed", "TABLE secret"), "");
  EXPECT_EQ(valueOf(sql_, secured), "part parted secret viewed");
  EXPECT_THAT(domino({"sql", "-c", "ALTER TABLE t ENABLE ROW LEVEL SECURITY"}),
              HasSubstr("still show all their rows: public.s"));
}

TEST_F(Administration, ANewPartitionHidesWhatItsStreamTableHides) {
  sql_.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY; TRUNCATE t");
  executeStream(sql_, "CREATE STREAM parted AS (SELECT k, v FROM STREAMING t) PARTITION BY LIST (k)");
  sql_.execute(
      "CREATE TABLE part PARTITION OF parted DEFAULT; CREATE ROLE onlooker; GRANT SELECT ON part TO onlooker;"
      " INSERT INTO t (k, v) VALUES (1, 1)");
  EXPECT_EQ(streamDifference(sql_, "parted", "SELECT k, v FROM t"), "");
  sql_.execute("SET ROLE onlooker");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM part"), "0");
}

TEST_F(Administration, AStandbyShowsEachStreamAndItsLastCommit) {
  for (const char* name : {"a", "b"}) {
    executeStream(sql_, std::string("CREATE STREAM ") + name +
                            " AS (SELECT count(*) FROM STREAMING t JOIN STREAMING t u USING (k))"
                            " WITH (dialect = extended, stream_group = pair)");
  }
  const std::string before = valueOf(sql_, "SELECT clock_timestamp()");
  EXPECT_EQ(valueOf(sql_, "SELECT bool_and(last_commit < now()) FROM domino.streams"), "t");
  sql_.execute("INSERT INTO t (k, v) VALUES (1, 1)");
  const std::string after = valueOf(sql_, "SELECT clock_timestamp()");
  sql_.execute("CALL domino.sync()");

  const Cluster standby(database_.cluster(), {}, {});
  pg::Connection reader = standby.connect(database_.name());
  EXPECT_TRUE(becomesTrue(reader,
                          "SELECT count(*) = 3 FROM domino.streams WHERE state = 'running' AND lag IS NULL"
                          " AND last_commit BETWEEN '" +
                              before + "' AND '" + after + "'"));
  const std::string db = standby.conninfo(database_.name());
  EXPECT_THAT(outputOf(runDomino({"status", "--db", db})),
              AllOf(HasSubstr("standby"), HasSubstr("last commit")));
  EXPECT_THAT(outputOf(runDomino({"verify", "--db", db}), 1), HasSubstr("on the primary"));
  EXPECT_EQ(valueOf(reader, "SELECT num_nulls(running, wal_status) FROM domino.decoder"), "2");
  // It reads every view.
  EXPECT_THAT(outputOf(runDomino({"status", "--json", "--db", db})), HasSubstr("\"service_running\": null"));
  for (const std::string& statement : {std::string("CALL domino.sync()"), call("DROP STREAM a")})
    EXPECT_THAT(errorOf(reader, statement), AllOf(HasSubstr("standby"), HasSubstr("on the primary")));
}

TEST_F(Administration, SyncWorksInAReadOnlySession) {
  executeStream(sql_,
                "CREATE STREAM today AS (SELECT k, current_date FROM STREAMING t) WITH (dialect = extended)");
  pg::Connection reader = database_.connect();
  reader.execute("SET default_transaction_read_only = on");
  sql_.execute("INSERT INTO t (k, v) VALUES (9, 1)");
  reader.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(reader, "SELECT total FROM s WHERE k = 9"), "1");
  EXPECT_THAT(errorOf(reader, "DELETE FROM t"), HasSubstr("read-only"));
}

TEST_F(Administration, AStreamGoesOnUnderForcedRowSecurity) {
  sql_.execute(R"(
      DO $$ BEGIN CREATE ROLE keeper IN ROLE domino_admin; CREATE ROLE guest IN ROLE domino_admin; EXCEPTION WHEN duplicate_object THEN END $$;
      GRANT CREATE ON SCHEMA public TO keeper, guest; ALTER TABLE t OWNER TO keeper; GRANT SELECT ON t TO guest; SET ROLE keeper)");
  executeStream(sql_, std::string("CREATE STREAM own AS (") + kTotals + ")");
  sql_.execute(R"(
      ALTER TABLE own ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY first ON own FOR SELECT USING (k = 1); CREATE POLICY small ON own AS RESTRICTIVE USING (k < 3);
      UPDATE t SET v = v + 1; INSERT INTO t (k, v) SELECT n, n FROM generate_series(3, 3000) n; DELETE FROM t WHERE k = 2)");
  sql_.execute("CALL domino.sync('own')");
  executeStream(sql_, "REFRESH STREAM own");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM own"), "1");
  const std::string wider = "SELECT k, sum(v) AS total, count(*) FROM STREAMING t GROUP BY k";
  executeStream(sql_, "CREATE OR REPLACE STREAM own AS (" + wider + ")");
  sql_.execute("DELETE FROM t WHERE k = 7; RESET ROLE");
  EXPECT_EQ(streamDifference(sql_, "own", withoutStreaming(wider)), "");
  domino({"verify", "own"});
  const pg::Result views =
      sql_.execute("SELECT oid::regclass FROM pg_class WHERE reloptions @> '{security_invoker=false}'");
  ASSERT_EQ(views.rows(), 2);
  sql_.execute("GRANT pg_read_all_data TO guest; SET ROLE guest");
  for (int i = 0; i < views.rows(); ++i)
    EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM " + views.text(i, 0)), "0");
  sql_.execute("RESET ROLE");

  sql_.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY; SET ROLE guest");
  EXPECT_THAT(errorOf(sql_, call("CREATE STREAM theirs AS (SELECT k FROM STREAMING t)")),
              HasSubstr("keeper (the table's owner)"));
}

TEST_F(Administration, AStreamFollowsReassignOwned) {
  sql_.execute(
      "CREATE ROLE leaver IN ROLE domino_admin; CREATE ROLE heir; GRANT CREATE ON SCHEMA public TO leaver; "
      "ALTER TABLE t OWNER TO leaver; SET ROLE leaver");
  executeStream(sql_, std::string("CREATE STREAM own AS (") + kTotals + ")");
  sql_.execute("RESET ROLE; REASSIGN OWNED BY leaver TO heir; UPDATE t SET v = v + 1");
  EXPECT_EQ(streamDifference(sql_, "own", withoutStreaming(kTotals)), "");
}

TEST_F(Administration, ADropNamesTheViewsThatGoWithIt) {
  sql_.execute(
      "CREATE VIEW near AS TABLE s; CREATE MATERIALIZED VIEW far AS TABLE near; CREATE INDEX ON far (k);"
      " ALTER TABLE s ADD CHECK (k > 0); CREATE POLICY positive ON s USING (k > 0)");
  EXPECT_THAT(errorOf(sql_, call("DROP STREAM s")),
              HasSubstr("by view public.near, materialized view public.far."));
  sql_.execute("CREATE TABLE child () INHERITS (s); CREATE TABLE holder (whole s)");
  EXPECT_THAT(script("DROP STREAM s CASCADE"),
              AllOf(HasSubstr("cascades to view public.near"), HasSubstr("cascades to table public.child"),
                    HasSubstr("cascades to column whole of table public.holder"),
                    HasSubstr("cascades to materialized view public.far")));
}

TEST_F(Administration, AnEditOfAStreamTableIsWarnedOf) {
  EXPECT_THAT(script("SET domino.internal_modify = on; UPDATE s SET total = 0"),
              HasSubstr("may be overwritten"));
  sql_.execute("UPDATE t SET v = v + 1");
  EXPECT_EQ(totalsDifference(), "");
  const std::string log = database_.cluster().log();
  EXPECT_EQ(log.find("may be overwritten"), log.rfind("may be overwritten"))
      << "the service's own writes are silent";
}

TEST_F(Administration, TheServiceLetsGoOfOneDatabase) {
  pg::Connection server = database_.cluster().connect();
  server.execute("CREATE DATABASE other");
  const std::string other = database_.cluster().conninfo("other");
  outputOf(runDomino({"init", "--db", other}));
  service_.setFlags({"--db", other, "--http", "0"});
  service_.restart();
  const auto inOther = [&](const std::string& text) {
    return outputOf(runDomino({"sql", "-c", text, "--db", other}));
  };
  inOther(
      "CREATE TABLE t (v int); CREATE STREAM s AS (SELECT v FROM STREAMING t); CALL domino.disconnect(); "
      "INSERT INTO t VALUES (42)");
  EXPECT_THAT(outputOf(runDomino({"status", "--check", "--db", other}), 1), HasSubstr("domino.reconnect"));

  EXPECT_THAT(outputOf(runDomino({"sql", "-c", "CALL domino.sync(timeout => '1 ms')", "--db", other}), 1),
              HasSubstr("domino.reconnect"));

  server.execute("CREATE DATABASE copied TEMPLATE other");
  EXPECT_EQ(database_.cluster().connect("copied").execute("SELECT domino._is_disconnected()").text(0, 0),
            "f");
  server.execute("DROP DATABASE copied");
  EXPECT_THAT(inOther("CALL domino.reconnect(); CALL domino.sync(); TABLE s; CALL domino.disconnect()"),
              HasSubstr("42"));
  server.execute("DROP DATABASE other");
  EXPECT_EQ(valueOf(server, "SELECT count(*) FROM pg_replication_slots WHERE database IS DISTINCT FROM '" +
                                database_.name() + "'"),
            "0");
  sql_.execute("UPDATE t SET v = v + 1");
  EXPECT_EQ(totalsDifference(), "");
}

}  // namespace
}  // namespace domino::testing
