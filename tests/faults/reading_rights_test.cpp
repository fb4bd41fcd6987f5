// Nobody learns from Domino what they may not read in the tables.

#include "tests/faults/managed_host.h"
#include "tests/faults/page.h"

namespace domino::testing {
namespace {

using ::testing::AllOf;

/// `guest` may run stream statements, but owns no source.
class ReadingRights : public Privileges {
 protected:
  void SetUp() override { superuser_.execute("GRANT domino_admin TO guest; GRANT guest TO domino"); }

  pg::Connection superuser_ = host_.connect();
  pg::Connection guest_ = host_.as("guest");
};

class LostRight : public ReadingRights {
 protected:
  void SetUp() override {
    ReadingRights::SetUp();
    superuser_.execute(R"(
        CREATE ROLE reader ROLE guest; CREATE SCHEMA pay AUTHORIZATION app; SET ROLE app;
        CREATE TABLE pay.wages (id serial PRIMARY KEY, team int DEFAULT 1, amount int DEFAULT 5);
        CREATE TABLE pay.teams AS SELECT 1 AS team, 'red' AS name;
        GRANT USAGE ON SCHEMA pay TO reader; GRANT SELECT ON pay.wages, pay.teams TO reader; RESET ROLE)");
    executeStream(app_, "CREATE STREAM own AS (SELECT id, amount FROM STREAMING pay.wages)");
    for (const auto& [name, query] : queries_)
      executeStream(guest_, "CREATE STREAM " + name + " AS (" + query + ")");
  }

  /// The guest's streams take no row between the two statements, and miss none in the end.
  void expectStopBetween(const std::string& revoke, const std::string& grant) {
    SCOPED_TRACE(revoke);
    superuser_.execute(revoke);
    app_.execute("CALL domino.sync()");
    const std::string id = valueOf(app_, "INSERT INTO pay.wages DEFAULT VALUES RETURNING id");
    EXPECT_EQ(streamDifference(app_, "own", "SELECT id, amount FROM pay.wages"), "");
    for (const auto& [name, query] : queries_) {
      EXPECT_THAT(status(name), AllOf(HasSubstr("failed"), HasSubstr("permission denied")));
      EXPECT_THAT(errorOf(guest_, call("ALTER STREAM " + name + " RESUME")), HasSubstr("permission denied"));
      EXPECT_THAT(errorOf(guest_, call("REFRESH STREAM " + name + " DISCARD HISTORY")),
                  HasSubstr("permission denied"));
      EXPECT_EQ(valueOf(guest_, "SELECT id FROM " + name + " WHERE id = " + id), "");
    }
    superuser_.execute(grant);
    for (const auto& [name, query] : queries_) {
      executeStream(guest_, "ALTER STREAM " + name + " RESUME");
      EXPECT_EQ(streamDifference(guest_, name, withoutStreaming(query)), "") << status(name);
    }
  }

  std::string status(const std::string& name) {
    return valueOf(
        guest_, "SELECT concat_ws(': ', state, last_error) FROM domino.streams WHERE name = '" + name + "'");
  }

  std::map<std::string, std::string> queries_ = {
      {"mirrored", "SELECT id, amount FROM STREAMING pay.wages"},
      {"named", "SELECT id, amount, name FROM STREAMING INSERT pay.wages JOIN pay.teams USING (team)"},
  };
};

TEST_F(LostRight, FailsAStreamUntilItIsBack) {
  expectStopBetween("REVOKE SELECT ON pay.wages FROM reader", "GRANT SELECT ON pay.wages TO reader");
  expectStopBetween("REVOKE reader FROM guest", "GRANT reader TO guest");
  expectStopBetween("ALTER TABLE pay.wages ENABLE ROW LEVEL SECURITY",
                    "ALTER TABLE pay.wages DISABLE ROW LEVEL SECURITY");
  expectStopBetween("REVOKE SELECT ON pay.wages FROM reader; GRANT SELECT (id, team) ON pay.wages TO reader",
                    "GRANT SELECT ON pay.wages TO reader");
}

TEST_F(LostRight, CountsForADimensionAndWithEventTriggers) {
  ASSERT_EQ(runDomino({"init", "--db", host_.conninfo()}).status, 0);
  queries_.erase("mirrored");
  expectStopBetween("REVOKE SELECT ON pay.teams FROM reader", "GRANT SELECT ON pay.teams TO reader");
  EXPECT_EQ(streamDifference(guest_, "mirrored", "SELECT id, amount FROM pay.wages"), "");
}

TEST_F(LostRight, LetsNoRowThroughThatCameWhileTheServiceWasStopped) {
  service_.stop();
  superuser_.execute("REVOKE reader FROM guest");
  app_.execute("INSERT INTO pay.wages DEFAULT VALUES");
  service_.start();
  app_.execute("CALL domino.sync()");
  for (const auto& [name, query] : queries_) {
    EXPECT_THAT(status(name), HasSubstr("permission denied"));
    EXPECT_EQ(valueOf(guest_, "SELECT count(*) FROM " + name), "0");
  }
}

constexpr const char* kSecret = "swordfish";

TEST_F(ReadingRights, FailingRowShowsOnlyToReadersOfItsTables) {
  const Page page(service_);
  app_.execute(R"(
      CREATE TABLE logins (id int PRIMARY KEY, word text);
      CREATE TABLE sites (id int); INSERT INTO sites VALUES (1); GRANT SELECT ON sites TO guest;
      CREATE FUNCTION vetted(v text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS
        $$ BEGIN RAISE 'bad word %', v USING DETAIL = v, HINT = v; END $$)");
  // The value is in the row alone, in a compiled cast's message, in the server's, and in the sink's.
  for (const std::string definition :
       {"divided AS (SELECT word, 1 / (id - 1) AS share FROM STREAMING logins)",
        "parsed AS (SELECT word::int FROM STREAMING logins JOIN sites USING (id))",
        "raised AS (SELECT vetted(word) FROM STREAMING logins)",
        "keyed AS (SELECT word FROM STREAMING logins) PRIMARY KEY (word)",
        "lenient AS (SELECT word::int FROM STREAMING logins) WITH (on_error = skip)"}) {
    executeStream(app_, "CREATE STREAM " + definition);
  }
  app_.query("INSERT INTO logins VALUES (1, $1), (2, $1)", {kSecret});
  ASSERT_TRUE(becomesTrue(app_, "SELECT count(*) = 4 FROM domino.streams WHERE state = 'failed'"));
  app_.execute("CALL domino.sync('lenient')");
  EXPECT_THAT(errorOf(app_, call("CREATE STREAM late AS (SELECT word::int FROM STREAMING logins)")),
              HasSubstr(kSecret));
  EXPECT_THAT(errorOf(app_, call("ALTER STREAM raised RESUME")), HasSubstr(kSecret));

  const std::string failures = "SELECT count(*) FROM domino.streams WHERE last_error LIKE '%swordfish%'";
  const std::string skipped = "SELECT string_agg(e::text, '') FROM domino.stream_errors e";
  EXPECT_EQ(valueOf(app_, failures), "4");
  EXPECT_THAT(valueOf(app_, skipped), HasSubstr(kSecret));
  EXPECT_EQ(valueOf(guest_, failures), "0");
  EXPECT_EQ(valueOf(guest_, "SELECT count(last_error) FROM domino.streams WHERE state = 'failed'"), "4");
  EXPECT_THAT(valueOf(guest_, skipped), AllOf(HasSubstr("22P02"), Not(HasSubstr(kSecret))));
  EXPECT_THAT(valueOf(guest_, "SELECT string_agg(r::text, '') FROM domino.requests r"),
              Not(HasSubstr(kSecret)));
  const std::string request = valueOf(app_, "SELECT max(id) FROM domino.requests");
  for (const std::string& statement :
       {"CALL domino.wait(" + request + ")", std::string("CALL domino.sync('raised')"),
        call("ALTER STREAM raised RESUME"), call("REFRESH STREAM raised")}) {
    EXPECT_THAT(errorOf(guest_, statement), Not(HasSubstr(kSecret))) << statement;
  }
  EXPECT_THAT(runDomino({"status", "--db", host_.conninfo("postgres", "guest")}).output,
              AllOf(HasSubstr("raised"), Not(HasSubstr(kSecret))));
  ASSERT_TRUE(page.comesToShow("/state.json", "division by zero"));
  EXPECT_THAT(page.get("/state.json"), Not(HasSubstr(kSecret)));
  EXPECT_THAT(service_.log(), AllOf(HasSubstr("raised"), Not(HasSubstr(kSecret))));

  app_.execute("GRANT SELECT ON logins TO guest");
  EXPECT_EQ(valueOf(guest_, failures), "4");
  app_.execute("ALTER TABLE logins ENABLE ROW LEVEL SECURITY");
  EXPECT_EQ(valueOf(guest_, failures), "0");
}

TEST_F(ReadingRights, ExplainNeedsThemForEverySource) {
  app_.execute("CREATE TABLE t (v int); CREATE TABLE d (v int); GRANT SELECT ON t TO guest");
  executeStream(app_, "CREATE STREAM s AS (SELECT v FROM STREAMING t JOIN d USING (v))");
  executeStream(app_, "EXPLAIN STREAM s");
  const std::string plans = "SELECT count(*) FROM domino.requests WHERE output LIKE '%sink%'";
  EXPECT_EQ(valueOf(app_, plans), "1");
  EXPECT_EQ(valueOf(guest_, plans), "0");
  EXPECT_THAT(errorOf(guest_, call("EXPLAIN STREAM s")), HasSubstr("permission denied"));
  app_.execute("GRANT SELECT ON d TO guest");
  EXPECT_EQ(errorOf(guest_, call("EXPLAIN STREAM s")), "");
}

}  // namespace
}  // namespace domino::testing
