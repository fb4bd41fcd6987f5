// Faults that lose nothing.

#include "tests/faults/shop.h"
#include "tests/support/damage.h"
#include "tests/support/relay.h"

namespace domino::testing {
namespace {

class Recovery : public ::testing::Test {
 protected:
  void TearDown() override {
    EXPECT_FALSE(service_.hasDied());
    if (HasFailure()) std::cerr << service_.log();
  }

  bool logs(const std::string& text) {
    return waitUntil([&] { return service_.log().find(text) != std::string::npos; });
  }

  Database database_;
  Service service_{database_};
  Shop shop_{database_.connect()};
};

TEST_F(Recovery, KilledServiceGoesOnWithoutReadingTheTables) {
  shop_.order();
  service_.kill();
  shop_.order();
  // A reader would wait for this lock.
  pg::Connection locker = database_.connect();
  locker.execute("BEGIN; LOCK orders, products IN ACCESS EXCLUSIVE MODE");
  service_.start();
  shop_.sql.execute("CALL domino.sync()");
  locker.execute("ROLLBACK");
  shop_.expectExact();
}

TEST_F(Recovery, KilledBackfillStartsAgain) {
  shop_.order(200000);
  const std::string query = "SELECT id, amount FROM STREAMING INSERT orders";
  const std::string id = valueOf(shop_.sql, "SELECT domino.submit('CREATE STREAM copy AS (" + query + ")')");
  ASSERT_TRUE(waitUntil([&] { return !shop_.status("copy").empty(); }));
  service_.restart();
  shop_.order();
  shop_.sql.execute("CALL domino.wait(" + id + ")");
  EXPECT_EQ(streamDifference(shop_.sql, "copy", withoutStreaming(query)), "");
}

TEST_F(Recovery, ServerRestartsAndCrashes) {
  for (const auto mode : {Cluster::Shutdown::Fast, Cluster::Shutdown::Immediate}) {
    shop_.order(5000);
    database_.cluster().stop(mode);
    EXPECT_TRUE(logs("waiting"));
    database_.cluster().start();
    shop_.sql = database_.connect();
    shop_.order();
    shop_.expectExact();
  }
}

TEST_F(Recovery, CommitOfUnknownOutcomeCountsOnce) {
  Relay relay(database_.cluster().socketDirectory());
  service_.setDatabase(relay.conninfo(database_.name()));
  service_.restart();
  for (int cuts = 1; cuts <= 6; ++cuts) {
    shop_.expectExact();
    relay.cutNextCommit();
    shop_.order();
    ASSERT_TRUE(waitUntil([&] { return relay.cuts() == cuts; }));
  }
  shop_.expectExact();
  service_.kill();
}

TEST_F(Recovery, DropOfUnknownOutcomeLeavesNoSlot) {
  Relay relay(database_.cluster().socketDirectory());
  service_.setDatabase(relay.conninfo(database_.name()));
  service_.restart();
  const std::string slots = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()";
  shop_.sql.execute("SET domino.default_version = 1");
  executeStream(shop_.sql, "CREATE STREAM loner AS (SELECT id FROM STREAMING orders)");
  ASSERT_TRUE(becomesTrue(shop_.sql, "SELECT (" + slots + ") = 2"));
  relay.cutNextDrop();
  executeStream(shop_.sql, "DROP STREAM loner");
  EXPECT_EQ(relay.cuts(), 1);
  EXPECT_TRUE(becomesTrue(shop_.sql, "SELECT (" + slots + ") = 1"));
  shop_.order();
  shop_.expectExact();
  service_.kill();
}

TEST_F(Recovery, FullDiskOnlyDelays) {
  limitFileSize(service_, 32 << 10);
  shop_.order(50000);
  EXPECT_TRUE(logs("File too large"));
  limitFileSize(service_, RLIM_INFINITY);
  shop_.order();
  shop_.expectExact();
  service_.restart();
  shop_.order();
  shop_.expectExact();
}

TEST_F(Recovery, AFailedWriteOfStateOnlyDelays) {
  const std::string query = "SELECT n % 7 AS day, max(md5(n::text)) AS last FROM STREAMING many GROUP BY 1";
  shop_.sql.execute("CREATE TABLE many AS SELECT generate_series(1, 20000) AS n");
  limitFileSize(service_, 200 << 10);
  shop_.sql.query("SELECT domino.submit($1)", {"CREATE STREAM latest AS (" + query + ")"});
  EXPECT_TRUE(logs("stored state"));
  limitFileSize(service_, RLIM_INFINITY);
  shop_.order();
  shop_.expectExact();
  EXPECT_EQ(streamDifference(shop_.sql, "latest", withoutStreaming(query)), "");
}

TEST_F(Recovery, StartOnAFullDiskWaitsForRoom) {
  shop_.order(5000);
  shop_.expectExact();
  service_.stop();
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit inherited{service_.log().size() + 400, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &inherited), 0);
  // The thread sanitizer maps a temporary file at the start, if it can make one.
  service_.start({"TMPDIR=/dev/null"});
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  EXPECT_TRUE(logs("waiting for room"));
  limitFileSize(service_, RLIM_INFINITY);
  shop_.order();
  shop_.expectExact();
}

TEST_F(Recovery, TornEndOfTheTLogIsReadAgain) {
  service_.kill();
  shop_.order();
  for (const std::filesystem::path& file : filesOf(service_, "tlog")) {
    if (file.extension() == ".tlog") std::ofstream(file, std::ios::app) << std::string(100, '\x5a');
  }
  service_.start();
  shop_.expectExact();
}

TEST_F(Recovery, CorruptObjectCodeIsCompiledAgain) {
  service_.stop();
  const auto files = filesOf(service_, "code");
  ASSERT_FALSE(files.empty());
  for (const std::filesystem::path& file : files) corrupt(file, 50);
  service_.start();
  shop_.order();
  shop_.expectExact();
}

TEST_F(Recovery, SecondServiceWaitsAndTakesOver) {
  Service second(database_);
  EXPECT_TRUE(waitUntil([&] { return second.log().find("another") != std::string::npos; })) << second.log();
  shop_.order();
  shop_.expectExact();
  service_.stop();
  shop_.order();
  EXPECT_EQ(shop_.difference("totals"), "");
  EXPECT_EQ(shop_.difference("taken"), "") << second.log();
}

TEST_F(Recovery, SecondServiceMayNotShareTheDataDirectory) {
  const Outcome second =
      runDomino({"serve", "--db", database_.conninfo(), "--data-dir", service_.dataDirectory()});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.output, HasSubstr("another"));
}

}  // namespace
}  // namespace domino::testing
