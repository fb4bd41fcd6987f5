// The figures that the views, EXPLAIN STREAM and `domino status --watch` give.

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

using ::testing::ContainsRegex;
using Figures = Served;

TEST_F(Figures, WatchFollowsAStreamUntilInterrupted) {
  createTotals();
  const std::string screen = fileWith("");
  Process watch({dominoProgram(), "status", "--watch", "--interval", "20ms", "--db", database_.conninfo()},
                {.output = screen});
  const auto shows = [&](const char* text) {
    return waitUntil([&] { return readFile(screen).find(text) != std::string::npos; });
  };
  ASSERT_TRUE(shows("running"));
  EXPECT_THAT(readFile(screen), Not(HasSubstr("paused")));
  executeStream(sql_, "ALTER STREAM s PAUSE");
  EXPECT_TRUE(shows("paused"));
  watch.signal(SIGINT);
  ASSERT_TRUE(waitUntil([&] { return !watch.isRunning(); }));
  EXPECT_EQ(watch.wait(), 0);
  EXPECT_THAT(readFile(screen), Not(HasSubstr("\x1b"))) << "only a terminal is cleared";
}

TEST_F(Figures, StreamsCountRowsAndSteps) {
  sql_.execute("CREATE TABLE t (v int)");
  executeStream(sql_, "CREATE STREAM s AS (SELECT v FROM STREAMING t WHERE v > 7)");
  sql_.execute("INSERT INTO t SELECT generate_series(1, 10)");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT rows_in = 10 AND rows_out = 3 FROM domino.streams"));
  sql_.execute("DELETE FROM t WHERE v IN (1, 10)");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT rows_in = 12 AND rows_out = 4 FROM domino.streams"));
  EXPECT_TRUE(becomesTrue(sql_, "SELECT steps >= 2 AND time_per_step > '0' FROM domino.streams"));
}

TEST_F(Figures, RetainedWalGrowsWhileTheServiceIsDownAndThenShrinks) {
  createTotals();
  service_.stop();
  sql_.execute("INSERT INTO t (k, v) SELECT 1, n FROM generate_series(1, 20000) n");
  EXPECT_GT(std::stoll(valueOf(sql_, "SELECT wal_retained_bytes FROM domino.decoder")), 1'000'000);
  service_.start();
  EXPECT_TRUE(waitUntil([&] {
    // A slot's start moves only to a record of the running transactions, which a checkpoint writes.
    sql_.execute("CHECKPOINT");
    sql_.execute("CALL domino.sync()");
    return valueOf(sql_, "SELECT wal_retained_bytes < 1000000 FROM domino.decoder") == "t";
  }));
}

TEST_F(Figures, ExplainShowsWhatEachOperatorHolds) {
  createTotals();
  script(
      "SET domino.dialect = extended; CREATE STREAM pairs AS (SELECT a.k, sum(b.v) FROM STREAMING t a"
      " JOIN STREAMING t b ON a.k = b.k WHERE a.v > 0 GROUP BY a.k); CALL domino.sync()");
  EXPECT_THAT(script("EXPLAIN STREAM pairs"),
              AllOf(ContainsRegex("aggregate [^\n]*holds: [1-9]"), ContainsRegex("join [^\n]*holds: [1-9]"),
                    HasSubstr("filter "), Not(ContainsRegex("filter [^\n]*holds:"))));
}

}  // namespace
}  // namespace domino::testing
