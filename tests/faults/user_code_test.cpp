// No user's code runs as the service's role, by whatever way the server comes to call it.

#include "tests/faults/managed_host.h"
#include "tests/faults/page.h"

namespace domino::testing {
namespace {

/// All of the user's code calls witness(), which writes to the server's log if it runs as another role.
class UserCode : public Privileges {
 protected:
  void SetUp() override {
    app_.execute(R"(
        CREATE FUNCTION witness(place text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog AS $$
        BEGIN
          IF current_user <> 'app' THEN RAISE LOG '% ran as %', place, current_user; END IF;
          RETURN true;
        END $$)");
  }

  /// The first of the witness's lines about the service's role.
  std::string trespass() {
    host_.as("guest").execute("SELECT public.witness('a trial')");
    const std::string log = host_.log();
    EXPECT_NE(log.find("a trial ran as guest"), std::string::npos);
    const size_t found = log.find(" ran as domino");
    if (found == std::string::npos) return "";
    const size_t line = log.rfind('\n', found) + 1;
    return log.substr(line, found - line + 600);
  }

  /// Operators in schema public, which win where it comes before pg_catalog.
  void shadowEquality() {
    for (const std::string type : {"int4", "int8", "oid", "text", "name", "pg_lsn", "tid", "\"char\""}) {
      const std::string sides = "(" + type + ", " + type + ")";
      app_.execute(
          "CREATE FUNCTION same" + sides +
          " RETURNS boolean IMMUTABLE RETURN witness('an operator') AND $1 OPERATOR(pg_catalog.=) $2");
      app_.execute("CREATE OPERATOR public.= (FUNCTION = same, LEFTARG = " + type + ", RIGHTARG = " + type +
                   ")");
    }
  }

  void runAsService(const std::string& command) {
    const Outcome outcome = runDomino({command, "--db", host_.conninfo("postgres", "domino")});
    EXPECT_EQ(outcome.status, 0) << command << ": " << outcome.output;
  }
};

/// Table t has a column for each way in which a value can hold a domain.
class DomainChecks : public UserCode {
 protected:
  void SetUp() override {
    UserCode::SetUp();
    app_.execute(R"(
        CREATE DOMAIN checked AS int CHECK (witness('the constraint on ' || VALUE::text));
        CREATE TYPE holder AS (v checked);
        CREATE DOMAIN wrapped AS holder;
        CREATE TYPE span AS RANGE (subtype = checked, multirange_type_name = spans);
        CREATE TABLE t (id int PRIMARY KEY, bare checked, list checked[], one holder, many holder[], deep wrapped,
                        span span, spans spans);
        CREATE PROCEDURE fill(low int, high int) LANGUAGE sql AS $$
          INSERT INTO t SELECT n, n, ARRAY[n], ROW(n)::holder, ARRAY[ROW(n)::holder], ROW(n)::holder, span(n, n + 1),
                               spans(span(n, n + 1)) FROM generate_series(low, high) n $$;
        CALL fill(1, 3))");
  }

  /// Through a backfill, a small step, a large one, a rebuild and a verification.
  void exercise(const std::string& query, const std::string& clauses = "") {
    executeStream(app_, "CREATE STREAM s AS (" + query + ") " + clauses);
    for (const char* change :
         {"CALL fill(4, 5); UPDATE t SET one = ROW(0) WHERE id = 1; DELETE FROM t WHERE id = 2",
          "CALL fill(6, 5000)", "DELETE FROM t WHERE id > 3"}) {
      app_.execute(change);
      EXPECT_EQ(streamDifference(app_, "s", withoutStreaming(query)), "") << change;
    }
    executeStream(app_, "REFRESH STREAM s");
    runAsService("verify");
    executeStream(app_, "DROP STREAM s");
  }
};

TEST_F(DomainChecks, RunAsTheOwnerInTheSink) {
  exercise("SELECT * FROM STREAMING t");
  exercise("SELECT * FROM STREAMING t", "PRIMARY KEY (id)");
  EXPECT_EQ(trespass(), "");
}

TEST_F(DomainChecks, RunAsTheOwnerForAFunctionsArguments) {
  app_.execute(
      "CREATE FUNCTION shown(checked, checked[], holder, holder[], wrapped, span, spans)"
      " RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN concat($1, $2, $3, $4, $5, $6, $7); END'");
  exercise("SELECT shown(bare, list, one, many, deep, span, spans), to_jsonb(many) FROM STREAMING t");
  EXPECT_EQ(trespass(), "");
}

TEST_F(DomainChecks, RunAsTheOwnerForConstantsAndCasts) {
  exercise(
      "SELECT id, '(7)'::holder AS constant, '{8}'::checked[] AS list, ('(' || id || ')')::holder AS made"
      " FROM STREAMING t");
  EXPECT_EQ(trespass(), "");
}

TEST_F(DomainChecks, RunAsTheOwnerWhenAFailingRowIsShown) {
  executeStream(app_, "CREATE STREAM s AS (SELECT 1 / id AS share, one, many, span FROM STREAMING t)");
  executeStream(app_,
                "CREATE STREAM lenient AS (SELECT 1 / id AS share, one, many, span FROM STREAMING t)"
                " WITH (on_error = skip)");
  app_.execute("CALL fill(0, 0)");
  EXPECT_TRUE(becomesTrue(app_, "SELECT state = 'failed' FROM domino.streams WHERE name = 's'"));
  EXPECT_TRUE(becomesTrue(app_, "SELECT count(*) = 1 FROM domino.stream_errors WHERE name = 'lenient'"));
  EXPECT_EQ(trespass(), "");
}

TEST_F(UserCode, OverloadsAreNotCalledForThePageOrTheCommands) {
  app_.execute(
      "CREATE FUNCTION public.to_jsonb(domino.streams) RETURNS jsonb"
      " RETURN CASE WHEN witness('to_jsonb') THEN pg_catalog.to_jsonb($1) END");
  shadowEquality();
  host_.connect().execute("ALTER DATABASE postgres SET search_path = public, pg_catalog");
  const Page page(service_);
  Shop shop(host_.as("app"));
  EXPECT_TRUE(page.comesToShow("/metrics", "totals"));
  EXPECT_TRUE(page.comesToShow("/state.json", "totals"));
  for (const char* command : {"init", "status", "verify"}) runAsService(command);
  service_.stop();
  app_.execute("DROP FUNCTION public.to_jsonb");
  runAsService("uninstall");
  EXPECT_EQ(trespass(), "");
}

TEST_F(UserCode, InAnIndexIsNotRunByABackfill) {
  app_.execute(
      "CREATE TABLE t (v int, right_given aclitem); INSERT INTO t VALUES (1, 'app=r/app'), (NULL, NULL);"
      "CREATE INDEX ON t (v) WHERE witness('an index')");
  executeStream(app_, "CREATE STREAM s AS (SELECT 1 AS one FROM STREAMING t)");
  EXPECT_EQ(streamDifference(app_, "s", "SELECT 1 FROM t"), "");
  EXPECT_THAT(errorOf(app_, call("CREATE STREAM r AS (SELECT right_given FROM STREAMING t)")),
              HasSubstr("as text"));
  EXPECT_EQ(trespass(), "");
}

TEST_F(UserCode, SearchPathThatAFunctionSetsGoesNoFurther) {
  service_.setFlags({"--workers", "1"});
  service_.restart();
  shadowEquality();
  app_.execute(R"(
      CREATE FUNCTION wander(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
        $$ BEGIN PERFORM set_config('search_path', 'public, pg_catalog', false); RETURN v; END $$;
      CREATE FUNCTION first_schema(int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS
        $$ BEGIN RETURN (current_schemas(true))[1]; END $$;
      CREATE FUNCTION wander_off() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN PERFORM public.wander(1); RETURN NULL; END $$;
      CREATE TABLE t (v int); INSERT INTO t VALUES (0))");
  executeStream(app_,
                "CREATE STREAM wandering AS (SELECT wander(v), wander(1) AS constant FROM STREAMING t)");
  executeStream(app_, "CREATE STREAM settled AS (SELECT v, first_schema(v) FROM STREAMING t)");
  app_.execute("CREATE TRIGGER wander AFTER INSERT ON wandering EXECUTE FUNCTION wander_off()");
  for (int round = 0; round < 5; ++round) {
    app_.execute("INSERT INTO t VALUES (0); UPDATE t SET v = v + 1");
    EXPECT_EQ(streamDifference(app_, "wandering", "SELECT v, 1 FROM t"), "");
    EXPECT_EQ(streamDifference(app_, "settled", "SELECT v, first_schema(v) FROM t"), "");
  }
  executeStream(app_, "REFRESH STREAM wandering");
  executeStream(app_, "DROP STREAM wandering");
  EXPECT_EQ(trespass(), "");
}

}  // namespace
}  // namespace domino::testing
