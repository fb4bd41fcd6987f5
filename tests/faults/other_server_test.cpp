// The database moves to another server.

#include "tests/faults/shop.h"
#include "tests/support/process.h"

namespace domino::testing {
namespace {

constexpr int kFirstWithFailoverSlots = 170000;

class OtherServer : public ::testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cerr << service_.log();
  }

  /// Tells the service of both servers.
  void serveEither(const Cluster& other) {
    service_.setDatabase("host=" + first_.socketDirectory().string() + "," +
                         other.socketDirectory().string() +
                         " port=5432 user=postgres dbname=postgres target_session_attrs=primary");
    service_.restart();
    shop_.expectExact();
  }

  void failOver(const Cluster& standby) {
    first_.stop(Cluster::Shutdown::Immediate);
    shop_.sql = standby.connect();
    ASSERT_EQ(valueOf(shop_.sql, "SELECT pg_promote()"), "t");
  }

  void awaitReplay(const Cluster& standby) {
    pg::Connection replica = standby.connect();
    const std::string end = valueOf(shop_.sql, "SELECT pg_current_wal_flush_lsn()");
    ASSERT_TRUE(becomesTrue(replica, "SELECT pg_last_wal_replay_lsn() >= '" + end + "'"));
  }

  /// On 17 and later, the standby has the slot.
  void failOverWithSlot() {
    const Cluster standby(first_, {"--create-slot", "--slot=standby"},
                          {"hot_standby_feedback=on", "sync_replication_slots=on"});
    shop_.sql.execute("ALTER SYSTEM SET synchronized_standby_slots = 'standby'");
    shop_.sql.execute("SELECT pg_reload_conf()");
    serveEither(standby);
    pg::Connection replica = standby.connect();
    ASSERT_TRUE(waitUntil([&] {
      shop_.order();
      shop_.sql.execute("SELECT pg_log_standby_snapshot()");
      return valueOf(replica, "SELECT synced AND NOT temporary FROM pg_replication_slots") == "t";
    })) << standby.log();
    shop_.order(20000);
    awaitReplay(standby);
    failOver(standby);
    shop_.order();
    shop_.expectExact();
  }

  void failOverWithoutSlot() {
    const Cluster standby(first_, {}, {});
    serveEither(standby);
    awaitReplay(standby);
    failOver(standby);
    shop_.order();
    shop_.expectRuleForGaps(true);
  }

  void restoreInto(const Cluster& second) {
    const TemporaryFolder folder;
    const std::string dump = folder.path() / "dump";
    ASSERT_EQ(run({serverProgram("pg_dump"), "-Fc", "-f", dump, first_.conninfo()}).status, 0);
    shop_.sql = second.connect();
    shop_.sql.execute(
        "CREATE ROLE domino_admin; CREATE TABLE shifts_the_oids (a text); DROP TABLE shifts_the_oids");
    const Outcome restored =
        run({serverProgram("pg_restore"), "--exit-on-error", "-d", second.conninfo(), dump});
    ASSERT_EQ(restored.status, 0) << restored.output;
  }

  Cluster first_;
  Service service_{first_.conninfo()};
  Shop shop_{first_.connect()};
};

TEST_F(OtherServer, Failover) {
  shop_.sql.serverVersion() >= kFirstWithFailoverSlots ? failOverWithSlot() : failOverWithoutSlot();
}

TEST_F(OtherServer, HistoryForksBeforeWhatTheServiceHasSeen) {
  Cluster standby(first_, {}, {});
  serveEither(standby);
  awaitReplay(standby);
  standby.stop();
  shop_.order(3000);
  shop_.expectExact();
  service_.stop();
  first_.stop();
  standby.start();
  failOver(standby);
  shop_.order(5000);
  service_.start();
  shop_.expectGap("taken");
  shop_.expectGap("late");
  EXPECT_EQ(shop_.difference("totals"), "");
  EXPECT_EQ(valueOf(shop_.sql, "SELECT sum(orders) FROM taken"), "100");
}

// The copy has the same system id, timeline and slot, and its position does not give it away.
TEST_F(OtherServer, ColdCopyIsPutBackAndWritesPastTheOldPosition) {
  ColdCopy copy(first_);
  shop_.sql = first_.connect();
  shop_.order(3000);
  shop_.expectExact();
  // That makes checkpoints which hold what is about to be undone.
  for (const std::string stream : {"totals", "taken", "late", "named"}) {
    for (const char* action : {" PAUSE", " RESUME"})
      executeStream(shop_.sql, "ALTER STREAM " + stream + action);
  }
  service_.stop();
  const std::string end = valueOf(shop_.sql, "SELECT pg_current_wal_lsn()");
  copy.putBack();
  shop_.sql = first_.connect();
  do {
    shop_.order(700);
  } while (valueOf(shop_.sql, "SELECT pg_current_wal_lsn() > '" + end + "'") != "t");
  service_.start();
  EXPECT_TRUE(waitUntil([&] { return service_.log().find("there is a gap") != std::string::npos; }));
  EXPECT_EQ(shop_.difference("totals"), "");
  // The copy's slot has all that the copy's tables lack, but the stream cannot always tell that it has missed
  // nothing.
  if (!shop_.difference("taken").empty()) shop_.expectGap("taken");
  executeStream(shop_.sql, "REFRESH STREAM taken DISCARD HISTORY");
  for (const std::string stream : {"late", "named"}) {
    shop_.expectGap(stream);
    executeStream(shop_.sql, "REFRESH STREAM " + stream + " DISCARD HISTORY");
  }
  shop_.order();
  shop_.expectExact();
}

TEST_F(OtherServer, DumpAndRestore) {
  const Cluster second;
  restoreInto(second);
  shop_.order();
  const Service fresh(second.conninfo());
  shop_.expectRuleForGaps(false);
  if (HasFailure()) std::cerr << fresh.log();
}

TEST_F(OtherServer, PausedStreamIsGuardedAndResumesAfterARestore) {
  shop_.sql.execute(
      "CREATE TYPE size AS ENUM ('small'); CREATE TABLE sizes (gone int, size size PRIMARY KEY); "
      "CREATE TABLE sold (size size);ALTER TABLE sizes DROP gone; "
      "INSERT INTO sizes VALUES ('small'); INSERT INTO sold VALUES ('small')");
  executeStream(shop_.sql,
                "CREATE STREAM s AS (SELECT size, count(*) FROM STREAMING INSERT sold"
                " JOIN sizes USING (size) GROUP BY 1)");
  executeStream(shop_.sql, "ALTER STREAM s PAUSE");
  const Cluster second;
  restoreInto(second);
  const Service fresh(second.conninfo());
  ASSERT_TRUE(becomesTrue(shop_.sql,
                          "SELECT revision > 0 AND revision = planned_revision"
                          " FROM domino_private.streams WHERE relation = 's'::regclass"));
  EXPECT_THAT(errorOf(shop_.sql, "ALTER TYPE size RENAME VALUE 'small' TO 'tiny'"),
              HasSubstr("would break stream"));
  EXPECT_THAT(errorOf(shop_.sql, call("ALTER STREAM s RESUME")), HasSubstr("gap"));
  executeStream(shop_.sql, "ALTER STREAM s RESUME");
  shop_.sql.execute("INSERT INTO sold VALUES ('small')");
  EXPECT_EQ(streamDifference(shop_.sql, "s", "SELECT size, count(*) FROM sold GROUP BY 1"), "")
      << fresh.log();
}

}  // namespace
}  // namespace domino::testing
