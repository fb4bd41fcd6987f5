// The order of joins follows the server's statistics.

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class JoinOrder : public Served {
 protected:
  /// The plan of a new stream that joins `hub` to `one` and `two`, which have these numbers of rows.
  std::string planWith(int one, int two) {
    sql_.execute("TRUNCATE one, two");
    sql_.execute("INSERT INTO one SELECT generate_series(1, " + std::to_string(one) + ")");
    sql_.execute("INSERT INTO two SELECT generate_series(1, " + std::to_string(two) + ")");
    sql_.execute("ANALYZE hub, one, two");
    return script(
        "SET domino.dialect = extended;CREATE STREAM s AS (SELECT a, b FROM STREAMING hub, "
        "STREAMING one, STREAMING two WHERE a = x AND b = y);EXPLAIN STREAM s; DROP STREAM s");
  }
};

TEST_F(JoinOrder, TheSmallerTableIsJoinedFirst) {
  sql_.execute(
      "CREATE TABLE hub AS SELECT n AS a, n AS b FROM generate_series(1, 100) n;"
      "CREATE TABLE one (x int); CREATE TABLE two (y int)");
  // A plan is printed from its sink down, so the first join comes last.
  EXPECT_THAT(planWith(10, 2000), ::testing::ContainsRegex("join on b = y.*join on a = x"));
  EXPECT_THAT(planWith(2000, 10), ::testing::ContainsRegex("join on a = x.*join on b = y"));
}

}  // namespace
}  // namespace domino::testing
