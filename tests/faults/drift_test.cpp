// Drift as it shows outside the database, and drift that the service's machine could cause. The rest is in
// tests/cases/drift.

#include "tests/faults/page.h"
#include "tests/faults/shop.h"

namespace domino::testing {
namespace {

using Drift = ServedDatabase;

TEST_F(Drift, IsLoggedAndCounted) {
  const Page page(service_);
  sql_.execute("CREATE TABLE t (v int); INSERT INTO t VALUES (1), (2), (3)");
  executeStream(sql_, "CREATE STREAM emptied AS (SELECT v FROM STREAMING t)");
  sql_.execute("SET domino.internal_modify = on; DELETE FROM emptied; DELETE FROM t WHERE v = 1");
  ASSERT_EQ(streamDifference(sql_, "emptied", "TABLE t"), "");
  EXPECT_THAT(service_.log(), ::testing::ContainsRegex("emptied[^\n]*drifted"));
  const std::string metric =
      "domino_stream_drifts_total{database=\"" + database_.name() + "\",stream=\"emptied\"} 1\n";
  EXPECT_TRUE(page.comesToShow("/metrics", metric)) << page.get("/metrics");
}

TEST_F(Drift, TimeZoneRulesAreTheServers) {
  const TemporaryFolder none;
  const TemporaryFolder wrong;
  for (const char* zone : {"Europe/Berlin", "Asia/Tokyo"}) {
    create_directories((wrong.path() / zone).parent_path());
    copy_file("/usr/share/zoneinfo/America/Denver", wrong.path() / zone);
  }
  const std::string query =
      "SELECT at::date AS day, date_trunc('day', at) AS midnight, at + interval '1 day' AS tomorrow,"
      " at AT TIME ZONE 'Asia/Tokyo' AS there, clock::timestamptz AS here FROM STREAMING t";
  sql_.execute(
      "SET TimeZone = 'Europe/Berlin'; "
      "CREATE TABLE t (id serial PRIMARY KEY, at timestamptz, clock timestamp)");
  executeStream(sql_, "CREATE STREAM ledger AS (" + query + " WITH NO DATA)");

  // Each round retracts rows that the service took under other rules. The hours span both changes of the
  // clock, in years that the zone lists and in one that only its last rule covers.
  for (const std::filesystem::path& rules :
       {std::filesystem::path("/usr/share/zoneinfo"), wrong.path(), none.path()}) {
    service_.kill();
    service_.start({"TZDIR=" + rules.string()});
    executeStream(sql_, "CREATE STREAM fresh AS (" + query + ")");
    sql_.execute(
        "DELETE FROM t WHERE id % 2 = 0; INSERT INTO t (at, clock) SELECT clock AT TIME ZONE 'UTC', clock"
        " FROM unnest('{1945-05-23, 2024-03-30, 2024-10-26, 2100-03-27}'::timestamp[]) start, "
        "generate_series(start, start + '2 days', '30 minutes') clock");
    for (const char* stream : {"ledger", "fresh"})
      EXPECT_EQ(streamDifference(sql_, stream, withoutStreaming(query)), "") << stream << " with " << rules;
    executeStream(sql_, "DROP STREAM fresh");
  }
  EXPECT_THAT(service_.log(), Not(HasSubstr("drifted")));
}

}  // namespace
}  // namespace domino::testing
