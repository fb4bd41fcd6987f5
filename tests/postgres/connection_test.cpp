#include "runtime/postgres/connection.h"

#include <gtest/gtest.h>

#include <thread>

#include "runtime/postgres/lsn.h"
#include "tests/support/cluster.h"
#include "tests/support/wait.h"

namespace domino::pg {
namespace {

Error failureOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {"nothing failed", ""};
}

class Postgres : public ::testing::Test {
 protected:
  Postgres() { sql_.execute("CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)"); }
  int64_t count() { return sql_.execute("SELECT count(*) FROM t").integer(0, 0); }

  testing::Database database_;
  Connection sql_ = database_.connect();
};

TEST_F(Postgres, TextStaysText) {
  for (const char* setting : {"on", "off"}) {
    sql_.execute(std::string("SET standard_conforming_strings = ") + setting);
    for (std::string text : {"it's", "\"; DROP TABLE t; --", "back\\'slash\\", "naïve"}) {
      Result result =
          sql_.query("SELECT " + quoteLiteral(text) + " AS " + quoteIdentifier(text) + ", $1::text", {text});
      EXPECT_EQ(result.name(0), text);
      EXPECT_EQ(result.view(0, 0), text);
      EXPECT_EQ(result.view(0, 1), text);
    }
  }
  std::string zero("a\0b", 3);
  EXPECT_EQ(failureOf([&] { sql_.query("SELECT $1::text", {zero}); }).sqlState, "22021");
  EXPECT_EQ(sql_.query("SELECT $1::bytea", {Parameter::binary(zero)}, Format::Binary).view(0, 0), zero);
  EXPECT_TRUE(sql_.query("SELECT $1::int", {std::nullopt}).isNull(0, 0));
}

TEST_F(Postgres, TellsLastingErrorsFromPassingOnes) {
  Error raised =
      failureOf([&] { sql_.execute("DO $$ BEGIN RAISE 'no' USING DETAIL = 'why', HINT = 'how'; END $$"); });
  EXPECT_EQ(raised.full(), "no\nDETAIL: why\nHINT: how");
  EXPECT_FALSE(raised.isTransient());
  EXPECT_TRUE(
      failureOf([&] { sql_.execute("SELECT pg_terminate_backend(pg_backend_pid())"); }).isTransient());
  EXPECT_TRUE(failureOf([&] { count(); }).isTransient());
  EXPECT_FALSE(sql_.isOpen());
}

TEST_F(Postgres, NeverRepeatsAMalformedConnectionString) {
  Error error = failureOf([&] { Connection(database_.conninfo() + " password=top secret"); });
  EXPECT_EQ(error.sqlState, "22023");
  EXPECT_EQ(error.full().find("secret"), std::string::npos);
}

TEST_F(Postgres, PreparesAgainAfterDdl) {
  EXPECT_EQ(sql_.prepared("TABLE t").columns(), 1);
  sql_.execute("ALTER TABLE t ADD note text");
  EXPECT_EQ(sql_.prepared("TABLE t").columns(), 2);
  sql_.execute("DISCARD ALL");
  EXPECT_EQ(sql_.prepared("TABLE t").columns(), 2);
}

TEST_F(Postgres, APipelineIsOneTransactionAndLeavesTheConnectionUsable) {
  const std::string insert = "INSERT INTO t VALUES (6 / $1)";
  EXPECT_EQ(failureOf([&] { sql_.pipeline({{insert, {1}}, {insert, {0}}, {"SELECT 1"}}); }).sqlState,
            "22012");
  EXPECT_EQ(failureOf([&] { sql_.pipeline({{insert, {1}}, {"nonsense"}}); }).sqlState, "42601");
  EXPECT_EQ(failureOf([&] { sql_.pipeline({{insert, {1}}, {insert, {1}}}); }).sqlState, "23505");
  EXPECT_EQ(count(), 0);
  std::vector<Result> results = sql_.pipeline({{insert, {1}}, {insert, {2}}, {"SELECT 1"}});
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[1].affectedRows(), 1);
  EXPECT_EQ(count(), 2);
}

TEST_F(Postgres, CopiesBothWaysAndUndoesAnAbandonedCopy) {
  auto giveUp = [](const Connection::CopyWriter& write) {
    write("9\n");
    throw std::range_error("enough");
  };
  EXPECT_THROW(sql_.copyIn("COPY t FROM STDIN", giveUp), std::range_error);
  sql_.copyIn("COPY t FROM STDIN", [](const Connection::CopyWriter& write) { write("1\n2\n"); });
  std::string copied;
  sql_.copyOut("COPY t TO STDOUT", [&](std::string_view row) { copied += row; });
  EXPECT_EQ(copied, "1\n2\n");
}

TEST_F(Postgres, ATransactionCommitsOnlyWhenToldAndAble) {
  {
    Transaction dropped(sql_);
    sql_.execute("INSERT INTO t VALUES (1)");
  }
  Transaction failed(sql_);
  EXPECT_THROW(sql_.execute("INSERT INTO t VALUES (2); SELECT 1 / 0"), Error);
  EXPECT_EQ(failureOf([&] { failed.commit(); }).sqlState, "25P02");
  EXPECT_EQ(count(), 0);
}

TEST_F(Postgres, HearsNotificationsAndCanBeCancelled) {
  sql_.execute("LISTEN news");
  EXPECT_FALSE(sql_.waitForNotification(0));
  Connection other = database_.connect();
  other.execute("NOTIFY news");
  EXPECT_TRUE(sql_.waitForNotification(60'000));

  std::jthread canceller([&] {
    EXPECT_TRUE(testing::waitUntil([&] {
      return other.execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'").rows() > 0;
    }));
    sql_.cancel();
  });
  EXPECT_EQ(failureOf([&] { sql_.execute("SELECT pg_sleep(120)"); }).sqlState, "57014");
}

TEST(Pipeline, FailsWhenTheServerHasGone) {
  for (const auto mode : {testing::Cluster::Shutdown::Immediate, testing::Cluster::Shutdown::Fast}) {
    testing::Cluster cluster;
    Connection connection = cluster.connect();
    const std::vector<Connection::Request> requests{{"SELECT 1", {}}, {"SELECT 2", {}}};
    connection.pipeline(requests);
    cluster.stop(mode);
    EXPECT_THROW(connection.pipeline(requests), Error);
    EXPECT_FALSE(connection.isOpen());
  }
}

TEST(Lsn, ReadsAndPrintsAsTheServerDoes) {
  EXPECT_EQ(parseLsn("1A/B2"), 0x1A000000B2);
  EXPECT_EQ(formatLsn(0x1A000000B2), "1A/B2");
  for (const char* bad : {"", "12", "1/", "1/2/3", "100000000/0"})
    EXPECT_THROW(parseLsn(bad), std::runtime_error);
}

}  // namespace
}  // namespace domino::pg
