// A database's dump, restored in the ways that people restore one.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

constexpr const char* kNames =
    "SELECT string_agg(concat_ws(' ', name, state, version, has_history), ', ' ORDER BY name) FROM "
    "domino.streams";
constexpr const char* kDefinitions = "SELECT string_agg(definition, ';' ORDER BY name) FROM domino.streams";

class Dumps : public Served {
 protected:
  Dumps() {
    sql_.execute(R"(
        DO $$ BEGIN CREATE ROLE owner IN ROLE domino_admin; EXCEPTION WHEN duplicate_object THEN END $$;
        GRANT CREATE ON SCHEMA public TO owner; SET ROLE owner; SET domino.dialect = extended; SET TimeZone = 'Asia/Tokyo';
        CREATE TABLE t (id int PRIMARY KEY, k int, at timestamptz);
        INSERT INTO t VALUES (1, 1, '2024-01-01 20:00Z'), (2, 1, '2024-01-01 20:00Z');)");
    executeStream(sql_, "CREATE STREAM days AS (SELECT id FROM STREAMING t)");
    executeStream(sql_, "CREATE STREAM top AS (SELECT count(*) FROM STREAMING days)");
    executeStream(sql_,
                  "CREATE OR REPLACE STREAM days AS (SELECT to_char(at, 'DD') AS day, id FROM STREAMING t) "
                  "PRIMARY KEY (id)");
    executeStream(
        sql_, "CREATE STREAM kept AS (SELECT k, sum(id) FROM STREAMING t GROUP BY k) WITH (on_purge = keep)");
    executeStream(sql_, "ALTER STREAM kept SET (on_error = skip)");
    sql_.execute(
        "SELECT domino.purge(); DELETE FROM t WHERE id = 1; RESET ROLE; ALTER TABLE t RENAME k TO key");
    sql_.execute("CALL domino.sync()");
  }

  void restore(const Database& target, std::vector<std::string> flags) {
    const std::string file = fileWith("");
    flags.insert(flags.begin(), {serverProgram("pg_dump"), "-f", file, database_.conninfo()});
    outputOf(run(flags));
    outputOf(run({serverProgram("psql"), "-Xq", "-v", "ON_ERROR_STOP=1", "-f", file, target.conninfo()}));
  }
};

TEST_F(Dumps, TheSchemaAloneBringsUpTheSameStreams) {
  const Database copy;
  restore(copy, {"--schema-only"});
  const Service service(copy);
  pg::Connection sql = copy.connect();
  sql.execute("INSERT INTO t VALUES (5, 7, '2024-01-01 20:00Z')");
  sql.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(sql, kNames), valueOf(sql_, kNames)) << service.log();
  EXPECT_EQ(valueOf(sql, kDefinitions), valueOf(sql_, kDefinitions));
  EXPECT_EQ(valueOf(sql, "SELECT concat(days, top, kept) FROM days, top, kept"), "(5,02)(1)(7,5)");
  executeStream(sql, "CREATE STREAM more AS (SELECT id FROM STREAMING t)");
  outputOf(runDomino({"verify", "--db", copy.conninfo()}));
}

TEST_F(Dumps, AWholeDumpLoadsWithoutItsRoles) {
  Cluster other;
  const Database copy(other);
  other.connect().execute("CREATE ROLE heir SUPERUSER");
  restore(copy, {"--no-owner", "--no-privileges"});
  pg::Connection sql = copy.connect();
  sql.execute("ALTER TABLE days OWNER TO heir");
  const Service service(copy);
  ASSERT_TRUE(becomesTrue(sql, "SELECT state = 'failed' FROM domino.streams WHERE name = 'kept'"))
      << service.log();
  executeStream(sql, "ALTER STREAM kept RESUME");
  sql.execute("INSERT INTO t VALUES (5, 1, now())");
  sql.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(sql, kNames), valueOf(sql_, kNames)) << service.log();
  EXPECT_EQ(valueOf(sql, "SELECT concat(top, kept) FROM top, kept"), "(2)(1,8)");
  EXPECT_EQ(valueOf(sql,
                    "SELECT string_agg(DISTINCT proowner::regrole::text, ' ') FROM pg_proc WHERE proname "
                    "LIKE '%$write'"),
            "heir postgres");
}

TEST_F(Dumps, TestsNeedNeitherAServiceNorInit) {
  const Database copy;
  restore(copy, {"--schema-only", "--no-owner", "--no-privileges"});
  pg::Connection sql = copy.connect();
  for (int test = 0; test < 2; ++test) {
    sql.execute("INSERT INTO t VALUES (5, 7, '2024-01-01 20:00Z'); CALL domino.recompute()");
    EXPECT_EQ(valueOf(sql, "SELECT concat(days, top, kept) FROM days, top, kept"), "(5,02)(1)(7,5)");
    sql.execute(valueOf(
        sql,
        "SELECT 'TRUNCATE ' || string_agg(format('%I.%I', schemaname, tablename), ', ') FROM pg_tables"
        " WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"));
    sql.execute("CALL domino.alter_source('ALTER TABLE t ALTER id TYPE bigint')");
  }
  EXPECT_EQ(valueOf(sql,
                    "SELECT format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid = 'days'::regclass "
                    "AND attname = 'id'"),
            "bigint");
}

TEST_F(Dumps, HistoryIsNotComputedAwayIfOnlyItsRowsCame) {
  const Database copy;
  restore(copy, {"--exclude-table-data=domino_private.*"});
  const Service service(copy);
  pg::Connection sql = copy.connect();
  sql.execute("CALL domino.sync()");
  EXPECT_THAT(errorOf(sql, call("ALTER STREAM kept RESUME")), HasSubstr("history was not restored"));
  EXPECT_EQ(valueOf(sql, "SELECT concat(top, kept) FROM top, kept"), "(1)(1,3)");
}

TEST_F(Dumps, RowsThatWereRolledBackAreNoHistory) {
  const Database copy;
  restore(copy, {"--schema-only"});
  pg::Connection sql = copy.connect();
  sql.execute("INSERT INTO t VALUES (5, 7)");
  sql.execute("BEGIN; CALL domino.recompute(); ROLLBACK");
  const Service service(copy);
  sql.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(sql, "SELECT kept::text FROM kept"), "(7,5)");
}

TEST_F(Dumps, HistoryIsWidenedInTheCopyIfTheServiceHadNotYet) {
  service_.stop();
  sql_.execute("CALL domino.alter_source('ALTER TABLE t ALTER id TYPE bigint')");
  const Database copy;
  restore(copy, {});
  const Service service(copy);
  pg::Connection sql = copy.connect();
  ASSERT_TRUE(becomesTrue(sql, "SELECT state = 'failed' FROM domino.streams WHERE name = 'kept'"));
  executeStream(sql, "ALTER STREAM kept RESUME");
  sql.execute("INSERT INTO t VALUES (5000000000, 1)");
  sql.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(sql, "SELECT sum FROM kept"), "5000000003");
}

TEST_F(Dumps, ASecondInitLeavesUsersCodeToItsOwner) {
  domino({"init"});
  EXPECT_EQ(valueOf(sql_,
                    "SELECT string_agg(DISTINCT proowner::regrole::text, ' ') FROM pg_proc WHERE proname "
                    "LIKE '%$write'"),
            "owner");
}

TEST_F(Dumps, VerifyAddsThePurgedPart) {
  EXPECT_THAT(domino({"verify"}), AllOf(HasSubstr("kept: ok, 1 row"), HasSubstr("days: ok")));
  sql_.execute("SET domino.internal_modify = on; UPDATE kept SET sum = 2");
  EXPECT_THAT(domino({"verify", "kept"}, 1), AllOf(HasSubstr("- (1,3)"), HasSubstr("+ (1,2)")));
  executeStream(sql_, "REFRESH STREAM kept");
  EXPECT_EQ(valueOf(sql_, "SELECT sum FROM kept"), "3");
}

}  // namespace
}  // namespace domino::testing
