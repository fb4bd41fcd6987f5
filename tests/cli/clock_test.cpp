// What users see of a stream's clock, and what it costs.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class Clock : public Served {
 protected:
  Clock() {
    sql_.execute(R"(
        SET domino.dialect = extended;
        CREATE TABLE visits (id int, page int, at timestamptz);
        INSERT INTO visits SELECT n, n % 5, now() - n * interval '1 hour' + interval '30 min' FROM generate_series(1, 2000) n)");
  }

  std::string of(const std::string& stream, const std::string& value) {
    return valueOf(sql_, "SELECT " + value + " FROM domino.streams WHERE name = '" + stream + "'");
  }
};

TEST_F(Clock, VerifyComparesAtIt) {
  sql_.execute(R"(
      CREATE VIEW ages AS SELECT id, now() - at AS old, age(at), localtimestamp(3), current_time FROM visits;
      CREATE FUNCTION since(at timestamptz) RETURNS interval STABLE RETURN now() - since.at;
      CREATE FUNCTION stamps(wanted int) RETURNS TABLE (id int, age interval) LANGUAGE sql
        AS 'SELECT id, since(at) FROM visits WHERE page = wanted')");
  executeStream(sql_, "CREATE STREAM viewed AS (SELECT *, now() FROM STREAMING ages, now() moment)");
  executeStream(
      sql_, "CREATE STREAM called AS (SELECT s.* FROM STREAMING visits v, stamps(v.page) s WHERE v.id = 1)");
  const std::string clock = of("viewed", "clock");
  EXPECT_THAT(domino({"verify"}),
              AllOf(HasSubstr("viewed: ok, 2000 rows"), HasSubstr("called: ok, 400 rows")));
  EXPECT_EQ(of("viewed", "clock"), clock);
  EXPECT_EQ(valueOf(sql_, "SELECT DISTINCT now FROM viewed"), clock);
  sql_.execute("SET domino.internal_modify = on; UPDATE called SET age = age + '1 ms' WHERE id = 1");
  EXPECT_THAT(domino({"verify", "called"}, 1), HasSubstr("2 rows differ"));
}

TEST_F(Clock, HasAPeriodOnlyWhereRowsAreRecomputed) {
  const std::string create = "SET domino.dialect = extended; CREATE STREAM ";
  EXPECT_THAT(script(create + "s AS (SELECT count(*), now() FROM STREAMING visits);"),
              HasSubstr("every 00:01:00"));
  EXPECT_THAT(
      script(create + "w AS (SELECT id FROM STREAMING visits WHERE at > now()) WITH (clock = '1 s');"),
      HasSubstr("has no effect"));
  const std::string clock = of("s", "clock");
  sql_.execute("INSERT INTO visits VALUES (0, 0, now())");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT count = 2001 FROM s"));
  EXPECT_EQ(of("s", "clock"), clock);
  EXPECT_TRUE(becomesTrue(
      sql_, "SELECT clock > (SELECT at FROM visits WHERE id = 0) FROM domino.streams WHERE name = 'w'"));

  executeStream(sql_, "ALTER STREAM s SET (clock = '100 ms')");
  for (int move = 0; move < 3; ++move)
    ASSERT_TRUE(becomesTrue(sql_, "SELECT now > '" + valueOf(sql_, "SELECT clock_timestamp()") + "' FROM s"));
}

TEST_F(Clock, StandsWhileNothingIsDue) {
  executeStream(
      sql_, "CREATE STREAM idle AS (SELECT id FROM STREAMING visits WHERE at > now() - interval '1 day')");
  const std::string before = of("idle", "(clock, position)");
  // Another stream tells that the service has looked at the time again and again.
  executeStream(
      sql_, "CREATE STREAM busy AS (SELECT count(*), now() FROM STREAMING visits) WITH (clock = '100 ms')");
  ASSERT_TRUE(becomesTrue(sql_, "SELECT now > '" + valueOf(sql_, "SELECT now() + '1 s'") + "' FROM busy"));
  EXPECT_EQ(of("idle", "(clock, position)"), before);
}

TEST_F(Clock, IsNotSetByAnotherServer) {
  executeStream(sql_,
                "CREATE STREAM s AS (SELECT id FROM STREAMING visits WHERE at > now() - interval '1 day')");
  sql_.execute(
      "SELECT pg_replication_origin_create('other'); SELECT pg_replication_origin_session_setup('other')");
  sql_.execute(
      "BEGIN; SELECT pg_replication_origin_xact_setup('0/1', now() + '1 year'); "
      "INSERT INTO visits VALUES (0, 0, now()); COMMIT");
  sql_.execute("SELECT pg_replication_origin_session_reset(); SELECT pg_replication_origin_drop('other')");
  EXPECT_EQ(streamDifference(sql_, "s", "SELECT id FROM visits WHERE at > now() - interval '1 day'"), "");
}

TEST_F(Clock, SparesTheBackfillAndTheStateTheOldRows) {
  sql_.execute(R"(
      CREATE TABLE pages AS SELECT generate_series(0, 4) AS page;
      CREATE TABLE parted (LIKE visits) PARTITION BY RANGE (at);
      CREATE TABLE old PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (now() - interval '30 days');
      CREATE TABLE new PARTITION OF parted DEFAULT;
      INSERT INTO parted TABLE visits;
      SELECT pg_stat_force_next_flush())");
  const std::string scans = "SELECT seq_scan FROM pg_stat_user_tables WHERE relname = ";
  const std::string old = valueOf(sql_, scans + "'old'");
  const std::string fresh = valueOf(sql_, scans + "'new'");
  executeStream(sql_,
                "CREATE STREAM s AS (SELECT id FROM STREAMING parted"
                " JOIN pages USING (page) WHERE now() - at < '1 day')");
  EXPECT_THAT(script("EXPLAIN STREAM s;"), ::testing::ContainsRegex("can reach [^\n]*rows: 24"));
  // A backend reports its counts when it ends, at the latest.
  service_.stop();
  ASSERT_TRUE(becomesTrue(sql_, "SELECT (" + scans + "'new') > " + fresh));
  EXPECT_EQ(valueOf(sql_, scans + "'old'"), old);
}

}  // namespace
}  // namespace domino::testing
