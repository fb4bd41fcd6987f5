// The service, its connections or its server stop answering, and nothing is closed.

#include <libpq-fe.h>

#include "tests/faults/shop.h"
#include "tests/support/relay.h"

namespace domino::testing {
namespace {

constexpr int kFirstWithTransactionTimeout = 170000;
constexpr int kFirstWithFailoverSlots = 170000;

/// A shop that is served through a relay.
struct Site {
  ~Site() {
    if (::testing::Test::HasFailure()) std::cerr << database.name() << ":\n" << service.log();
  }

  Database database;
  Relay relay{database.cluster().socketDirectory()};
  Service service{relay.conninfo(database.name())};
  Shop shop{database.connect()};
};

/// Whether both figures show that the stream is behind, and the time goes on rising.
bool lagRises(pg::Connection& sql, const std::string& stream) {
  return becomesTrue(sql,
                     "SELECT lag > '1s' AND lag_bytes > 0 FROM domino.streams WHERE name = '" + stream + "'");
}

bool lagEnds(pg::Connection& sql) {
  return becomesTrue(sql, "SELECT every((lag = '0' AND lag_bytes = 0) IS TRUE) FROM domino.streams");
}

/// Unlike domino.sync(), this waits through a time in which no service has the lock.
bool catchesUp(Shop& shop) {
  return becomesTrue(shop.sql, "SELECT sum(total) = (SELECT sum(amount) FROM orders) FROM totals");
}

// The four sites wait out their silence together.
TEST(Liveness, SilentConnectionsAreLeft) {
  Site all;
  Site existing;
  Site replication;
  Site flooded;
  Site stopped;
  // The second host stands for the new primary.
  all.service.setDatabase(all.database.conninfo() + " host=" + all.relay.socketDirectory().string() + "," +
                          all.database.cluster().socketDirectory().string());
  all.service.restart();
  all.shop.order();
  all.shop.expectExact();

  all.relay.silence(Relay::Silence::All);
  existing.relay.silence(Relay::Silence::Existing);
  replication.relay.silence(Relay::Silence::Replication);
  stopped.relay.silence(Relay::Silence::All);
  // Commits that concern no stream fill the socket with keepalives.
  flooded.relay.silence(Relay::Silence::Replication);
  flooded.shop.sql.execute("CREATE TABLE other ()");
  for (int i = 0; i < 2000; ++i) flooded.shop.sql.execute("INSERT INTO other DEFAULT VALUES");
  for (Site* site : {&all, &existing, &replication, &flooded, &stopped}) site->shop.order();

  ASSERT_TRUE(lagRises(replication.shop.sql, "totals")) << "while the decoder is stuck";
  ASSERT_NO_THROW(stopped.service.stop());
  stopped.relay.endSilence();
  stopped.service.start();

  for (const auto& [name, site] : {std::pair{"replication", &replication},
                                   {"flooded", &flooded},
                                   {"existing", &existing},
                                   {"all", &all},
                                   {"stopped", &stopped}}) {
    SCOPED_TRACE(name);
    ASSERT_TRUE(catchesUp(site->shop));
    site->shop.order();
    site->shop.expectExact();
  }
}

TEST(Liveness, SecondServiceTakesOverFromAFrozenOne) {
  const Database database;
  Service first(database);
  Shop shop(database.connect());
  Service second(database);
  ASSERT_TRUE(waitUntil([&] { return second.log().find("another domino serve") != std::string::npos; }));
  ASSERT_TRUE(lagEnds(shop.sql));

  first.process().signal(SIGSTOP);
  shop.order();
  ASSERT_TRUE(lagRises(shop.sql, "totals"));
  ASSERT_TRUE(catchesUp(shop)) << second.log();

  // The first wakes up with state that is out of date, and must stand by until the second ends.
  first.process().signal(SIGCONT);
  EXPECT_TRUE(waitUntil([&] { return first.log().find("another domino serve") != std::string::npos; }))
      << first.log();
  shop.order();
  EXPECT_EQ(shop.difference("totals"), "") << second.log();
  second.stop();
  shop.sql.execute("DELETE FROM orders WHERE id % 3 = 0");
  EXPECT_EQ(shop.difference("totals"), "") << first.log();
}

TEST(Liveness, ServiceFrozenAtAnyRoundTripOfCreateStreamBlocksNoUpdate) {
  Site site;
  pg::Connection& sql = site.shop.sql;
  sql.execute(
      "CREATE TABLE plain (id int PRIMARY KEY, v int); INSERT INTO plain VALUES (1, 0);"
      "CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY LIST (id);"
      "CREATE TABLE part PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (1, 0)");
  const std::string query = "SELECT a.v, b.v AS w FROM STREAMING plain a JOIN STREAMING parted b USING (id)";
  pg::Connection application = site.database.connect();
  // That is too short for a timeout to end the service's session.
  application.execute("SET lock_timeout = '5s'");
  std::string error;
  site.relay.beforeEachReply([&] {
    site.service.process().signal(SIGSTOP);
    for (const std::string table : {"plain", "parted"}) {
      if (error.empty()) error = errorOf(application, "UPDATE " + table + " SET v = v + 1");
    }
    site.service.process().signal(SIGCONT);
  });
  EXPECT_EQ(errorOf(sql, call("CREATE STREAM s AS (" + query + ")")), "");
  site.relay.beforeEachReply({});
  EXPECT_EQ(error, "");
  EXPECT_NE(valueOf(sql, "SELECT v FROM plain"), "0");
  EXPECT_EQ(streamDifference(sql, "s", withoutStreaming(query)), "");
}

TEST(Liveness, LagRisesBelowAFailedStream) {
  const Database database;
  const Service service(database);
  pg::Connection sql = database.connect();
  sql.execute("CREATE TABLE t (v int)");
  executeStream(sql, "CREATE STREAM above AS (SELECT 10 / v AS part FROM STREAMING t)");
  executeStream(sql, "CREATE STREAM below AS (SELECT part FROM STREAMING above)");
  sql.execute("INSERT INTO t VALUES (0), (5)");
  ASSERT_TRUE(becomesTrue(sql, "SELECT state = 'failed' FROM domino.streams WHERE name = 'above'"));
  ASSERT_TRUE(lagRises(sql, "below"));
  sql.execute("UPDATE t SET v = 1 WHERE v = 0");
  executeStream(sql, "ALTER STREAM above RESUME");
  EXPECT_EQ(streamDifference(sql, "below", "SELECT 10 / v FROM t"), "");
  EXPECT_TRUE(lagEnds(sql));
}

TEST(Liveness, TimeoutsOfTheDatabaseDoNotStopALargeTransaction) {
  const Database database;
  Service service(database);
  pg::Connection sql = database.connect();
  sql.execute("CREATE TABLE t (v int)");
  const std::string query = "SELECT v % 10 AS digit, sum(v) FROM STREAMING t GROUP BY 1";
  executeStream(sql, "CREATE STREAM s AS (" + query + ")");
  service.stop();
  // Our own session is older than the setting.
  const bool hasIt = sql.serverVersion() >= kFirstWithTransactionTimeout;
  sql.execute("ALTER DATABASE " + database.name() + " SET " + (hasIt ? "transaction" : "statement") +
              "_timeout = '100ms'");
  service.start();
  sql.execute("CALL domino.sync()");
  sql.execute("INSERT INTO t SELECT generate_series(1, 400000)");
  EXPECT_NO_THROW(EXPECT_EQ(streamDifference(sql, "s", withoutStreaming(query)), "")) << service.log();
}

TEST(Liveness, BulkReadKeepsBehindTheSynchronizedStandby) {
  const Cluster cluster;
  Service service(cluster.conninfo());
  Shop shop(cluster.connect());
  pg::Connection& sql = shop.sql;
  const auto synchronize = [&](const std::string& slots) {
    sql.execute("ALTER SYSTEM SET synchronized_standby_slots = '" + slots + "'");
    sql.execute("SELECT pg_reload_conf()");
    ASSERT_TRUE(becomesTrue(sql, "SELECT current_setting('synchronized_standby_slots') = '" + slots + "'"));
  };
  service.stop();
  // A slot that no one reads is a standby that has fallen behind.
  sql.execute("SELECT pg_create_physical_replication_slot('standby', true)");
  const bool hasIt = sql.serverVersion() >= kFirstWithFailoverSlots;
  if (hasIt) synchronize("standby");
  shop.order();
  sql.execute(
      "SELECT pg_logical_emit_message(true, 'filler', repeat('x', 1000000)) FROM generate_series(1, 50)");
  shop.order();
  service.start();

  if (hasIt) {
    ASSERT_TRUE(becomesTrue(sql,
                            "SELECT count(*) > 0 FROM pg_stat_activity"
                            " WHERE wait_event = 'WaitForStandbyConfirmation'"))
        << service.log();
    EXPECT_THAT(errorOf(sql, "CALL domino.sync(timeout => '3s')"), HasSubstr("timed out"));
    EXPECT_EQ(valueOf(sql, "SELECT sum(orders) FROM taken"), "100");
    synchronize("");
  }
  shop.expectExact();
}

TEST(Liveness, DatabaseThatIsNotSetUpStopsNoOther) {
  const Database bare;
  Site site;
  site.service.setFlags({"--db", bare.conninfo()});
  site.service.restart();
  ASSERT_TRUE(waitUntil([&] { return site.service.log().find("domino init") != std::string::npos; }));
  site.shop.order();
  site.shop.expectExact();

  ASSERT_EQ(runDomino({"init", "--db", bare.conninfo()}).status, 0);
  pg::Connection sql = bare.connect();
  ASSERT_TRUE(becomesTrue(sql, "SELECT running FROM domino.workers"));
  Shop(std::move(sql)).expectExact();
}

TEST(Liveness, ProxyThatChangesPidsIsNoPooler) {
  const Database database;
  Relay relay(database.cluster().socketDirectory());
  relay.disguisePids();
  pg::Connection proxied(relay.conninfo(database.name()));
  ASSERT_NE(valueOf(proxied, "SELECT pg_backend_pid()"), std::to_string(PQbackendPID(proxied.handle())));

  Service service(relay.conninfo(database.name()));
  ASSERT_TRUE(waitUntil(
      [&] { return service.hasDied() || valueOf(proxied, "SELECT running FROM domino.workers") == "t"; }));
  ASSERT_FALSE(service.hasDied()) << service.log();
  Shop shop(database.connect());
  // The figures, and the ending of a lost connection's backend, need the real pids.
  EXPECT_TRUE(lagEnds(shop.sql));
  relay.cutNextCommit();
  shop.order();
  shop.expectExact();
  EXPECT_EQ(relay.cuts(), 1);
}

}  // namespace
}  // namespace domino::testing
