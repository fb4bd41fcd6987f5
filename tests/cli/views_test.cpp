// The commands and notices that help with views.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

using Views = Served;

constexpr const char* kViews = R"(
    CREATE TABLE t (id int PRIMARY KEY, k int, s text);
    INSERT INTO t VALUES (3, 1, 'c'), (1, 1, 'a'), (2, 1, 'b'), (4, 2, 'd');
    CREATE MATERIALIZED VIEW "Two
lines" AS SELECT k, count(*) FROM t GROUP BY k;
    CREATE MATERIALIZED VIEW hopeless AS SELECT random(), current_setting('work_mem') FROM t;
    CREATE VIEW plain AS SELECT * FROM t)";

TEST(Survey, NeedsNoInstallationAndNamesEveryObstacle) {
  const Database database;
  pg::Connection sql = database.connect();
  sql.execute(kViews);
  sql.execute("ALTER DATABASE " + sql.database() + " SET default_transaction_read_only = on");
  const std::string found = outputOf(runDomino({"survey", "--db", database.conninfo()}));
  EXPECT_THAT(found,
              AllOf(HasSubstr("public.hopeless cannot become a stream"), HasSubstr("random"),
                    HasSubstr("work_mem"), HasSubstr("1 of 2 materialized views"), Not(HasSubstr("plain"))));
  sql.execute("ALTER DATABASE " + sql.database() + " RESET default_transaction_read_only");
}

TEST_F(Views, SurveyPrintsAScriptThatRuns) {
  sql_.execute(kViews);
  const std::string found = domino({"survey", "--views"});
  EXPECT_THAT(found, HasSubstr("2 of 3 views"));
  EXPECT_THAT(script(found), HasSubstr("not its stored rows"));
  sql_.execute("DELETE FROM t WHERE id = 4");
  EXPECT_THAT(domino({"verify"}),
              AllOf(HasSubstr("_stream\": ok, 1 row"), HasSubstr("plain_stream: ok, 3 rows")));
}

TEST_F(Views, InitSetsTheDefaultDialect) {
  sql_.execute(kViews);
  const std::string create = "CREATE STREAM s AS (SELECT * FROM STREAMING plain);";
  EXPECT_THAT(script(create, 1), HasSubstr("extended"));
  domino({"init", "--dialect", "extended"});
  domino({"init"});
  EXPECT_THAT(script("SET domino.dialect = standard;" + create, 1), HasSubstr("is a view"));
  script(create);
  EXPECT_EQ(valueOf(sql_, "SELECT dialect FROM domino.streams"), "extended");
}

TEST_F(Views, ANoticeNamesEachDimension) {
  sql_.execute("CREATE TABLE t (k int); CREATE TABLE a (k int); CREATE TABLE b (k int)");
  EXPECT_THAT(
      script("CREATE STREAM s AS (SELECT k FROM STREAMING t JOIN a USING (k) JOIN b USING (k));"),
      AllOf(HasSubstr("\"a\" is a dimension"), HasSubstr("write STREAMING b"), Not(HasSubstr("\"t\" is"))));
}

TEST_F(Views, VerifyAcceptsAnOpenOrderAndNothingMore) {
  sql_.execute(kViews);
  script(R"(SET domino.dialect = extended;
    CREATE STREAM lists AS (SELECT k, array_agg(id) AS ids, string_agg(s, '') AS s, json_agg(t) AS j FROM STREAMING t GROUP BY k);
    CREATE STREAM numbered AS (SELECT row_number() OVER () AS n, id FROM STREAMING t);
    CREATE STREAM sorted AS (SELECT array_agg(id ORDER BY id) AS ids FROM STREAMING t);)");
  sql_.execute("UPDATE t SET k = k WHERE id = 1");
  EXPECT_THAT(domino({"verify"}),
              AllOf(HasSubstr("lists: ok"), HasSubstr("numbered: ok"), Not(HasSubstr("not compared"))));
  sql_.execute(
      "SET domino.internal_modify = on; UPDATE lists SET ids = '{1,2,2}' WHERE k = 1; "
      "UPDATE numbered SET n = 9 WHERE n = 1; UPDATE sorted SET ids = '{4,3,2,1}'");
  for (const char* stream : {"lists", "numbered", "sorted"})
    EXPECT_THAT(domino({"verify", stream}, 1), HasSubstr("differ"));
}

}  // namespace
}  // namespace domino::testing
