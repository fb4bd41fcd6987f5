// The least privileges that the manual names are enough, and nobody gets more.

#include "tests/faults/managed_host.h"

namespace domino::testing {
namespace {

TEST_F(Privileges, SufficeForStreamsAndTheirRemoval) {
  const std::string conninfo = host_.conninfo("postgres", "domino");
  EXPECT_THAT(runDomino({"init", "--db", conninfo}).output, HasSubstr("event triggers"));
  Shop shop(host_.as("app"));
  EXPECT_EQ(valueOf(app_, "SELECT relowner::regrole FROM pg_class WHERE relname = 'totals'"), "app");
  service_.restart();
  shop.order();
  shop.expectExact();
  executeStream(app_, "DROP STREAM late");
  service_.stop();
  const Outcome removed = runDomino({"uninstall", "--db", conninfo});
  EXPECT_EQ(removed.status, 0) << removed.output;
}

TEST(ServiceRole, TakesOverWhatASuperuserInstalled) {
  const ManagedHost host;
  const std::string asService = host.conninfo("postgres", "domino");
  ASSERT_EQ(runDomino({"init", "--db", host.conninfo()}).status, 0);
  EXPECT_THAT(runDomino({"init", "--db", asService}).output, HasSubstr("--service-role domino"));
  const Outcome handed = runDomino({"init", "--db", host.conninfo(), "--service-role", "domino"});
  ASSERT_EQ(handed.status, 0) << handed.output;

  Service service(asService);
  Shop shop(host.as("app"));
  shop.order();
  shop.expectExact();
  pg::Connection app = host.as("app");
  EXPECT_THAT(errorOf(app, "DROP TABLE totals CASCADE"), HasSubstr("is a stream"));
  EXPECT_THAT(runDomino({"init", "--db", host.conninfo(), "--service-role", "app"}).output,
              HasSubstr("has streams"));
  service.stop();
  EXPECT_THAT(runDomino({"uninstall", "--db", asService}).output, HasSubstr("as a superuser"));
}

TEST(ServiceRole, NeedsNothingThatTheDatabaseGrantsToEveryone) {
  const ManagedHost host;
  host.connect().execute(
      "REVOKE ALL ON DATABASE postgres FROM PUBLIC; GRANT CONNECT ON DATABASE postgres TO app");
  const Outcome installed = runDomino({"init", "--db", host.conninfo(), "--service-role", "domino"});
  ASSERT_EQ(installed.status, 0) << installed.output;
  const Service service(host.conninfo("postgres", "domino"));
  Shop shop(host.as("app"));
  const std::string query = "SELECT id, to_char(amount, '999D9') FROM STREAMING orders";
  executeStream(shop.sql, "CREATE STREAM computed AS (" + query + ")");
  shop.order(20000);
  executeStream(shop.sql, "REFRESH STREAM totals");
  shop.expectExact();
  shop.sql.execute("DELETE FROM orders WHERE id > 5");
  EXPECT_EQ(streamDifference(shop.sql, "computed", withoutStreaming(query)), "");
}

TEST_F(Privileges, SuperuserRunsEveryStatement) {
  app_.execute("CREATE TABLE t (v int); INSERT INTO t VALUES (1)");
  executeStream(app_, "CREATE STREAM theirs AS (SELECT v FROM STREAMING t)");
  pg::Connection superuser = host_.connect();
  for (const char* statement :
       {"CREATE STREAM first AS (SELECT to_char(v, '99') FROM STREAMING t)", "ALTER STREAM first RENAME TO s",
        "ALTER STREAM s PAUSE", "ALTER STREAM s RESUME", "ALTER STREAM s SET (on_error = skip)",
        "REFRESH STREAM s", "EXPLAIN STREAM s", "REFRESH STREAM theirs", "DROP STREAM theirs"}) {
    ASSERT_EQ(errorOf(superuser, call(statement)), "") << statement;
  }
  EXPECT_EQ(valueOf(app_, "SELECT relowner::regrole FROM pg_class WHERE oid = 's'::regclass"), "app");
  service_.restart();
  app_.execute("INSERT INTO t VALUES (2)");
  EXPECT_EQ(streamDifference(app_, "s", "SELECT to_char(v, '99') FROM t"), "");
}

/// All that `guest` may do with Domino's objects, once there is a stream.
pg::Result rightsOfGuest(const Database& database) {
  const Service service(database);
  pg::Connection sql = database.connect();
  sql.execute("CREATE TABLE t (v int)");
  executeStream(sql, "CREATE STREAM s AS (SELECT to_char(v, '99') FROM STREAMING t)");
  pg::Connection guest(database.conninfo("guest"));
  EXPECT_THAT(
      errorOf(guest, "INSERT INTO domino.requests (role, statement, settings) VALUES ('postgres', '', '{}')"),
      HasSubstr("permission denied"));
  return guest.execute(R"(
      WITH ours AS (SELECT oid, nspname FROM pg_namespace WHERE nspname LIKE 'domino%')
      SELECT nspname, '', p FROM ours, unnest('{USAGE,CREATE}'::text[]) p WHERE has_schema_privilege(oid, p)
      UNION ALL
      SELECT nspname, relname, p FROM ours JOIN pg_class c ON relnamespace = ours.oid,
        unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,TRIGGER}'::text[]) p
      WHERE has_table_privilege(c.oid, p)
      UNION ALL
      SELECT nspname, proname, 'EXECUTE' FROM ours JOIN pg_proc f ON pronamespace = ours.oid
      WHERE has_function_privilege(f.oid, 'EXECUTE'))");
}

TEST(DefaultPrivileges, OfTheInstallerGiveNobodyAnything) {
  ManagedHost host;
  const pg::Result usual = rightsOfGuest(Database(host));
  for (const std::string grantee : {"guest", "PUBLIC"}) {
    const Database generous(host);
    for (const std::string kind : {"TABLES", "SEQUENCES", "ROUTINES", "SCHEMAS"})
      generous.connect().execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON " + kind + " TO " + grantee);
    EXPECT_EQ(rowDifference(rightsOfGuest(generous), usual), "") << grantee;
  }
}

TEST_F(Privileges, WithoutEventTriggersStreamsFailOrRebuildRatherThanDrift) {
  app_.execute(
      "CREATE TABLE keyless (k int) PARTITION BY LIST (k); CREATE TABLE t (k int PRIMARY KEY, "
      "v int) PARTITION BY LIST (k);CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); "
      "CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);INSERT INTO t VALUES (1, 1), (2, 2)");
  EXPECT_THAT(errorOf(app_, call("CREATE STREAM s AS (SELECT k FROM STREAMING keyless)")),
              HasSubstr("primary key"));
  executeStream(app_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
  for (const char* change :
       {"CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3); "
        "INSERT INTO t VALUES (3, 3); UPDATE t SET v = v + 10",
        "DROP TABLE t1", "ALTER TABLE t2 REPLICA IDENTITY DEFAULT; UPDATE t SET v = v + 10"}) {
    app_.execute(change);
    EXPECT_EQ(streamDifference(app_, "s", "SELECT v FROM t"), "") << change;
  }
}

class Unwatched : public Privileges {
 protected:
  void SetUp() override {
    app_.execute(
        "CREATE TABLE t (k int PRIMARY KEY, v int) PARTITION BY LIST (k);"
        "CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1, 11); INSERT INTO t VALUES (1, 0)");
    executeStream(app_, "CREATE STREAM s AS (SELECT k, v FROM STREAMING t)");
  }
  void whileStopped(const std::vector<std::string>& transactions) {
    app_.execute("CALL domino.sync()");
    service_.stop();
    for (const std::string& sql : transactions) app_.execute(sql);
    service_.start();
    app_.execute("CALL domino.sync()");
  }
  std::string errorOfStream(const std::string& name) {
    return valueOf(app_,
                   "SELECT last_error FROM domino.streams WHERE state = 'failed' AND name = '" + name + "'");
  }
};

TEST_F(Unwatched, PartitionThatLeftAndCameBackIsReadAgain) {
  app_.execute(
      "ALTER TABLE t DETACH PARTITION t1; UPDATE t1 SET k = 11; "
      "ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (11)");
  EXPECT_EQ(streamDifference(app_, "s", "SELECT k, v FROM t"), "");
}

TEST_F(Unwatched, RowsOfAnUnnoticedPartitionFailAStreamWithHistory) {
  executeStream(app_, "CREATE STREAM taken AS (SELECT k, v FROM STREAMING INSERT t)");
  whileStopped({"CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2); INSERT INTO t VALUES (2, 2), (11, 11)"});
  EXPECT_THAT(errorOfStream("taken"), HasSubstr("gap"));
  EXPECT_EQ(valueOf(app_, "SELECT count(*) FROM taken"), "1");
  executeStream(app_, "ALTER STREAM taken RESUME");
  service_.restart();
  EXPECT_EQ(streamDifference(app_, "taken", "SELECT k, v FROM t"), "");

  whileStopped(
      {"CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3); INSERT INTO t VALUES (3, 3)", "DROP TABLE t3"});
  EXPECT_THAT(errorOfStream("taken"), HasSubstr("gap"));
  EXPECT_EQ(streamDifference(app_, "s", "SELECT k, v FROM t"), "");
}

TEST_F(Unwatched, APartitionThatCameAndWentUnseenFailsAnIdleStreamWithHistory) {
  executeStream(app_, "CREATE STREAM taken AS (SELECT k, v FROM STREAMING INSERT t)");
  app_.execute("CALL domino.sync()");
  app_.execute(
      "CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2); INSERT INTO t VALUES (2, 2); DROP TABLE t2");
  app_.execute("CALL domino.sync()");
  EXPECT_THAT(errorOfStream("taken"), HasSubstr("gap"));
  EXPECT_EQ(streamDifference(app_, "s", "SELECT k, v FROM t"), "");
}

TEST_F(Unwatched, NoHalfTransactionShowsWhileANewPartitionIsInUse) {
  pg::Connection reader = host_.as("app");
  service_.stop();
  app_.execute(
      "CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2); UPDATE t SET v = -10; INSERT INTO t VALUES (2, 10)");
  reader.execute("BEGIN; SELECT FROM t");
  service_.start();
  EXPECT_TRUE(becomesTrue(app_, "SELECT waiting_for IS NOT NULL FROM domino.streams"));
  EXPECT_EQ(valueOf(app_, "SELECT sum(v) FROM s"), "0");
  reader.execute("COMMIT");
  EXPECT_EQ(streamDifference(app_, "s", "SELECT k, v FROM t"), "");
}

TEST_F(Unwatched, PartitionOfAStrangerFailsOnlyItsReaders) {
  app_.execute("CREATE TABLE u (k int PRIMARY KEY) PARTITION BY LIST (k)");
  executeStream(app_, "CREATE STREAM other AS (SELECT k FROM STREAMING u)");
  host_.connect().execute("CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2)");
  app_.execute("CREATE TABLE u1 PARTITION OF u DEFAULT; INSERT INTO u VALUES (1)");
  EXPECT_EQ(streamDifference(app_, "other", "SELECT k FROM u"), "");
  EXPECT_THAT(errorOfStream("s"), HasSubstr("belongs to role postgres"));
}

TEST_F(Unwatched, RenamedLabelsAndRewrittenValuesAreFound) {
  app_.execute("CREATE TYPE e AS ENUM ('a'); CREATE TABLE w (x e); CREATE TABLE y (a int, b numeric(10, 2))");
  executeStream(app_, "CREATE STREAM labels AS (SELECT x::text FROM STREAMING w WHERE x > 'a')");
  executeStream(app_, "CREATE STREAM ledger AS (SELECT a FROM STREAMING y WITH NO DATA)");
  whileStopped({"ALTER TYPE e ADD VALUE 'b'", "INSERT INTO w VALUES ('b')",
                "ALTER TYPE e RENAME VALUE 'b' TO 'c'", "INSERT INTO y VALUES (1, 1.25)",
                "ALTER TABLE y ALTER b TYPE numeric(10, 1)", "DELETE FROM y"});
  EXPECT_EQ(streamDifference(app_, "labels", "SELECT x::text FROM w"), "");
  EXPECT_THAT(errorOfStream("ledger"), HasSubstr("rewritten"));
}

TEST_F(Privileges, OnlyAdministratorsRunStatementsAndOnlyOnWhatTheyMayRead) {
  pg::Connection guest = host_.as("guest");
  pg::Connection superuser = host_.connect();
  app_.execute(
      "CREATE TABLE secret (v int); CREATE TABLE guarded (v int); GRANT SELECT ON guarded TO guest;"
      "ALTER TABLE guarded ENABLE ROW LEVEL SECURITY");
  executeStream(app_, "CREATE STREAM theirs AS (SELECT v FROM STREAMING guarded)");
  EXPECT_EQ(valueOf(app_, "SELECT relrowsecurity FROM pg_class WHERE relname = 'theirs'"), "t");

  const std::string create = call("CREATE STREAM s AS (SELECT v FROM STREAMING secret)");
  EXPECT_THAT(errorOf(guest, create), HasSubstr("domino_admin"));
  EXPECT_THAT(errorOf(guest, "SELECT definition FROM domino.streams"), HasSubstr("permission denied"));
  EXPECT_EQ(valueOf(guest, "SELECT name FROM domino.streams"), "theirs");

  superuser.execute("GRANT domino_admin TO guest; GRANT guest TO domino");
  EXPECT_THAT(errorOf(guest, create), HasSubstr("permission denied"));
  EXPECT_THAT(errorOf(guest, call("CREATE STREAM s AS (SELECT v FROM STREAMING guarded)")), HasSubstr("row"));
  EXPECT_THAT(errorOf(guest, call("DROP STREAM theirs")), HasSubstr("owner"));
  EXPECT_THAT(errorOf(guest, "INSERT INTO domino.requests (statement, role) VALUES ('', 'postgres')"),
              HasSubstr("permission denied"));
}

TEST_F(Privileges, UsersCodeRunsAsTheStreamsOwner) {
  app_.execute(
      "CREATE FUNCTION who(int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END';"
      "CREATE TABLE t (v int); INSERT INTO t VALUES (1)");
  executeStream(app_, "CREATE STREAM s AS (SELECT who(v) AS called, who(1) AS constant FROM STREAMING t)");
  app_.execute(
      "CREATE TABLE fired (who text); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS"
      " 'BEGIN INSERT INTO public.fired VALUES (current_user); RETURN NULL; END';"
      "CREATE TRIGGER note AFTER INSERT ON s FOR EACH ROW EXECUTE FUNCTION note()");
  app_.execute("INSERT INTO t SELECT generate_series(1, 20000)");
  EXPECT_EQ(streamDifference(app_, "s", "SELECT who(v) AS called, who(1) AS constant FROM t"), "");
  EXPECT_EQ(valueOf(app_, "SELECT string_agg(DISTINCT who, ',') FROM fired"), "app");
}

}  // namespace
}  // namespace domino::testing
