// domino.alter_source beside the service's own looks at the catalog.
#include <future>

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

using Widening = Served;

TEST_F(Widening, ALookThatOverlapsItTakesItForNoUnseenRewrite) {
  sql_.execute("CREATE TABLE t (id int PRIMARY KEY, k int); CREATE TABLE d AS SELECT 1 AS k");
  executeStream(sql_, "CREATE STREAM s AS (SELECT k, count(*) FROM STREAMING t JOIN d USING (k) GROUP BY k)");
  sql_.execute("CALL domino.sync()");
  service_.stop();
  // The next look has new files to note.
  sql_.execute("TRUNCATE t");

  pg::Connection migration = database_.connect(), looker = database_.connect();
  migration.execute("BEGIN; CALL domino.alter_source('ALTER TABLE t ALTER id TYPE bigint')");
  auto look =
      std::async(std::launch::async, [&] { looker.execute("SELECT domino_private.follow_rewrite('t')"); });
  EXPECT_TRUE(becomesTrue(sql_, "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted"));
  migration.execute("INSERT INTO t VALUES (5000000000, 1); COMMIT");
  look.get();

  service_.start();
  sql_.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(sql_, "SELECT last_error FROM domino.streams"), "");
  EXPECT_EQ(valueOf(sql_, "SELECT count FROM s"), "1");
}

}  // namespace
}  // namespace domino::testing
