// The stream statements, and scripts as people write them.

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

using Statements = Served;

TEST_F(Statements, AlterExplainRefreshAndDrop) {
  createTotals();
  script("ALTER STREAM s PAUSE; INSERT INTO t (k, v) VALUES (3, 1); CALL domino.sync()");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM s"), "2");
  EXPECT_THAT(errorOf(sql_, "CALL domino.sync('s')"), HasSubstr("paused"));
  script(
      "ALTER STREAM s RENAME TO r; ALTER STREAM r SET (on_error = skip, fillfactor = 50); "
      "ALTER STREAM r RESUME; ALTER STREAM r RENAME TO s");
  EXPECT_EQ(totalsDifference(), "");
  EXPECT_EQ(valueOf(sql_, "SELECT on_error FROM domino.streams"), "skip");
  EXPECT_THAT(valueOf(sql_, "SELECT reloptions FROM pg_class WHERE oid = 's'::regclass"),
              HasSubstr("fillfactor=50"));
  EXPECT_THAT(script("EXPLAIN STREAM s"), AllOf(HasSubstr("ggregate"), HasSubstr("rows")));

  const std::string versions = "SELECT string_agg(xmin::text, ',' ORDER BY k) FROM s";
  const std::string before = valueOf(sql_, versions);
  script("REFRESH STREAM s");
  EXPECT_EQ(valueOf(sql_, versions), before);

  script("CREATE STREAM a AS (SELECT v FROM STREAMING t); CREATE STREAM b AS (SELECT v FROM STREAMING a)");
  EXPECT_THAT(script("DROP STREAM a", 1), HasSubstr("CASCADE"));
  script(
      "DROP STREAM a CASCADE; DROP STREAM IF EXISTS b; DROP STREAM s KEEP TABLE; DELETE FROM s WHERE k = 1");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM domino.streams"), "0");
  EXPECT_EQ(valueOf(sql_, "SELECT count(*) FROM s"), "2");
}

TEST_F(Statements, SubmittedOnesRunOnlyAfterACommit) {
  createTotals();
  sql_.execute("BEGIN; SELECT domino.submit('DROP STREAM s'); ROLLBACK");
  const std::string id =
      valueOf(sql_, "SELECT domino.submit('CREATE STREAM x AS (SELECT nothing FROM STREAMING t)')");
  EXPECT_THAT(errorOf(sql_, "CALL domino.wait(" + id + ")"), HasSubstr("\"nothing\" does not exist"));
  EXPECT_EQ(valueOf(sql_, "SELECT string_agg(name, ',') FROM domino.streams"), "s");
  EXPECT_THAT(errorOf(sql_, "BEGIN;" + call("DROP STREAM s")), HasSubstr("domino.submit"));
}

TEST_F(Statements, BrokenKeyOrMissingPartitionFailsTheStreamAndLosesNothing) {
  createTotals();
  script(
      "CREATE STREAM keyed AS (SELECT v FROM STREAMING t) PRIMARY KEY (v) USING heap;"
      "CREATE STREAM parted AS (SELECT k, v FROM STREAMING t) WITH (paused = true) PARTITION BY LIST (k);"
      "CREATE TABLE low PARTITION OF parted FOR VALUES IN (1, 2); ALTER STREAM parted RESUME;"
      "INSERT INTO t (k, v) VALUES (3, 7), (3, 8); CALL domino.sync()");
  EXPECT_THAT(valueOf(sql_, "SELECT last_error FROM domino.streams WHERE name = 'keyed'"),
              HasSubstr("duplicate key value"));
  EXPECT_THAT(valueOf(sql_, "SELECT last_error FROM domino.streams WHERE name = 'parted'"),
              HasSubstr("no partition of relation"));
  script(
      "DELETE FROM t WHERE k = 2; CREATE TABLE rest PARTITION OF parted DEFAULT; "
      "ALTER STREAM keyed RESUME; ALTER STREAM parted RESUME");
  EXPECT_EQ(streamDifference(sql_, "keyed", "SELECT v FROM t"), "");
  EXPECT_EQ(streamDifference(sql_, "parted", "SELECT k, v FROM t"), "");
}

TEST_F(Statements, YMatrixScriptRunsAsItIs) {
  const std::string text = R"(
      CREATE TABLE readings (id int, v float8 ENCODING (compresstype = zstd)) USING MARS3 WITH (compresstype = 'zstd', compresslevel = 1) DISTRIBUTED BY (id) ORDER BY (id);
      SHOW mx_stream_default_version;
      SET mx_stream_default_version = 1;
      CREATE STREAM peaks (id, peak) AS (SELECT id, max(v) FROM STREAMING ALL readings GROUP BY id WITH DATA) USING MARS3 DISTRIBUTED BY (id);
      INSERT INTO readings VALUES (1, 2.5);
      CALL domino.sync();
      SELECT streamrelid::regclass || ' has version ' || version FROM mx_stream;
      SET mx_stream_internal_modify = on;
      UPDATE peaks SET peak = peak;)";
  EXPECT_THAT(script(text), AllOf(HasSubstr("NOTICE"), HasSubstr("peaks has version 1")));
  EXPECT_EQ(valueOf(sql_, "SELECT peak FROM peaks"), "2.5");
  EXPECT_THAT(outputOf(runDomino({"compile", fileWith(text)})), HasSubstr("max"));
}

TEST_F(Statements, CompileTakesADumpOrTheDatabase) {
  sql_.execute(
      "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE SCHEMA app; CREATE DOMAIN app.cents"
      " AS bigint CHECK (VALUE > 0);CREATE TABLE app.orders (id bigserial PRIMARY KEY, "
      "mood mood, amount app.cents DEFAULT 1) PARTITION BY RANGE (id);"
      "CREATE TABLE app.early PARTITION OF app.orders DEFAULT; CREATE INDEX ON app.orders (mood)");
  createTotals();
  const std::string dump = outputOf(run({serverProgram("pg_dump"), "--schema-only", database_.conninfo()}));
  const std::string stream =
      "CREATE STREAM x AS (SELECT mood, sum(amount) FROM STREAMING app.orders GROUP BY 1);";
  EXPECT_THAT(outputOf(runDomino({"compile", fileWith(dump + stream)})), HasSubstr("sum"));
  EXPECT_THAT(
      outputOf(runDomino({"compile",
                          fileWith(dump + "CREATE STREAM x AS (SELECT amuont FROM STREAMING app.orders)")}),
               1),
      AllOf(HasSubstr("^"), HasSubstr("amount")));
  const std::map<std::string, std::string> marks = {{"ir", "orders"},    {"delta", "orders"},
                                                    {"llvm", "define "}, {"asm", "ret"},
                                                    {"dot", "digraph"},  {"json", "\"format\""}};
  for (const auto& [emit, mark] : marks)
    EXPECT_THAT(domino({"compile", fileWith(stream), "--emit", emit}), HasSubstr(mark));
}

TEST_F(Statements, CompileChecksAMigrationOnStandardInput) {
  const std::string tables = "CREATE SCHEMA sales; CREATE TABLE sales.visits (page text);";
  const std::string file =
      fileWith(tables +
               "SET search_path = sales, public; "
               "CALL domino.execute('CREATE STREAM a AS (SELECT page FROM STREAMING visits)');"
               "\nSELECT domino.submit($x$ CREATE STREAM b AS (SELECT pgae FROM STREAMING visits) $x$)");
  const auto matcher = AllOf(HasSubstr("sink a"), HasSubstr("<stdin>:2:53"), HasSubstr("\"pgae\""));
  EXPECT_THAT(outputOf(run({"sh", "-c", R"("$0" compile - <"$1")", dominoProgram(), file}), 1), matcher);
  sql_.execute(tables);
  EXPECT_THAT(domino({"compile", file}, 1), AllOf(HasSubstr("sink a"), HasSubstr("\"pgae\"")));
}

TEST_F(Statements, PastTheLimitsAreRefused) {
  createTotals();
  const std::string deep = std::string(5000, '(') + "v" + std::string(5000, ')');
  EXPECT_THAT(errorOf(sql_, call("CREATE STREAM x AS (SELECT " + deep + " FROM STREAMING t)")),
              HasSubstr("500"));
  EXPECT_THAT(
      errorOf(sql_, call("CREATE STREAM x AS (SELECT '" + std::string(1 << 20, 'x') + "' FROM STREAMING t)")),
      HasSubstr("too long"));
}

}  // namespace
}  // namespace domino::testing
