// Streams that change together share transactions, and none suffers from another for it.

#include <fmt/format.h>

#include "tests/faults/shop.h"
#include "tests/support/relay.h"

namespace domino::testing {
namespace {

constexpr int kStreams = 12;

class SharedCommits : public ::testing::Test {
 protected:
  SharedCommits() {
    sql_.execute("CREATE TABLE t (id serial PRIMARY KEY, v int)");
    for (int i = 0; i < kStreams; ++i)
      executeStream(sql_, fmt::format("CREATE STREAM s{} AS ({})", i, query(i)));
  }

  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  static std::string query(int i) { return fmt::format("SELECT id, v + {} AS v FROM STREAMING t", i); }

  /// Runs the statement, and waits for the streams from `first` on. It must leave a last row with a new id.
  void change(const std::string& statement, int first = 0) {
    sql_.execute(statement);
    for (int i = first; i < kStreams; ++i)
      ASSERT_TRUE(becomesTrue(sql_, fmt::format("SELECT (SELECT max(id) FROM s{}) = max(id) FROM t", i)));
  }

  /// Repeats the change until two streams have committed it together, that many times.
  void changeUntilShared(const std::string& statement, int times, int first = 0) {
    std::vector<std::string> writers;
    for (int i = first; i < kStreams; ++i)
      writers.push_back(fmt::format("((SELECT xmin::text FROM s{} ORDER BY id DESC LIMIT 1))", i));
    const std::string areShared =
        fmt::format("SELECT count(DISTINCT column1) < count(*) FROM (VALUES {}) v", fmt::join(writers, ", "));
    ASSERT_TRUE(waitUntil([&] {
      change(statement, first);
      times -= valueOf(sql_, areShared) == "t";
      return times == 0;
    }));
  }

  void expectExact(int first = 0) {
    for (int i = first; i < kStreams; ++i)
      EXPECT_EQ(streamDifference(sql_, fmt::format("s{}", i), withoutStreaming(query(i))), "");
  }

  const std::string insert_ = "INSERT INTO t (v) VALUES (1)";
  Database database_;
  Service service_{database_, {"--workers", "2"}};
  pg::Connection sql_ = database_.connect();
};

TEST_F(SharedCommits, AFailureOrALockStopsOnlyItsOwnStream) {
  changeUntilShared(insert_, 3);
  sql_.execute("ALTER TABLE s0 ADD CHECK (v < 100)");
  pg::Connection locker = database_.connect();
  locker.execute("BEGIN; LOCK s1 IN SHARE MODE");
  changeUntilShared("INSERT INTO t (v) VALUES (100)", 3, 2);
  locker.execute("ROLLBACK");
  expectExact(1);
  EXPECT_TRUE(becomesTrue(
      sql_,
      "SELECT string_agg(name, ',') IS NOT DISTINCT FROM 's0' FROM domino.streams WHERE state = 'failed'"));
}

TEST_F(SharedCommits, ADeferredTriggerSeesTheWholeStep) {
  changeUntilShared(insert_, 1);
  sql_.execute(R"(
      CREATE TABLE seen (count bigint);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        EXECUTE format('INSERT INTO public.seen SELECT count(*) FROM public.%I', TG_TABLE_NAME);
        RETURN NULL;
      END $$)");
  for (int i = 0; i < kStreams; i += 3) {
    sql_.execute(
        fmt::format("CREATE CONSTRAINT TRIGGER note AFTER DELETE ON s{} INITIALLY DEFERRED"
                    " FOR EACH ROW EXECUTE FUNCTION note()",
                    i));
  }
  changeUntilShared("DELETE FROM t;" + insert_, 10);
  EXPECT_EQ(valueOf(sql_, "SELECT string_agg(DISTINCT count::text, ',') FROM seen"), "1");
  expectExact();
}

TEST_F(SharedCommits, ASlowStreamCommitsOnItsOwn) {
  changeUntilShared(insert_, 1);
  sql_.execute(R"(
      CREATE FUNCTION slowly() RETURNS bool RETURN pg_sleep(0.04) IS NOT NULL;
      ALTER TABLE s5 ADD CHECK (slowly()) NOT VALID)");
  change(insert_);
  const int known = std::stoi(valueOf(sql_, "SELECT max(id) FROM t"));
  changeUntilShared(insert_, 10);
  for (int i = 6; i < kStreams; ++i) {
    EXPECT_EQ(valueOf(sql_, fmt::format("SELECT count(*) FROM s5 JOIN s{} other USING (id) "
                                        "WHERE id > {} AND s5.xmin = other.xmin",
                                        i, known)),
              "0");
  }
  expectExact();
}

// A step that nets to nothing writes nothing, so it would not notice that the lost commit had been made.
TEST(SharedCommit, OfUnknownOutcomeIsAwaited) {
  Cluster cluster({"synchronous_commit=local"});
  const Relay relay(cluster.socketDirectory());
  const Service service(relay.conninfo("postgres"), {"--workers", "2"});
  pg::Connection sql = cluster.connect();
  sql.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
  executeStream(sql, "CREATE STREAM witness AS (SELECT id FROM STREAMING t)");
  constexpr int kDurable = 4;
  for (int i = 0; i < kDurable; ++i) {
    executeStream(sql, fmt::format("CREATE STREAM s{} AS (SELECT id, v FROM STREAMING t)", i));
    executeStream(sql, fmt::format("CREATE STREAM reader{0} AS (SELECT id FROM STREAMING s{0})", i));
  }
  awaitStandbys(sql, "absent");
  sql.query("INSERT INTO t VALUES (1, $1)", {std::string(Relay::kFatalTwice)});
  EXPECT_TRUE(waitUntil([&] { return relay.cuts() > 0; }));
  EXPECT_TRUE(becomesTrue(sql, "SELECT count(*) = 1 FROM witness"));
  sql.execute("DELETE FROM t");
  EXPECT_TRUE(becomesTrue(sql, "SELECT count(*) = 0 FROM witness"));
  awaitStandbys(sql, "");
  EXPECT_TRUE(becomesTrue(sql, "SELECT count(*) = 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"));
  for (int i = 0; i < kDurable; ++i)
    EXPECT_EQ(streamDifference(sql, fmt::format("s{}", i), "TABLE t"), "") << service.log();
}

// The lost transaction has not even locked the later members' positions when they read them again.
TEST_F(SharedCommits, OneThatIsLostHalfwayNeverLandsLater) {
  const Relay relay(database_.cluster().socketDirectory());
  service_.setDatabase(relay.conninfo(database_.name()));
  service_.restart();
  sql_.execute(R"(
      CREATE TABLE u (id int PRIMARY KEY, v text);
      CREATE FUNCTION slowly() RETURNS bool RETURN pg_sleep(0.15) IS NOT NULL)");
  constexpr int kSlow = 5;
  for (int i = 0; i < kSlow; ++i) {
    executeStream(sql_, fmt::format("CREATE STREAM u{} AS (SELECT id, v FROM STREAMING u)", i));
    sql_.execute(fmt::format("ALTER TABLE u{} ADD CHECK (slowly()) NOT VALID", i));
  }
  sql_.execute("CALL domino.sync()");
  sql_.query("INSERT INTO u VALUES (1, $1)", {std::string(Relay::kFatalTwice)});
  ASSERT_TRUE(waitUntil([&] { return relay.cuts() > 0; }));
  sql_.execute("DELETE FROM u");
  sql_.execute("CALL domino.sync()");
  EXPECT_TRUE(becomesTrue(sql_,
                          "SELECT count(*) = 0 FROM pg_stat_activity"
                          " WHERE datname = current_database() AND backend_xid IS NOT NULL"));
  for (int i = 0; i < kSlow; ++i) EXPECT_EQ(streamDifference(sql_, fmt::format("u{}", i), "TABLE u"), "");
  service_.kill();
}

}  // namespace
}  // namespace domino::testing
