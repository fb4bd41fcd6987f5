// Statements and repairs that meet on one stream, or on a locked table.

#include <fmt/core.h>

#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

using RacingStatements = ServedDatabase;

TEST_F(RacingStatements, OverlappingDropsLeaveNothing) {
  sql_.execute("CREATE TABLE t (v int)");
  for (int round = 0; round < 6; ++round) {
    sql_.execute(fmt::format("SET domino.default_version = {}", 1 + round % 2));
    executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t)");
    executeStream(sql_, "CREATE STREAM r AS (SELECT v FROM STREAMING s)");
    const std::vector<std::string> waits{submit("DROP STREAM s CASCADE"), submit("DROP STREAM r"),
                                         submit("ALTER STREAM s SET (on_error = skip)")};
    EXPECT_EQ(errorOf(sql_, waits[0]), "");
    for (const std::string& wait : waits)
      EXPECT_THAT(errorOf(sql_, wait),
                  ::testing::ContainsRegex("^$|stream \"[rs]\" does not exist|was dropped|not a stream"));
    ASSERT_EQ(valueOf(sql_, "SELECT count(*) FROM domino.streams"), "0");
  }
  EXPECT_TRUE(
      becomesTrue(sql_, "SELECT count(*) = 1 FROM pg_replication_slots WHERE database = current_database()"));
}

TEST_F(RacingStatements, RepairsThatWaitForLocksHoldUpNoOther) {
  sql_.execute("CREATE TABLE t AS SELECT 1 AS v; CREATE TABLE u AS SELECT 1 AS v");
  for (const std::string name : {"a", "b", "c"})
    executeStream(sql_, "CREATE STREAM " + name + " AS (SELECT v FROM STREAMING t)");
  executeStream(sql_, "CREATE STREAM other AS (SELECT v FROM STREAMING u)");
  pg::Connection holder = database_.connect();
  holder.execute("BEGIN; LOCK a, b, c IN SHARE MODE");
  sql_.execute("TRUNCATE t");
  ASSERT_TRUE(
      becomesTrue(sql_, "SELECT count(*) = 3 FROM domino.streams WHERE waiting_for ~ 'lock on its table'"));
  sql_.execute("TRUNCATE u");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) = 0 FROM other"));
  holder.execute("COMMIT");
  EXPECT_EQ(streamDifference(sql_, "c", "TABLE t"), "");
}

}  // namespace
}  // namespace domino::testing
