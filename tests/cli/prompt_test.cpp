// The prompt, on a terminal.

#include <fcntl.h>
#include <unistd.h>

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class Terminal {
 public:
  Terminal(const std::vector<std::string>& command, const std::string& home)
      : descriptor_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
    if (grantpt(descriptor_) != 0 || unlockpt(descriptor_) != 0)
      throw std::runtime_error("there is no terminal");
    const std::string device = ptsname(descriptor_);
    process_.emplace(
        command,
        ProcessOptions{.output = device, .input = device, .environment = {"TERM=vt100", "HOME=" + home}});
  }
  ~Terminal() { close(descriptor_); }

  void type(std::string_view keys) const {
    EXPECT_EQ(write(descriptor_, keys.data(), keys.size()), std::ssize(keys));
  }

  /// Reads on until the text has appeared.
  ::testing::AssertionResult shows(const std::string& text) {
    const bool found = waitUntil([&] {
      std::array<char, 4096> buffer;
      for (ssize_t size = 0; (size = read(descriptor_, buffer.data(), buffer.size())) > 0;)
        unread_.append(buffer.data(), size);
      return unread_.find(text) != std::string::npos;
    });
    if (!found) return ::testing::AssertionFailure() << unread_;
    unread_.erase(0, unread_.find(text) + text.size());
    return ::testing::AssertionSuccess();
  }

  /// Types at the next prompt.
  void enter(std::string_view keys) {
    EXPECT_TRUE(shows("=> "));
    type(keys);
  }

  int wait() { return process_->wait(); }

 private:
  int descriptor_;
  std::optional<Process> process_;
  std::string unread_;
};

using Prompt = Served;

TEST_F(Prompt, EditsRemembersCancelsAndWatches) {
  createTotals();
  Terminal terminal({dominoProgram(), "sql", "--db", database_.conninfo()}, folder_.path());
  terminal.enter(
      "SELECT 6 * 8\x7f"
      "7;\n");
  EXPECT_TRUE(terminal.shows(" 42"));
  terminal.enter("\x1b[A\n");
  EXPECT_TRUE(terminal.shows(" 42"));
  terminal.enter("\\streams\n");
  EXPECT_TRUE(terminal.shows("running"));

  terminal.enter("SELECT pg_sleep(600);\n");
  ASSERT_TRUE(
      becomesTrue(sql_, "SELECT count(*) > 0 FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep(600%'"));
  terminal.type("\x03");
  EXPECT_TRUE(terminal.shows("canceling statement"));

  terminal.enter("SELECT sum(total) FROM s \\watch 0.05\n");
  EXPECT_TRUE(terminal.shows("  22"));
  sql_.execute("INSERT INTO t (k, v) VALUES (1, 90000)");
  EXPECT_TRUE(terminal.shows("90022"));
  terminal.type("\x03");
  terminal.enter("\\q\n");
  EXPECT_EQ(terminal.wait(), 0);
}

TEST_F(Prompt, ShowsTheProgressOfABackfill) {
  sql_.execute(
      "CREATE FUNCTION gated(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS"
      " 'BEGIN IF v IN (10000, 90000) THEN PERFORM pg_advisory_xact_lock_shared(v); END IF; RETURN v; END';"
      "CREATE TABLE t AS SELECT generate_series(1, 100000) AS v; ANALYZE t;"
      "SELECT pg_advisory_lock(10000), pg_advisory_lock(90000)");
  Terminal terminal({dominoProgram(), "sql", "--db", database_.conninfo()}, folder_.path());
  terminal.enter("CREATE STREAM s AS (SELECT gated(v) FROM STREAMING t);\n");
  EXPECT_TRUE(terminal.shows("%"));
  EXPECT_TRUE(terminal.shows(" of 100,000 rows read"));
  // The time left takes two different counts of rows.
  sql_.execute("SELECT pg_advisory_unlock(10000)");
  EXPECT_TRUE(terminal.shows(" left"));
  sql_.execute("SELECT pg_advisory_unlock(90000)");
  EXPECT_TRUE(terminal.shows("CREATE STREAM\r\n"));
}

}  // namespace
}  // namespace domino::testing
