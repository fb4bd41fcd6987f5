// A stream with a large backlog applies its next changes while the server writes the last.

#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

constexpr int kTransactions = 60;
constexpr int kRowsEach = 5000;

class Backlog : public ::testing::Test {
 protected:
  /// The server function makes applying slow enough for many steps, and the filler makes each step large.
  Backlog() {
    sql_.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v int);"
        "CREATE FUNCTION same(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN v; END'");
    executeStream(sql_, "CREATE STREAM s AS (" + query_ + ")");
    service_.stop();
  }

  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  /// Each transaction also changes rows of the one before. The row `zeroAt` divides by zero.
  void write(int zeroAt = -1) {
    for (int first = 0; first < kTransactions * kRowsEach; first += kRowsEach) {
      sql_.query(
          "WITH changed AS (UPDATE t SET v = 2 WHERE id BETWEEN $1::int - 50 AND $1 - 1)"
          " INSERT INTO t SELECT n, (n <> $3::int)::int FROM generate_series($1, $1 + $2::int - 1) n",
          {first, kRowsEach, zeroAt});
    }
  }

  std::string difference() { return streamDifference(sql_, "s", withoutStreaming(query_)); }

  const std::string query_ = "SELECT id, 10 / same(v) AS part, repeat('x', 300) AS filler FROM STREAMING t";
  Database database_;
  Service service_{database_};
  pg::Connection sql_ = database_.connect();
};

TEST_F(Backlog, ComesThroughALockAndAKill) {
  write();
  sql_.execute("BEGIN; LOCK s IN SHARE MODE");
  service_.start();
  EXPECT_TRUE(waitUntil([&] { return service_.log().find("a lock on its table") != std::string::npos; }));
  sql_.execute("ROLLBACK");
  EXPECT_TRUE(becomesTrue(sql_, "SELECT EXISTS (TABLE s)"));
  service_.restart();
  EXPECT_EQ(difference(), "");
}

TEST_F(Backlog, StopsBeforeTheTransactionAtFault) {
  constexpr int kSound = 40 * kRowsEach;
  write(kSound + 7);
  service_.start();
  ASSERT_TRUE(becomesTrue(sql_, "SELECT state = 'failed' FROM domino.streams"));
  EXPECT_THAT(valueOf(sql_, "SELECT last_error FROM domino.streams"), HasSubstr("division by zero"));
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM s"), std::to_string(kSound));
  EXPECT_EQ(valueOf(sql_, "SELECT max(id) + 1 FROM s"), std::to_string(kSound));
}

}  // namespace
}  // namespace domino::testing
