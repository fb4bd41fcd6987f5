// A commit reaches the service before other sessions can see it.

#include <thread>

#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

TEST(Visibility, FunctionReplacedByACommitThatAwaitsAStandbyIsNoticed) {
  Cluster cluster({"synchronous_commit=local"});
  Service service(cluster.conninfo());
  pg::Connection sql = cluster.connect();
  sql.execute(R"(
      CREATE TABLE numbers AS SELECT 1 AS n;
      CREATE FUNCTION shifted(int) RETURNS int IMMUTABLE RETURN $1 + 100)");
  executeStream(sql, "CREATE STREAM shifts AS (SELECT shifted(n) FROM STREAMING numbers)");
  awaitStandbys(sql, "absent");

  std::jthread replacing([&] {
    cluster.connect().execute(R"(
        SET synchronous_commit = on;
        CREATE OR REPLACE FUNCTION shifted(int) RETURNS int IMMUTABLE RETURN $1 + 200)");
  });
  EXPECT_TRUE(waitUntil([&] { return service.log().find("shifts waits for") != std::string::npos; }));
  awaitStandbys(sql, "");
  replacing.join();
  sql.execute("CALL domino.sync()");
  EXPECT_EQ(valueOf(sql, "TABLE shifts"), "201") << service.log();
}

}  // namespace
}  // namespace domino::testing
