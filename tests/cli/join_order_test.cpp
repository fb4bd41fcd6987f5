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

TEST_F(JoinOrder, AChangeRewritesFewStoredRows) {
  sql_.execute(
      "CREATE TABLE customers (customer int PRIMARY KEY); CREATE TABLE products (product int PRIMARY KEY);"
      "CREATE TABLE orders (id int PRIMARY KEY, customer int); CREATE TABLE items (id int, product int);"
      "INSERT INTO customers VALUES (1); INSERT INTO products VALUES (1);"
      "INSERT INTO orders SELECT n, 1 FROM generate_series(1, 100) n;"
      "INSERT INTO items SELECT n % 100, 1 FROM generate_series(1, 400) n; ANALYZE");
  // The items meet their products apart, so no stored row has both an item and its order.
  EXPECT_THAT(script("SET domino.dialect = extended; CREATE STREAM s AS (SELECT id FROM STREAMING items"
                     " JOIN STREAMING orders USING (id) JOIN STREAMING customers USING (customer)"
                     " JOIN STREAMING products USING (product)); EXPLAIN STREAM s"),
              ::testing::ContainsRegex("join on items.id = orders.id.*join on items.product = "));
}

}  // namespace
}  // namespace domino::testing
