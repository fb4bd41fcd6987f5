// What the commands and statements show of a stream group.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

constexpr const char* kTables =
    "CREATE TABLE a (id int PRIMARY KEY, k int); CREATE TABLE b (a int, v int); SET domino.dialect = "
    "extended;";

std::string definition(const std::string& name, const std::string& value, const std::string& group) {
  return "CREATE STREAM " + name + " AS (SELECT " + value +
         " AS key, count(*) FROM STREAMING a JOIN STREAMING b ON a = id GROUP BY 1) WITH (stream_group = " +
         group + ");";
}

class Groups : public Served {
 protected:
  Groups() {
    sql_.execute(std::string(kTables) +
                 "INSERT INTO a SELECT n, n % 3 FROM generate_series(1, 100) n;"
                 "INSERT INTO b SELECT n % 100, n % 5 FROM generate_series(1, 120000) n; ANALYZE");
    executeStream(sql_, definition("one", "k", "g"));
    executeStream(sql_, definition("two", "v", "g"));
  }

  /// A backend reports its scans when it ends.
  std::string scans() {
    service_.stop();
    EXPECT_TRUE(becomesTrue(sql_,
                            "SELECT count(*) = 0 FROM pg_stat_activity"
                            " WHERE datname = current_database() AND application_name LIKE 'domino %'"));
    std::string count = valueOf(sql_, "SELECT seq_scan FROM pg_stat_user_tables WHERE relname = 'b'");
    service_.start();
    return count;
  }
};

TEST_F(Groups, PlansSayWhatIsSharedAndWithWhom) {
  EXPECT_THAT(script("EXPLAIN STREAM one"), HasSubstr("shared with public.two"));
  const std::string file = fileWith(kTables + definition("one", "k", "g") + definition("two", "v", "g") +
                                    definition("other", "v", "h"));
  EXPECT_THAT(
      outputOf(runDomino({"compile", file})),
      AllOf(HasSubstr("shared with two"), HasSubstr("shared with one"), Not(HasSubstr("with other"))));
}

TEST_F(Groups, AStatementShowsNoValueOfAnotherMember) {
  executeStream(
      sql_,
      "CREATE STREAM parts AS (SELECT a, 10 / (v + 1) AS part FROM STREAMING b) WITH (stream_group = g)");
  pg::Connection holder = database_.connect();
  holder.execute("BEGIN; LOCK one IN SHARE MODE");
  sql_.execute("INSERT INTO b VALUES (1, 1)");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT waiting_for ~ 'lock' FROM domino.streams WHERE name = 'one'"));
  sql_.execute("INSERT INTO b VALUES (31337, -1)");
  const std::string request = valueOf(sql_, "SELECT domino.submit('REFRESH STREAM two')");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT state = 'running' FROM domino.requests WHERE id = " + request));
  holder.execute("COMMIT");
  EXPECT_THAT(errorOf(sql_, "CALL domino.wait(" + request + ")"),
              AllOf(HasSubstr("held by stream public.parts"), Not(HasSubstr("31337"))));
}

TEST_F(Groups, ARepeatedJoinGetsANotice) {
  const std::string dialect = "SET domino.dialect = extended;";
  EXPECT_THAT(script(dialect + definition("alone", "k", "none")),
              HasSubstr("public.one already keeps a large join"));
  EXPECT_THAT(script(dialect + definition("three", "k", "g")), Not(HasSubstr("already keeps")));
}

TEST_F(Groups, ANewMemberReadsNoTableIfTheSharedStateHasItsColumns) {
  const std::string before = scans();
  executeStream(sql_, definition("three", "k + v", "g"));
  EXPECT_EQ(scans(), before);
  sql_.execute("DELETE FROM a WHERE id < 10");
  executeStream(sql_,
                "CREATE STREAM top AS (SELECT max(count) FROM STREAMING three) WITH (stream_group = g)");
  EXPECT_THAT(domino({"verify"}), AllOf(HasSubstr("three: ok"), HasSubstr("top: ok")));
}

}  // namespace
}  // namespace domino::testing
