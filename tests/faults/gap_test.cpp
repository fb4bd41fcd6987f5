// Faults that lose changes or state.

#include "tests/faults/shop.h"
#include "tests/support/damage.h"

namespace domino::testing {
namespace {

class Gap : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_FALSE(service_.hasDied());
    if (HasFailure()) std::cerr << service_.log();
  }

  void expectOnlyLedgersLost() {
    shop_.order();
    service_.start();
    EXPECT_EQ(shop_.difference("totals"), "");
    EXPECT_EQ(shop_.difference("taken"), "");
    shop_.expectGap("named");
    shop_.expectGap("late");
  }

  Database database_;
  Service service_{database_};
  Shop shop_{database_.connect()};
};

TEST_F(Gap, DroppedSlot) {
  service_.stop();
  shop_.order();
  ASSERT_TRUE(becomesTrue(shop_.sql, "SELECT NOT running FROM domino.decoder"));
  shop_.sql.execute("SELECT pg_drop_replication_slot(slot) FROM domino.decoder");
  service_.start();
  shop_.expectRuleForGaps(true);
}

TEST_F(Gap, InvalidatedSlot) {
  service_.stop();
  shop_.sql.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0");
  shop_.sql.execute("SELECT pg_reload_conf()");
  EXPECT_TRUE(waitUntil([&] {
    shop_.order();
    shop_.sql.execute("SELECT pg_switch_wal(); CHECKPOINT");
    return valueOf(shop_.sql, "SELECT wal_status FROM domino.decoder") == "lost";
  }));
  shop_.sql.execute("ALTER SYSTEM RESET max_slot_wal_keep_size");
  shop_.sql.execute("SELECT pg_reload_conf()");
  service_.start();
  shop_.expectRuleForGaps(true);
}

TEST_F(Gap, LostDataDirectory) {
  service_.stop();
  remove_all(service_.dataDirectory());
  expectOnlyLedgersLost();
}

TEST_F(Gap, CorruptState) {
  service_.stop();
  for (const std::filesystem::path& file : filesOf(service_, "state")) corrupt(file, 30);
  expectOnlyLedgersLost();
}

/// Damages every tenth of each segment, and spares its header.
void corruptTLog(const Service& service) {
  for (const std::filesystem::path& file : filesOf(service, "tlog")) {
    for (int percent = 10; percent <= 100 && file.extension() == ".tlog"; percent += 10)
      corrupt(file, percent);
  }
}

TEST_F(Gap, CorruptTLogThatAnInsertOnlyStreamHasPassed) {
  for (int i = 0; i < 20; ++i) {
    shop_.sql.execute("UPDATE products SET name = name");
    shop_.sql.execute("CALL domino.sync()");
  }
  service_.stop();
  corruptTLog(service_);
  remove_all(service_.dataDirectory() / "state");
  shop_.order();
  service_.start();
  EXPECT_EQ(shop_.difference("totals"), "");
  EXPECT_EQ(shop_.difference("taken"), "");
}

class UnconfirmedTLog : public Gap {
 protected:
  void SetUp() override {
    // The slot waits for an insert-only stream, and that for the lock.
    pg::Connection locker = database_.connect();
    locker.execute("BEGIN; LOCK taken");
    for (int i = 0; i < 3; ++i) {
      shop_.order(1000);
      shop_.sql.execute("CALL domino.sync('totals')");
    }
    service_.stop();
    locker.execute("COMMIT");
    if (valueOf(shop_.sql, "SELECT bool_and(behind) FROM domino_private.streams") == "t")
      GTEST_SKIP() << "this run took longer than the slot waits";
  }

  void expectNothingLost() {
    service_.start();
    EXPECT_EQ(shop_.difference("totals"), "");
    EXPECT_EQ(shop_.difference("taken"), "");
  }
};

TEST_F(UnconfirmedTLog, IsReadAgainIfCorrupt) {
  corruptTLog(service_);
  expectNothingLost();
}

TEST_F(UnconfirmedTLog, IsReadAgainIfRemoved) {
  for (const std::filesystem::path& file : filesOf(service_, "tlog")) {
    if (file.extension() == ".tlog") remove(file);
  }
  expectNothingLost();
}

TEST_F(Gap, CorruptTLogThatMayHideAPurge) {
  const std::string query = "SELECT product, count(*) FROM STREAMING orders GROUP BY 1";
  executeStream(shop_.sql, "CREATE STREAM kept AS (" + query + ") WITH (on_purge = keep)");
  shop_.sql.execute("SELECT domino.purge(); DELETE FROM orders");
  shop_.sql.execute("CALL domino.sync()");
  executeStream(shop_.sql, "ALTER STREAM kept PAUSE");
  for (int i = 0; i < 20; ++i) shop_.order(1000);
  const std::string end = valueOf(shop_.sql, "SELECT pg_current_wal_lsn()");
  ASSERT_TRUE(becomesTrue(shop_.sql, "SELECT confirmed >= '" + end + "' FROM domino.decoder"));
  service_.stop();
  // Damage to rows alone would still show that there was no purge.
  for (const std::filesystem::path& file : filesOf(service_, "tlog")) {
    if (file.extension() == ".tlog") resize_file(file, file_size(file) / 2);
  }
  service_.start();
  EXPECT_THAT(errorOf(shop_.sql, call("ALTER STREAM kept RESUME")), HasSubstr("may hide a purge"));
  executeStream(shop_.sql, "ALTER STREAM kept RESUME");
  shop_.sql.execute("CALL domino.sync('kept')");
  EXPECT_EQ(valueOf(shop_.sql, "SELECT sum(count) FROM kept"), "20100");
}

TEST_F(Gap, CorruptTLogThatAStreamNeeds) {
  for (const std::string name : {"totals", "taken", "named", "late"})
    executeStream(shop_.sql, "ALTER STREAM " + name + " PAUSE");
  for (int i = 0; i < 20; ++i) shop_.order(1000);
  const std::string end = valueOf(shop_.sql, "SELECT pg_current_wal_lsn()");
  ASSERT_TRUE(becomesTrue(shop_.sql, "SELECT confirmed >= '" + end + "' FROM domino.decoder"));
  service_.stop();
  for (const std::filesystem::path& file : filesOf(service_, "tlog")) {
    if (file.extension() == ".tlog") corrupt(file, 50);
  }
  service_.start();
  for (const std::string name : {"totals", "named"})
    executeStream(shop_.sql, "ALTER STREAM " + name + " RESUME");
  for (const std::string name : {"taken", "late"}) {
    EXPECT_THAT(errorOf(shop_.sql, call("ALTER STREAM " + name + " RESUME")), HasSubstr("gap"));
  }
  shop_.expectRuleForGaps(true);
}

TEST_F(Gap, PausedStreamPinsNoWalAndLosesItsPlacePastTheKeepSize) {
  service_.setFlags({"--tlog-keep-size", "1MB"});
  service_.restart();
  executeStream(shop_.sql,
                "CREATE STREAM dormant AS (SELECT product, count(*) FROM STREAMING orders GROUP BY 1)");
  for (const std::string name : {"dormant", "late"})
    executeStream(shop_.sql, "ALTER STREAM " + name + " PAUSE");
  const std::string paused = valueOf(shop_.sql, "SELECT pg_current_wal_lsn()");
  ASSERT_TRUE(waitUntil([&] {
    shop_.order(5000);
    shop_.sql.execute("CALL domino.sync()");
    return valueOf(shop_.sql,
                   "SELECT first_position > '" + paused + "'::pg_lsn + 1000000 FROM domino.tlog") == "t";
  }));
  executeStream(shop_.sql, "ALTER STREAM dormant RESUME");
  EXPECT_EQ(streamDifference(shop_.sql, "dormant", "SELECT product, count(*) FROM orders GROUP BY 1"), "");
  EXPECT_THAT(errorOf(shop_.sql, call("ALTER STREAM late RESUME")), HasSubstr("gap"));
  for (const std::string name : {"totals", "taken", "named"}) EXPECT_EQ(shop_.difference(name), "");
}

}  // namespace
}  // namespace domino::testing
