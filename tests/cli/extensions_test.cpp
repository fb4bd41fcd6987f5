// The aggregates of extensions, which Debian packages for its own server.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

TEST(Extensions, TheirAggregatesAgreeWithTheServer) {
  Cluster cluster({.programs = kDebian15}, {});
  const Database database(cluster);
  const Service service(database);
  pg::Connection sql = database.connect();
  sql.execute(
      "CREATE EXTENSION hll; CREATE EXTENSION tdigest;"
      " SET domino.dialect = extended; CREATE TABLE t (id int PRIMARY KEY, g int, v float8); "
      "INSERT INTO t SELECT i, i % 3, i % 7 FROM generate_series(1, 30) i");
  const std::string queries[] = {
      "SELECT g, hll_add_agg(hll_hash_integer(id))::text AS sketch, "
      "hll_cardinality(hll_add_agg(hll_hash_integer(v::int), 10)) AS n,"
      " tdigest_percentile(v, 100, 0.5) AS median FROM STREAMING t GROUP BY g",
      "SELECT hll_cardinality(hll_union_agg(h)) AS n, tdigest_percentile(d, 0.9) AS high FROM (SELECT "
      "hll_add_agg(hll_hash_integer(id)) AS h, tdigest(v, 100) AS d FROM STREAMING t GROUP BY g) parts",
      "SELECT id, #hll_add_agg(hll_hash_integer(id)) OVER (PARTITION BY g"
      " ORDER BY id) AS n FROM STREAMING t"};
  for (const std::string& query : queries) {
    executeStream(sql, "CREATE STREAM s AS (" + query + ")");
    sql.execute("DELETE FROM t WHERE id = (SELECT min(id) FROM t); UPDATE t SET g = g + 1 WHERE id % 5 = 0");
    EXPECT_EQ(streamDifference(sql, "s", withoutStreaming(query)), "") << query;
    executeStream(sql, "DROP STREAM s");
  }
}

}  // namespace
}  // namespace domino::testing
