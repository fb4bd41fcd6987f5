// CREATE OR REPLACE STREAM while it takes its time. The new query waits at a lock that the test holds.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

constexpr const char* kGated =
    "CREATE OR REPLACE STREAM s AS (SELECT k, sum(gate(v)) AS total FROM STREAMING t GROUP BY k)";

class Replacement : public Served {
 protected:
  Replacement() {
    createTotals();
    sql_.execute(
        "CREATE FUNCTION gate(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN 2 * v; END'; SELECT pg_advisory_lock(7)");
    wait_ = submit(kGated);
    EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) > 0 FROM pg_locks WHERE objid = 7 AND NOT granted"));
  }

  std::string submit(const std::string& statement) {
    return "CALL domino.wait(" +
           database_.connect().query("SELECT domino.submit($1)", {statement}).text(0, 0) + ")";
  }
  void openGate() { sql_.execute("SELECT pg_advisory_unlock(7)"); }
  /// A sync of all streams would wait for the new one too.
  std::string differenceFromOld() {
    sql_.execute("CALL domino.sync('s')");
    return rowDifference(sql_.execute("TABLE s"), sql_.execute(withoutStreaming(kTotals)));
  }
  std::string differenceFromNew() {
    return streamDifference(sql_, "s", "SELECT k, sum(2 * v) AS total FROM t GROUP BY k");
  }

  std::string wait_;
};

TEST_F(Replacement, TheOldStreamStaysCurrentAlsoAcrossAKill) {
  for (int round = 0; round < 2; ++round) {
    sql_.execute("INSERT INTO t (k, v) VALUES (3, 1)");
    EXPECT_EQ(differenceFromOld(), "");
    EXPECT_EQ(valueOf(sql_, "SELECT string_agg(name || ' ' || state, ', ') FROM domino.streams"),
              "s running");
    service_.restart();
  }
  const std::string again = submit(kGated);
  openGate();
  sql_.execute(wait_);
  sql_.execute(again);
  EXPECT_EQ(differenceFromNew(), "");
}

TEST_F(Replacement, ALaterOneOverrulesIt) {
  executeStream(sql_, std::string("CREATE OR REPLACE STREAM s AS (") + kTotals + ")");
  EXPECT_THAT(errorOf(sql_, wait_), HasSubstr("dropped"));
  openGate();
  sql_.execute("DELETE FROM t WHERE v = 5");
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_THAT(domino({"status"}), AllOf(HasSubstr("Failed statements from domino.submit"),
                                        HasSubstr("CREATE OR REPLACE STREAM s")));
  EXPECT_THAT(service_.log(), HasSubstr("from domino.submit, failed"));
}

TEST_F(Replacement, OptionsThatAreSetMeanwhileStay) {
  const std::string set = submit("ALTER STREAM s SET (on_error = skip, stream_group = g)");
  openGate();
  sql_.execute(wait_);
  sql_.execute(set);
  EXPECT_EQ(valueOf(sql_, "SELECT on_error || ' ' || stream_group FROM domino.streams"), "skip g");
  EXPECT_EQ(differenceFromNew(), "");
}

TEST_F(Replacement, ADropEndsIt) {
  executeStream(sql_, "DROP STREAM s");
  EXPECT_THAT(errorOf(sql_, wait_), HasSubstr("dropped"));
  EXPECT_EQ(
      valueOf(sql_, "SELECT count(*) FROM pg_class WHERE relnamespace = 'domino_queries'::regnamespace"),
      "0");
}

TEST_F(Replacement, ItWaitsForALockWithoutHoldingUpTheOldStream) {
  pg::Connection writer = database_.connect();
  writer.execute("BEGIN; LOCK s IN ROW EXCLUSIVE MODE");
  openGate();
  ASSERT_TRUE(
      waitUntil([&] { return service_.log().find("a lock on the table of stream") != std::string::npos; }));
  sql_.execute("INSERT INTO t (k, v) VALUES (3, 1)");
  EXPECT_EQ(differenceFromOld(), "");
  writer.execute("COMMIT");
  sql_.execute(wait_);
  EXPECT_EQ(differenceFromNew(), "");
}

using LockedTable = Served;

TEST_F(LockedTable, AStepThatWaitsIsNotLostToAReplacement) {
  sql_.execute("CREATE TABLE t (id int PRIMARY KEY, k int); INSERT INTO t VALUES (1, 1)");
  executeStream(sql_,
                "CREATE STREAM s AS (SELECT k, count(*) FROM STREAMING t GROUP BY k) WITH (on_purge = keep)");
  pg::Connection holder = database_.connect();
  holder.execute("BEGIN; LOCK s IN SHARE MODE");
  sql_.execute("INSERT INTO t VALUES (2, 1); SELECT domino.purge(); DELETE FROM t WHERE id = 1");
  ASSERT_TRUE(
      becomesTrue(sql_, "SELECT count(*) > 0 FROM pg_locks WHERE relation = 's'::regclass AND NOT granted"));
  const std::string request = valueOf(sql_,
                                      "SELECT domino.submit('CREATE OR REPLACE STREAM s AS (SELECT k, "
                                      "count(*), max(id) FROM STREAMING t GROUP BY k)"
                                      " WITH (on_purge = keep)')");
  ASSERT_TRUE(waitUntil([&] { return service_.log().find("a lock on its table") != std::string::npos; }));
  holder.execute("COMMIT");
  sql_.execute("CALL domino.wait(" + request + ")");
  EXPECT_EQ(valueOf(sql_, "SELECT s::text FROM s"), "(1,2,)");
}

}  // namespace
}  // namespace domino::testing
