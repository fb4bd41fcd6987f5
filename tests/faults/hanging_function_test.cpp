// A user's function that does not return stops its own stream, and nothing else.

#include <fmt/core.h>

#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

/// stuck() does not return between shut() and open().
class HangingFunction : public ServedDatabase {
 protected:
  HangingFunction() : ServedDatabase({"--workers", "2"}) {}

  void SetUp() override {
    // It waits for no lock, so no lock_timeout ends it. Lock 8 shows that it has been called.
    sql_.execute(R"(
        SET statement_timeout = '60s';
        CREATE FUNCTION stuck(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
        BEGIN
          PERFORM pg_advisory_xact_lock_shared(8);
          WHILE NOT pg_try_advisory_xact_lock_shared(7) LOOP PERFORM pg_sleep(0.1); END LOOP;
          RETURN v;
        END $$)");
  }

  void shut() { sql_.execute("SELECT pg_advisory_lock(7)"); }
  void open() { sql_.execute("SELECT pg_advisory_unlock(7)"); }
  [[nodiscard]] bool callsBecome(int count) {
    return becomesTrue(
        sql_,
        fmt::format("SELECT count(*) = {} FROM pg_locks WHERE locktype = 'advisory' AND objid = 8", count));
  }

  /// Makes table NAME_source, and gives the statement that makes a stream of it.
  std::string prepare(const std::string& name) {
    sql_.execute(fmt::format("CREATE TABLE {}_source AS SELECT 1 AS v", name));
    return fmt::format("CREATE STREAM {0} AS (SELECT stuck(v) FROM STREAMING {0}_source)", name);
  }
  std::string difference(const std::string& name) {
    return streamDifference(sql_, name, "TABLE " + name + "_source");
  }
};

TEST_F(HangingFunction, IsNamedAsWhatTheStreamWaitsFor) {
  executeStream(sql_, prepare("stepping"));
  shut();
  sql_.execute("INSERT INTO stepping_source VALUES (2)");
  const std::string created = submit(prepare("building"));
  EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) = 2 FROM domino.streams WHERE waiting_for LIKE '%stuck%'"));
  open();
  sql_.execute(created);
  EXPECT_EQ(difference("stepping"), "");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT count(waiting_for) = 0 FROM domino.streams"));
}

TEST_F(HangingFunction, IsCancelledByPause) {
  executeStream(sql_, prepare("s"));
  shut();
  sql_.execute("INSERT INTO s_source VALUES (2)");
  ASSERT_TRUE(callsBecome(1));
  executeStream(sql_, "ALTER STREAM s PAUSE");
  EXPECT_TRUE(callsBecome(0));
  EXPECT_EQ(valueOf(sql_, "SELECT concat(state, last_error) FROM domino.streams"), "paused");
  open();
  executeStream(sql_, "ALTER STREAM s RESUME");
  EXPECT_EQ(difference("s"), "");
}

TEST_F(HangingFunction, IsCancelledByDrop) {
  executeStream(sql_, prepare("stepping"));
  executeStream(sql_, prepare("refreshing"));
  shut();
  sql_.execute("INSERT INTO stepping_source VALUES (2)");
  const std::string refreshed = submit("REFRESH STREAM refreshing");
  const std::string created = submit(prepare("building"));
  ASSERT_TRUE(callsBecome(3));
  for (const std::string name : {"stepping", "refreshing", "building"})
    ASSERT_EQ(errorOf(sql_, call("DROP STREAM " + name)), "") << name;
  EXPECT_TRUE(callsBecome(0));
  EXPECT_THAT(errorOf(sql_, refreshed), HasSubstr("dropped"));
  EXPECT_THAT(errorOf(sql_, created), HasSubstr("dropped"));
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM domino.streams"), "0");
}

TEST_F(HangingFunction, ManyHoldUpNoOtherStreamStatementOrRebuild) {
  constexpr int kStepping = 15;
  constexpr int kRefreshing = 5;
  constexpr int kAll = 25;
  const auto nameOf = [](int i) { return fmt::format("s{}", i); };
  for (int i = 0; i < kStepping + kRefreshing; ++i) executeStream(sql_, prepare(nameOf(i)));
  sql_.execute(
      "CREATE TABLE t AS SELECT 1 AS v; CREATE FUNCTION quick(v int) RETURNS int IMMUTABLE RETURN v");
  executeStream(sql_, "CREATE STREAM bystander AS (SELECT quick(v) FROM STREAMING t)");

  shut();
  std::vector<std::string> waits;
  for (int i = 0; i < kAll; ++i) {
    if (i < kStepping) {
      sql_.execute("INSERT INTO " + nameOf(i) + "_source VALUES (2)");
    } else {
      waits.push_back(
          submit(i < kStepping + kRefreshing ? "REFRESH STREAM " + nameOf(i) : prepare(nameOf(i))));
    }
  }
  ASSERT_TRUE(becomesTrue(
      sql_, fmt::format("SELECT count(*) = {} FROM domino.streams WHERE waiting_for ~ 'stuck'", kAll)));

  executeStream(sql_, "CREATE STREAM newcomer AS (SELECT quick(v) FROM STREAMING t)");
  for (const std::string& change :
       {std::string("INSERT INTO t VALUES (2)"), call("REFRESH STREAM bystander"),
        std::string("CREATE OR REPLACE FUNCTION quick(v int) RETURNS int IMMUTABLE RETURN -v")}) {
    sql_.execute(change);
    for (const std::string name : {"bystander", "newcomer"}) {
      sql_.execute("CALL domino.sync('" + name + "')");
      EXPECT_EQ(rowDifference(sql_.execute("TABLE " + name), sql_.execute("SELECT quick(v) FROM t")), "")
          << change;
    }
  }
  executeStream(sql_, "DROP STREAM newcomer");

  open();
  for (const std::string& wait : waits) EXPECT_EQ(errorOf(sql_, wait), "");
  for (int i = 0; i < kAll; ++i) EXPECT_EQ(difference(nameOf(i)), "") << i;
}

}  // namespace
}  // namespace domino::testing
