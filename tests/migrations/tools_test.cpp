// Debian's Django, ActiveRecord and pg_partman.
#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

class Tools : public Served {
 protected:
  /// The programs connect by libpq's variables.
  std::string runTool(std::vector<std::string> command, const Database& database) {
    command.insert(
        command.begin(),
        {"/usr/bin/env", "PGHOST=" + database.cluster().socketDirectory().string(), "PGUSER=postgres",
         "PGDATABASE=" + database.name(), "PYTHONDONTWRITEBYTECODE=1",
         "PATH=" + std::filesystem::path(serverProgram("psql")).parent_path().string() + ":/usr/bin"});
    return outputOf(run(command));
  }

  /// The migrations have made, indexed and replaced a stream, and widened its source.
  static void expectMigrated(const Database& database) {
    pg::Connection sql = database.connect();
    sql.execute("INSERT INTO visits (page, seconds) VALUES ('a long name', 5000000000), ('a long name', 1)");
    EXPECT_EQ(streamDifference(
                  sql, "page_totals",
                  "SELECT page, count(*) AS visits, max(seconds) AS longest FROM visits GROUP BY page"),
              "");
    EXPECT_EQ(
        valueOf(
            sql,
            "SELECT count(*) FROM pg_indexes WHERE tablename = 'page_totals' AND indexname = 'by_visits'"),
        "1");
  }

  std::string dump_ = fileWith("");
  Database copy_;
};

TEST_F(Tools, Django) {
  runTool({"python3", "tests/migrations/django/migrate.py"}, database_);
  expectMigrated(database_);
  runTool({"pg_dump", "--schema-only", "--no-owner", "--no-privileges", "-f", dump_}, database_);
  runTool({"psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", dump_}, copy_);
  const Service service(copy_);
  expectMigrated(copy_);
}

TEST_F(Tools, ActiveRecord) {
  runTool({"ruby", "tests/migrations/active_record.rb", "migrate", dump_}, database_);
  expectMigrated(database_);
  EXPECT_THAT(runTool({"ruby", "tests/migrations/active_record.rb", "test", dump_}, copy_),
              HasSubstr("inside: 2, after: 0"));
  const Service service(copy_);
  expectMigrated(copy_);
}

TEST(Partman, RetentionReadsNoTableAndKeepsTotals) {
  Cluster cluster({.programs = kDebian15}, {});
  const Database database(cluster);
  const Service service(database);
  pg::Connection sql = database.connect();
  sql.execute(R"(
      CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman;
      CREATE TABLE usage (at timestamptz NOT NULL, tenant int, units int) PARTITION BY RANGE (at);
      SELECT partman.create_parent('public.usage', 'at', 'native', 'daily', p_start_partition => (current_date - 10)::text);
      INSERT INTO usage SELECT now() - i % 10 * interval '1 day', i % 3, i FROM generate_series(1, 1000) i)");
  const std::string query = "SELECT tenant, sum(units), max(units) FROM STREAMING usage GROUP BY tenant";
  executeStream(sql, "CREATE STREAM present AS (" + query + ")");
  executeStream(sql, "CREATE STREAM lifetime AS (" + query + ") WITH (on_purge = keep)");
  const std::string generations =
      "SELECT string_agg(generation::text, ' ' ORDER BY stream) FROM domino_private.progress";
  const std::string before = valueOf(sql, generations);
  sql.execute("CREATE TABLE everything AS " + withoutStreaming(query));

  for (const char* retention : {"retention = '7 days', retention_keep_table = true",
                                "retention = '3 days', retention_keep_table = false"}) {
    sql.execute(std::string("UPDATE partman.part_config SET premake = premake + 2, ") + retention);
    sql.execute("CALL partman.run_maintenance_proc()");
    EXPECT_EQ(streamDifference(sql, "present", withoutStreaming(query)), "");
    EXPECT_EQ(streamDifference(sql, "lifetime", "TABLE everything"), "");
  }
  EXPECT_LT(std::stoi(valueOf(sql, "SELECT count(*) FROM usage")), 600);
  EXPECT_EQ(valueOf(sql, generations), before);
}

}  // namespace
}  // namespace domino::testing
