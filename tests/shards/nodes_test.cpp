// Setting nodes up, watching them, their failover, and clearing them.
#include <fmt/core.h>

#include "tests/cli/fixture.h"
#include "tests/support/nodes.h"

namespace domino::testing {
namespace {

constexpr const char* kTraces =
    "SELECT concat_ws(' ', (SELECT string_agg(slot_name, ' ') FROM pg_replication_slots WHERE database = "
    "current_database()),"
    " (SELECT string_agg(pubname, ' ') FROM pg_publication), (SELECT string_agg(evtname, ' ') FROM "
    "pg_event_trigger WHERE evtname ~ 'domino'),"
    " (SELECT string_agg(nspname, ' ') FROM pg_namespace WHERE nspname ~ 'domino'),"
    " (SELECT string_agg(relname, ' ') FROM pg_class WHERE relreplident = 'f' AND relname ~ '^t(_|$)'))";

class Foreign : public Served {
 protected:
  void link(const std::string& options, const std::string& user = "postgres") {
    sql_.execute(
        fmt::format("CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw "
                    "OPTIONS (dbname 'postgres', {});"
                    " CREATE USER MAPPING FOR postgres SERVER far OPTIONS (user '{}', password 'hush');"
                    " CREATE FOREIGN TABLE t (v int) SERVER far",
                    options, user));
  }
  static std::string hostOf(const Cluster& server) {
    return "host '" + server.socketDirectory().string() + "'";
  }
};

TEST_F(Foreign, ANodeWithoutLogicalDecodingIsRefused) {
  const Cluster node({"wal_level=replica"});
  node.connect().execute("CREATE TABLE t (v int)");
  link(hostOf(node));
  EXPECT_THAT(errorOf(sql_, call("CREATE STREAM s AS (SELECT v FROM STREAMING t)")),
              HasSubstr("node far: wal_level is replica"));
  EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) = 0 FROM domino.nodes"));
}

TEST_F(Foreign, AnOwnerNeedsItsOwnWayToTheRows) {
  const Cluster node;
  node.connect().execute("CREATE TABLE t (v int); INSERT INTO t VALUES (1)");
  link(hostOf(node));
  sql_.execute(
      "CREATE ROLE stranger IN ROLE domino_admin; GRANT SELECT ON t TO stranger; GRANT CREATE ON SCHEMA "
      "public TO stranger; SET ROLE stranger");
  EXPECT_THAT(errorOf(sql_, call("CREATE STREAM s AS (SELECT v FROM STREAMING t)")),
              HasSubstr("user mapping not found"));
}

TEST_F(Foreign, AStreamFailsWhileItsOwnerCannotReadOnTheNode) {
  const Cluster node;
  pg::Connection far = node.connect();
  far.execute("CREATE TABLE t (v int); CREATE ROLE guest LOGIN; GRANT SELECT ON t TO guest");
  link(hostOf(node));
  const std::string mapping =
      "CREATE USER MAPPING FOR app SERVER far OPTIONS (user 'guest', password_required 'false')";
  sql_.execute(
      "CREATE ROLE app IN ROLE domino_admin; GRANT SELECT ON t TO app; GRANT CREATE ON SCHEMA public TO "
      "app;" +
      mapping + "; SET ROLE app");
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  sql_.execute("RESET ROLE");
  far.execute("REVOKE SELECT ON t FROM guest");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT last_error ~ 'permission denied' FROM domino.streams"));
  far.execute("INSERT INTO t VALUES (1)");
  EXPECT_THAT(errorOf(sql_, call("ALTER STREAM s RESUME")), HasSubstr("permission denied"));
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM s"), "0");

  far.execute("GRANT SELECT ON t TO guest");
  executeStream(sql_, "ALTER STREAM s RESUME");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) = 1 FROM s"));
  sql_.execute("DROP USER MAPPING FOR app SERVER far");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT last_error ~ 'user mapping not found' FROM domino.streams"));
}

TEST_F(Foreign, TheServerThatItWasIsCleared) {
  const Cluster before;
  const Cluster after;
  pg::Connection far = before.connect();
  far.execute("CREATE TABLE t (v int)");
  after.connect().execute("CREATE TABLE t AS SELECT 7 AS v");
  link(hostOf(before));
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  sql_.execute(fmt::format("ALTER SERVER far OPTIONS (SET {})", hostOf(after)));
  EXPECT_TRUE(becomesTrue(sql_, "SELECT sum(v) = 7 FROM s"));
  EXPECT_EQ(valueOf(far, kTraces), "");
}

TEST_F(Foreign, ItIsClearedWithItsLastStreamAndByUninstall) {
  const Cluster node;
  pg::Connection far = node.connect();
  far.execute(
      "CREATE ROLE keeper LOGIN REPLICATION; GRANT CREATE ON DATABASE postgres TO keeper; CREATE TABLE t (v "
      "int); ALTER TABLE t OWNER TO keeper");
  link(hostOf(node), "keeper");
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  far.execute("INSERT INTO t VALUES (1)");
  EXPECT_THAT(domino({"verify"}), HasSubstr("s: ok, 1 row"));
  EXPECT_TRUE(becomesTrue(sql_, "SELECT running AND rows = 1 FROM domino.nodes WHERE name = 'far'"));
  sql_.execute("SET domino.internal_modify = on; INSERT INTO s VALUES (7)");
  EXPECT_THAT(domino({"verify"}, 1), HasSubstr("+ (7)"));
  executeStream(sql_, "DROP STREAM s");
  EXPECT_TRUE(waitUntil([&] { return valueOf(far, kTraces).empty(); })) << valueOf(far, kTraces);

  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  sql_.execute("CALL domino.sync()");
  service_.stop();
  domino({"uninstall"});
  EXPECT_EQ(valueOf(far, kTraces), "");
  EXPECT_THAT(service_.log(), Not(HasSubstr("hush")));
}

TEST_F(Foreign, ACopyOfTheDatabaseHasOneSlotAndClearsOnlyItsOwn) {
  const Cluster node;
  pg::Connection far = node.connect();
  far.execute("CREATE TABLE t (v int)");
  link(hostOf(node));
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  sql_.execute("CALL domino.sync()");
  sql_.execute("CALL domino.disconnect()");
  const std::string traces = valueOf(far, kTraces);
  sql_ = database_.cluster().connect();
  const Database copy(database_.cluster());
  const auto copyAnew = [&] {
    copy.cluster().dropDatabase(copy.name());
    sql_.execute("CREATE DATABASE " + copy.name() + " TEMPLATE " + database_.name());
  };
  copyAnew();
  outputOf(runDomino({"uninstall", "--db", copy.conninfo()}));
  EXPECT_EQ(valueOf(far, kTraces), traces);

  copyAnew();
  Service service(copy);
  far.execute("INSERT INTO t VALUES (1)");
  pg::Connection copied = copy.connect();
  EXPECT_EQ(streamDifference(copied, "s", "TABLE t"), "");
  EXPECT_EQ(valueOf(far, "SELECT count(*) FROM pg_replication_slots"), "2");
  service.stop();
  outputOf(runDomino({"uninstall", "--db", copy.conninfo()}));
  EXPECT_EQ(valueOf(far, kTraces), traces);
}

TEST_F(Foreign, AFailoverLosesNothingWithASynchronisedSlotAndIsAGapWithout) {
  Cluster first;
  pg::Connection far = first.connect();
  const bool hasSlots = far.serverVersion() >= 170000;
  far.execute("CREATE TABLE t (v int)");
  const Cluster standby(first, {"--create-slot", "--slot=standby"},
                        hasSlots
                            ? std::vector<std::string>{"hot_standby_feedback=on", "sync_replication_slots=on"}
                            : std::vector<std::string>{});
  if (hasSlots) far.execute("ALTER SYSTEM SET synchronized_standby_slots = 'standby'");
  far.execute("SELECT pg_reload_conf()");
  link(fmt::format("host '{},{}', target_session_attrs 'primary'", first.socketDirectory().string(),
                   standby.socketDirectory().string()));
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  executeStream(sql_, "CREATE STREAM ever AS (SELECT v FROM STREAMING INSERT t)");
  pg::Connection replica = standby.connect();
  ASSERT_TRUE(!hasSlots || waitUntil([&] {
    far.execute("INSERT INTO t VALUES (0); SELECT pg_log_standby_snapshot()");
    return valueOf(replica, "SELECT synced AND NOT temporary FROM pg_replication_slots") == "t";
  }));
  far.execute("INSERT INTO t SELECT generate_series(1, 20000)");
  ASSERT_TRUE(becomesTrue(replica, "SELECT pg_last_wal_replay_lsn() >= '" +
                                       valueOf(far, "SELECT pg_current_wal_flush_lsn()") + "'"));
  first.stop(Cluster::Shutdown::Immediate);
  replica.execute("SELECT pg_promote()");
  replica.execute("INSERT INTO t VALUES (-1)");
  EXPECT_EQ(streamDifference(sql_, "s", "TABLE t"), "");
  if (hasSlots) {
    EXPECT_EQ(streamDifference(sql_, "ever", "TABLE t"), "");
  } else {
    EXPECT_THAT(valueOf(sql_, "SELECT last_error FROM domino.streams WHERE name = 'ever'"), HasSubstr("gap"));
  }
}

TEST(Citus, AYMatrixScriptGetsItsDistributionAndUninstallClearsTheNodes) {
  if (!hasCitus()) return;
  const Database database(sharedCoordinator());
  Nodes nodes(database, Arrangement::Citus, 2);
  Service service(database);
  pg::Connection sql = database.connect();
  const TemporaryFolder folder;
  writeFile(folder.path() / "script", R"(
      CREATE TABLE t (id int, "K" int) USING MARS3 DISTRIBUTED BY ("K", id);
      CREATE TABLE public.names (k int, name text) DISTRIBUTED REPLICATED;
      INSERT INTO names VALUES (1, 'one');
      CREATE STREAM s AS (SELECT "K", count(*) FROM STREAMING t GROUP BY "K") DISTRIBUTED BY ("K");
      INSERT INTO t VALUES (1, 1);
      CALL domino.sync();
      EXPLAIN STREAM s;)");
  EXPECT_THAT(outputOf(runDomino({"sql", "-f", folder.path() / "script", "--db", database.conninfo()})),
              HasSubstr("no row crosses between lanes"));
  EXPECT_EQ(valueOf(sql,
                    "SELECT string_agg(concat_ws(' ', table_name, distribution_column), ', ' ORDER BY "
                    "table_name::text) FROM citus_tables"),
            "names <none>, s K, t K");

  // A step that writes one shard must commit in two phases too.
  const std::string decisions =
      "SELECT n_tup_ins FROM pg_stat_all_tables WHERE relname = 'pg_dist_transaction'";
  const auto decided = [&] {
    service.stop();
    EXPECT_TRUE(becomesTrue(sql,
                            "SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database() "
                            "AND application_name ~ '^domino .'"));
    const int count = std::stoi(valueOf(sql, decisions));
    service.start();
    return count;
  };
  const int before = decided();
  sql.execute("INSERT INTO t VALUES (2, 1)");
  EXPECT_EQ(streamDifference(sql, "s", "VALUES (1, 2)"), "");
  EXPECT_GT(decided(), before);

  service.stop();
  outputOf(runDomino({"uninstall", "--db", database.conninfo()}));
  EXPECT_EQ(valueOf(sql, kTraces), "");
  for (const int number : {1, 2}) {
    pg::Connection node = nodes.connect(number);
    node.execute("SET citus.show_shards_for_app_name_prefixes = '*'");
    EXPECT_EQ(valueOf(node, kTraces), "");
  }
  sql.execute("DELETE FROM s");
}

}  // namespace
}  // namespace domino::testing
