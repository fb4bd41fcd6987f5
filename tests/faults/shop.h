// A database with a stream for each way of coming through a gap.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "tests/support/cluster.h"
#include "tests/support/compare.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {

using ::testing::HasSubstr;
using ::testing::Not;

/// A database with a service, whose log is shown if the test fails.
class ServedDatabase : public ::testing::Test {
 protected:
  explicit ServedDatabase(std::vector<std::string> flags = {}) : service_(database_, std::move(flags)) {}

  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  /// From a session of its own, so that it waits for no earlier statement. Gives the statement that awaits
  /// it.
  std::string submit(const std::string& statement) {
    return "CALL domino.wait(" +
           database_.connect().query("SELECT domino.submit($1)", {statement}).text(0, 0) + ")";
  }

  Database database_;
  Service service_;
  pg::Connection sql_ = database_.connect();
};

/// `totals` has no history; `taken` takes only inserts; `named` has a dimension; `late` began with no data.
class Shop {
 public:
  /// Makes the tables and the streams.
  explicit Shop(pg::Connection connection) : sql(std::move(connection)) {
    sql.execute(
        "CREATE TABLE products (id int PRIMARY KEY, name text); "
        "INSERT INTO products SELECT n, 'p' || n FROM generate_series(0, 9) n;"
        "CREATE TABLE orders (id serial PRIMARY KEY, product int, amount numeric)");
    for (const auto& [name, query] : queries_) {
      executeStream(sql,
                    "CREATE STREAM " + name + " AS (" + query + (name == "late" ? " WITH NO DATA)" : ")"));
    }
    order();
    expectExact();
  }

  void order(int count = 100) {
    sql.query("INSERT INTO orders (product, amount) SELECT n % 10, n FROM generate_series(1, $1::int) n",
              {count});
  }

  std::string difference(const std::string& stream) {
    return streamDifference(sql, stream, withoutStreaming(queries_.at(stream)));
  }

  void expectExact() {
    for (const auto& [name, query] : queries_)
      EXPECT_EQ(difference(name), "") << name << ": " << status(name);
  }

  /// The state, and the last error.
  std::string status(const std::string& stream) {
    return valueOf(
        sql, "SELECT concat_ws(': ', state, last_error) FROM domino.streams WHERE name = '" + stream + "'");
  }

  /// Checks that the stream fails over a gap, and still has rows.
  void expectGap(const std::string& stream) {
    EXPECT_TRUE(waitUntil([&] { return status(stream).starts_with("failed"); })) << stream;
    EXPECT_THAT(status(stream), HasSubstr("gap"));
    EXPECT_NE(valueOf(sql, "SELECT count(*) FROM " + stream), "0");
  }

  /// After changes were missed: the rule for gaps, and the ways on. `withState` tells if the data directory
  /// survived.
  void expectRuleForGaps(bool withState) {
    expectGap("taken");
    expectGap("late");
    if (!withState) expectGap("named");
    EXPECT_EQ(difference("totals"), "");
    const std::string count = "SELECT sum(orders) FROM taken";
    const int64_t before = std::stoll(valueOf(sql, count));
    executeStream(sql, "ALTER STREAM taken RESUME");
    sql.execute("CALL domino.sync('taken')");
    const int64_t resumed = std::stoll(valueOf(sql, count));
    EXPECT_GE(resumed, before);
    order(7);
    sql.execute("CALL domino.sync('taken')");
    EXPECT_EQ(std::stoll(valueOf(sql, count)), resumed + 7);

    EXPECT_THAT(errorOf(sql, call("REFRESH STREAM late")), HasSubstr("DISCARD HISTORY"));
    for (const std::string name : {"taken", "late"})
      executeStream(sql, "REFRESH STREAM " + name + " DISCARD HISTORY");
    if (!withState) executeStream(sql, "REFRESH STREAM named DISCARD HISTORY");
    order();
    expectExact();
  }

  pg::Connection sql;

 private:
  std::map<std::string, std::string> queries_ = {
      {"totals",
       "SELECT product, sum(amount) AS total, min(amount) AS least FROM STREAMING orders GROUP BY product"},
      {"taken",
       "SELECT product, count(*) AS orders, sum(amount) AS total"
       " FROM STREAMING INSERT orders GROUP BY product"},
      {"named", "SELECT o.id, p.name FROM STREAMING orders o JOIN products p ON p.id = o.product"},
      {"late", "SELECT id, amount FROM STREAMING orders WHERE amount > 3"},
  };
};

}  // namespace domino::testing
