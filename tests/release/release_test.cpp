// The present program goes on from the files that a release left when it was killed.
//
// scripts/update-release-archive made them from tables.sql and streams.sql. The streams have taken the rounds
// of changes up to 2; round 3 is in the TLog, and round 4 only in the WAL.

#include <gmock/gmock.h>

#include "tests/support/compare.h"
#include "tests/support/service.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::Not;

class Release : public ::testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cerr << log();
  }

  /// Gives the server's data directory.
  std::filesystem::path unpack() const {
    const Outcome unpacked = run({"tar", "--extract", "--no-same-owner", "--file",
                                  "tests/release/release.tar.xz", "--directory", folder_.path()});
    if (unpacked.status != 0) throw std::runtime_error("cannot unpack the release:\n" + unpacked.output);
    return folder_.path() / "server";
  }

  void serve() {
    service_.emplace(std::vector<std::string>{dominoProgram(), "serve", "--db", cluster_.conninfo(),
                                              "--data-dir", folder_.path() / "domino"},
                     ProcessOptions{.output = folder_.path() / "log"});
    ASSERT_TRUE(waitUntil([&] {
      return !service_->isRunning() || valueOf(sql_, "SELECT running FROM domino.workers") == "t";
    }));
    ASSERT_TRUE(service_->isRunning());
  }

  std::string log() const { return readFile(folder_.path() / "log"); }

  /// Kills the service, for a backend is sure to have reported what it read only when it has ended.
  std::string rowsReadFromSources() {
    service_.reset();
    sql_ = cluster_.connect();
    EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) = 1 FROM pg_stat_activity WHERE datname IS NOT NULL"));
    return valueOf(sql_,
                   "SELECT string_agg(relname || ' ' || seq_tup_read + coalesce(idx_tup_fetch, 0), ', '"
                   " ORDER BY relname) FROM pg_stat_user_tables"
                   " WHERE relname ~ '^(products|orders|payments|clicks|readings_.*|ratios|shares)$'");
  }

  std::string stoppedStreams() {
    return valueOf(sql_,
                   "SELECT string_agg(name || ' is ' || state, ', ' ORDER BY name) FROM domino.streams"
                   " WHERE state <> 'running'");
  }

  void expectExact() {
    sql_.execute("CALL domino.sync()");
    const pg::Result names = sql_.execute("SELECT viewname FROM pg_views WHERE schemaname = 'expected'");
    EXPECT_EQ(std::to_string(names.rows()), valueOf(sql_, "SELECT count(*) FROM domino.streams"));
    for (int i = 0; i < names.rows(); ++i) {
      const std::string name = names.text(i, 0);
      const pg::Result expected = sql_.execute("TABLE expected." + name);
      EXPECT_GT(expected.rows(), 0) << name;
      EXPECT_EQ(rowDifference(sql_.execute("TABLE " + name), expected), "") << name;
    }
    EXPECT_EQ(stoppedStreams(), "");
  }

  void expectToGoOn(bool runsInit) {
    ASSERT_EQ(valueOf(sql_, "SELECT max(round) FROM named"), "2");
    sql_.execute("UPDATE shares SET divisor = 7 WHERE divisor = 0");
    const std::string read = rowsReadFromSources();
    if (runsInit) {
      const Outcome installed = runDomino({"init", "--db", cluster_.conninfo()});
      ASSERT_EQ(installed.status, 0) << installed.output;
    }
    ASSERT_NO_FATAL_FAILURE(serve());
    sql_.execute("CALL domino.sync()");
    EXPECT_EQ(stoppedStreams(),
              "failed is failed, failed_late is failed, paused is paused, "
              "paused_named is paused, unstarted is paused");
    for (const std::string name : {"failed", "failed_late", "paused", "paused_named"})
      executeStream(sql_, "ALTER STREAM " + name + " RESUME");
    sql_.execute("CALL domino.sync()");
    EXPECT_EQ(rowsReadFromSources(), read);

    // This stream has yet to read its table, which shows that a reading would have been seen.
    ASSERT_NO_FATAL_FAILURE(serve());
    executeStream(sql_, "ALTER STREAM unstarted RESUME");
    sql_.execute("CALL domino.sync()");
    EXPECT_NE(rowsReadFromSources(), read);

    ASSERT_NO_FATAL_FAILURE(serve());
    expectExact();
    const std::string skipped = "SELECT string_agg(name || ' ' || sqlstate, ', ') FROM domino.stream_errors";
    EXPECT_EQ(valueOf(sql_, skipped), "skipping 22012");
    sql_.execute("UPDATE ratios SET divisor = 9 WHERE divisor = 0");
    sql_.execute("CALL change(5)");
    expectExact();
    EXPECT_EQ(valueOf(sql_, skipped), "");

    // Nearly every row that the release stored is retracted.
    sql_.execute(
        "DELETE FROM orders WHERE id > 10; DELETE FROM payments; DELETE FROM clicks; DELETE FROM readings");
    sql_.execute("CALL change(6)");
    expectExact();
    EXPECT_THAT(log(), Not(ContainsRegex("gap|drifted|reads its tables again|error:")));
  }

  TemporaryFolder folder_;
  Cluster cluster_{{.programs = kDebian15, .data = unpack()}, {"autovacuum=off"}};
  pg::Connection sql_ = cluster_.connect();
  std::optional<Process> service_;
};

TEST_F(Release, GoesOnWithServeAlone) {
  expectToGoOn(false);
}

TEST_F(Release, GoesOnAfterInit) {
  expectToGoOn(true);
}

}  // namespace
}  // namespace domino::testing
