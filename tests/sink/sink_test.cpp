#include "runtime/sink/sink.h"

#include <map>

#include "runtime/sink/objects.h"
#include "tests/sink/fixture.h"

namespace domino::sink {
namespace {

using kernel::Bytes;

constexpr StreamId kStream = 7;

enum class Kind { Bag, AppendOnly, Unique, PrimaryKey };

class SinkTest : public ServerTest {
 protected:
  /// The locator is all columns unless it is given.
  void install(Kind kind, std::optional<std::vector<size_t>> locator = {}) {
    plan_ = {};
    types_.clear();
    const pg::Result columns = user_.execute("SELECT * FROM result LIMIT 0");
    const pg::Result types = user_.execute(
        "SELECT atttypid FROM pg_attribute WHERE attrelid = 'result'::regclass"
        " AND attnum > 0 ORDER BY attnum");
    std::map<std::string, kernel::Type> known;
    for (int i = 0; i < columns.columns(); ++i) {
      const std::string oid = types.text(i, 0);
      if (!known.contains(oid)) known[oid] = typeOf(oid);
      plan_.columns.push_back({std::string(columns.name(i)), types_.emplace_back(known[oid])});
      plan_.sink.columns.push_back(i);
      plan_.sink.locator.push_back(i);
    }
    if (locator) plan_.sink.locator = *locator;
    plan_.sink.appendOnly = kind == Kind::AppendOnly;
    plan_.sink.declaredKey = kind == Kind::PrimaryKey;
    plan_.sink.unique = kind == Kind::Unique || kind == Kind::PrimaryKey;
    pg::Transaction transaction(service_);
    installSink(service_, kStream, oidOf("result"), plan_);
    transaction.commit();
    sink_.emplace(service_, kStream, plan_);
  }

  void dropTable() {
    uninstall(service_, kStream);
    user_.execute("DROP TABLE result");
  }

  void change(const std::string& query, int64_t weight) {
    for (const std::vector<std::string>& values : valuesOf(query, types_)) {
      std::string key;
      if (plan_.sink.unique) {
        for (const size_t position : plan_.sink.locator) key += values[position];
      }
      changes_.add({weight, Bytes::of(key), Bytes::of(join(values, ""))});
    }
  }

  Written commit(Mode mode = Mode::Fast, Requests extra = {}) {
    std::optional<Written> written = sink_->gather(changes_, extra, mode);
    if (written) {
      commitRequests(service_, extra, false);
    } else {
      pg::Transaction transaction(service_);
      service_.pipeline(extra);
      written = sink_->write(service_, changes_, mode);
      transaction.commit();
    }
    changes_.clear();
    return *written;
  }

  void expectRows(const std::string& query, const std::string& table = "result") {
    const auto digest = [&](const std::string& from) {
      return ask(
          "SELECT count(*) || ' ' || coalesce(md5(string_agg(q::text, ',' ORDER BY q::text)), '') FROM (" +
          from + ") q");
    };
    EXPECT_EQ(digest("TABLE " + table), digest(query)) << query.substr(0, 200);
  }

  /// Steps to the query's rows as a rebuild does.
  Written become(const std::string& query) {
    change(query, 1);
    sink_->readPresent(service_, changes_);
    const Written written = commit();
    expectRows(query);
    return written;
  }

  /// Steps from the rows of one query to another's, and checks that it reads no others from the table.
  Written stepByIndex(const std::string& from, const std::string& to) {
    change(from, -1);
    change(to, 1);
    const auto counter = [&](const std::string& name, const std::string& kinds) {
      const std::string sql = "SELECT sum(pg_stat_get_xact_" + name + "(oid)) FROM pg_class" +
                              " WHERE relnamespace = 'public'::regnamespace AND strpos($1, relkind) > 0";
      return static_cast<uint64_t>(service_.query(sql, {kinds}).integer(0, 0));
    };
    pg::Transaction transaction(service_);
    const uint64_t sequentialScans = counter("numscans", "r");
    const uint64_t fetched = counter("tuples_fetched", "ri");
    const Written written = sink_->write(service_, changes_);
    EXPECT_EQ(counter("numscans", "r"), sequentialScans) << to;
    EXPECT_LE(counter("tuples_fetched", "ri") - fetched, 3 * (written.deleted + written.updated)) << to;
    transaction.commit();
    changes_.clear();
    expectRows(to);
    return written;
  }

  std::string stateOf(const std::function<void()>& action) {
    try {
      action();
    } catch (const pg::Error& error) {
      return error.sqlState + (needsCare(error) ? " needs care" : "");
    }
    return "no error";
  }

  testing::TemporaryFolder folder_;
  state::Database state_{folder_.path(), 1 << 20};
  state::NetBuffer changes_{state_};
  delta::Plan plan_;
  std::vector<kernel::Type> types_;
  std::optional<Sink> sink_;
};

std::string series(const std::string& columns, int first, int last) {
  return "SELECT " + columns + " FROM generate_series(" + std::to_string(first) + ", " +
         std::to_string(last) + ") i";
}

constexpr std::string_view kUserTypes = R"(
    CREATE EXTENSION citext; CREATE EXTENSION seg;
    CREATE TYPE pair AS (a int, b text); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE DOMAIN name_c AS text COLLATE "POSIX";
    DO $$ BEGIN EXECUTE (SELECT 'CREATE TYPE mood AS ENUM (' || string_agg(quote_literal(i), ',') || ')'
                         FROM generate_series(1, 300) i); END $$;
    CREATE DOMAIN temper AS mood)";

/// Each is another value for each i. These have a btree class.
const std::vector<std::string> kKeys = {"i",
                                        "i::bigint",
                                        "i / 4.0",
                                        "i::text",
                                        "i::varchar(9)",
                                        "i::char(5)",
                                        "i::text::name_c",
                                        "i::text::name",
                                        "ARRAY[i::text::name]",
                                        "('K' || i)::citext",
                                        "i::text::mood",
                                        "i::text::temper",
                                        "i::positive",
                                        "ARRAY[[i, NULL]]",
                                        "ARRAY[i::positive]",
                                        "(i, 'x')::pair",
                                        "i::float8",
                                        "date '2000-01-01' + i",
                                        "i * interval '1 day'",
                                        "to_jsonb(i)",
                                        "i::money",
                                        "i::bit(12)",
                                        "int4range(0, i)",
                                        "i::text::seg"};

TEST_F(SinkTest, FindsRowsByPrimaryKeysOfAnyType) {
  user_.execute(std::string(kUserTypes));
  for (const std::string& key : kKeys) {
    user_.execute("CREATE TABLE result (k, v) AS " + series(key + " AS k, 0", 1, 0) +
                  "; ALTER TABLE result ADD PRIMARY KEY (k); ANALYZE result");
    install(Kind::PrimaryKey, {{0}});
    // The plans are made while the table is all but empty.
    stepByIndex(series(key + ", 0", 1, 0), series(key + ", 0", 1, 2));
    stepByIndex(series(key + ", 0", 1, 2), series(key + ", 1", 2, 200));
    const Written written = stepByIndex(series(key + ", 1", 2, 200), series(key + ", 1 + i / 200", 4, 200));
    EXPECT_EQ(written.deleted, 2U);
    EXPECT_EQ(written.updated, 1U);
    dropTable();
  }
}

TEST_F(SinkTest, FindsRowsByDigestsOfAnyType) {
  user_.execute(std::string(kUserTypes));
  std::vector<std::string> keys = kKeys;
  keys.insert(keys.end(), {"nullif(i - 3, 0) - 1", "to_json(i)", "point(i, 0)", "box(point(i, 1))",
                           "i::text::tsvector", "array_fill(makeaclitem(0, 10, 'SELECT', false), ARRAY[i])"});
  for (const std::string& key : keys) {
    for (const Kind kind : {Kind::Unique, Kind::Bag}) {
      user_.execute("CREATE TABLE result (k, v) AS " + series(key + " AS k, 0", 1, 0));
      install(kind, {{0}});
      user_.execute("ANALYZE result");
      stepByIndex(series(key + ", 0", 1, 0), series(key + ", 0", 1, 2));
      stepByIndex(series(key + ", 0", 1, 2), series(key + ", 1", 2, 60));
      const std::string last = series(key + ", 1 + i / 60", 4, 60);
      EXPECT_EQ(stepByIndex(series(key + ", 1", 2, 60), last).updated, kind == Kind::Unique ? 1U : 0U);
      EXPECT_EQ(become(last).inserted, 0U) << key;
      dropTable();
    }
  }
}

TEST_F(SinkTest, DeletesSomeCopiesOfTheExactSpelling) {
  user_.execute(R"(CREATE TABLE result (n numeric, j json[], part int) PARTITION BY LIST (part);
                   CREATE TABLE one PARTITION OF result FOR VALUES IN (1);
                   CREATE TABLE rest PARTITION OF result DEFAULT)");
  for (const Kind kind : {Kind::Bag, Kind::AppendOnly}) {
    install(kind);
    EXPECT_EQ(ask("SELECT count(*) FROM pg_indexes WHERE tablename = 'result'"),
              kind == Kind::Bag ? "1" : "0");
    const std::string rows =
        "SELECT n, NULL::json[], p FROM unnest('{1.0,1.00,NULL}'::numeric[]) n, generate_series(1, 2) p";
    change(rows, 5);
    commit();
    change("SELECT 1.00, NULL::json[], 1", -2);
    change("SELECT NULL::numeric, NULL::json[], 2", -5);
    commit();
    EXPECT_EQ(ask("SELECT string_agg(r || n, ' ' ORDER BY r)"
                  " FROM (SELECT result::text r, count(*) n FROM result GROUP BY 1) g"),
              "(,,1)5 (1.0,,1)5 (1.0,,2)5 (1.00,,1)3 (1.00,,2)5");
    become(rows + " WHERE false");
  }
}

TEST_F(SinkTest, WritesLargeStepsAndOnlyTheDifference) {
  for (const std::string owner : {"postgres", "alice"}) {
    for (const Kind kind : {Kind::PrimaryKey, Kind::Bag, Kind::AppendOnly}) {
      user_.execute("CREATE TABLE result (k int PRIMARY KEY, v text); ALTER TABLE result OWNER TO " + owner);
      install(kind, {{0}});
      become(series("i, repeat('a', 900)", 1, 8000));
      const Written written =
          become(series("i, repeat(CASE WHEN i > 7000 THEN 'a' ELSE 'b' END, 900)", 1001, 9500));
      const uint64_t replaced = kind == Kind::PrimaryKey ? 0 : 6000;
      EXPECT_EQ(written.deleted, 1000 + replaced);
      EXPECT_EQ(written.updated, 6000 - replaced);
      EXPECT_EQ(written.inserted, 1500 + replaced);
      dropTable();
    }
  }
}

TEST_F(SinkTest, TakesLargeWeightsValuesAndRows) {
  user_.execute("CREATE TABLE result (v text); ALTER TABLE result OWNER TO alice");
  install(Kind::Bag);
  change("SELECT repeat('x', 100)", 60'000);
  commit();
  change("SELECT repeat('x', 100)", -59'999);
  commit();
  const std::string huge = series("string_agg(md5(i::text), '')", 1, 200'000);
  stepByIndex("SELECT repeat('x', 100)", huge);
  stepByIndex(huge, "SELECT 'small'::text");
  dropTable();

  for (const int width : {0, 1600}) {
    const auto rows = [&](int first, int last) {
      std::vector<std::string> columns(width);
      for (int i = 0; i < width; ++i)
        columns[i] = (i < 200 ? "i::text c" : "nullif(i, i) c") + std::to_string(i);
      return series(join(columns), first, last);
    };
    user_.execute("CREATE TABLE result AS " + rows(1, 0));
    install(Kind::Bag);
    become(rows(1, 5));
    become(rows(3, 4));
    dropTable();
  }
}

TEST_F(SinkTest, UpdatesTheOneRowOfAnEmptyLocator) {
  user_.execute("CREATE TABLE result (total int)");
  install(Kind::Unique, std::vector<size_t>());
  become("SELECT 1");
  EXPECT_EQ(become("SELECT 2").updated, 1U);
}

TEST_F(SinkTest, CarefulModePassesUsersUniqueIndexesAndFindsMissingRows) {
  user_.execute("CREATE TABLE result (k int, rank int UNIQUE)");
  install(Kind::Unique, {{0}});
  become("VALUES (1, 1), (2, 2)");
  change("VALUES (1, 1), (2, 2)", -1);
  change("VALUES (1, 2), (2, 1)", 1);
  EXPECT_EQ(stateOf([&] { commit(); }), "23505 needs care");
  commit(Mode::Careful);

  user_.execute("DELETE FROM result WHERE k = 1");
  change("VALUES (1, 2)", -1);
  change("VALUES (1, 3)", 1);
  EXPECT_EQ(stateOf([&] { commit(); }), "DM404 needs care");
  EXPECT_EQ(stateOf([&] { commit(Mode::Careful); }), kDrifted);
  sink_->tolerateMissingRows(true);
  commit(Mode::Careful);
  expectRows("VALUES (1, 3), (2, 1)");
}

TEST_F(SinkTest, CommitsWithTheExtraRequestsOrNotAtAll) {
  user_.execute("CREATE TABLE result (k int CHECK (k > 0)); CREATE TABLE progress AS SELECT 0 AS at");
  install(Kind::Bag);
  const Requests advance = {{"UPDATE public.progress SET at = at + $1", {1}}};
  for (const int rows : {3, 3000}) {
    change(series("i", 0, rows), 1);
    EXPECT_EQ(stateOf([&] { commit(Mode::Fast, advance); }), "23514");
    change("SELECT 0", -1);
    EXPECT_EQ(stateOf([&] { commit(Mode::Fast, {{"SELECT 1 / $1", {0}}}); }), "22012");
    commit(Mode::Fast, advance);
  }
  Requests gathered = advance;
  change("SELECT 1", -2);
  ASSERT_TRUE(sink_->gather(changes_, gathered));
  commitRequests(service_, gathered, false);
  EXPECT_EQ(ask("SELECT (TABLE progress) || ' ' || count(*) FROM result"), "3 3001");
}

TEST_F(SinkTest, FollowsRenamesAndLeavesAPlainTable) {
  user_.execute(std::string(kUserTypes) + "; CREATE TABLE result (k temper, list positive[])");
  install(Kind::Unique, {{0}});
  become("SELECT '1'::temper, ARRAY[1::positive]");
  user_.execute(R"(CREATE SCHEMA "Else where"; ALTER TABLE result SET SCHEMA "Else where";
                   ALTER TABLE "Else where".result RENAME k TO "K"; CREATE TABLE result (LIKE "Else where".result);
                   ALTER TYPE mood RENAME TO humour; ALTER DOMAIN positive RENAME TO whole)");
  change("SELECT '1'::temper, ARRAY[1::whole]", -1);
  change("SELECT '1'::temper, ARRAY[2::whole]", 1);
  commit();
  change("SELECT '2'::temper, NULL::whole[]", 2000);
  commit();
  EXPECT_EQ(
      ask(R"(SELECT count(*) || max(list)::text || (SELECT count(*) FROM result) FROM "Else where".result)"),
      "2001{2}0");
  uninstall(service_, kStream);
  EXPECT_EQ(objectsLeft(), "0");
  EXPECT_EQ(ask("SELECT count(*) FROM pg_indexes WHERE schemaname = 'Else where'"), "1");
}

TEST_F(SinkTest, SurvivesDumpAndRestore) {
  user_.execute(std::string(kUserTypes));
  const auto rows = [](int first, int last) {
    return series("i::text::mood m, i::text t, to_json(i), ARRAY[i::positive]", first, last);
  };
  user_.execute("CREATE TABLE result AS " + rows(1, 0));
  install(Kind::Bag);
  become(rows(1, 100));

  const testing::Database restored;
  const std::string dump = folder_.path() / "dump.sql";
  ASSERT_EQ(testing::run({testing::serverProgram("pg_dump"), "-f", dump, database_.conninfo()}).output, "");
  const auto outcome = testing::run(
      {testing::serverProgram("psql"), "-Xq", "-vON_ERROR_STOP=1", "-f", dump, restored.conninfo()});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  user_ = restored.connect();
  service_ = restored.connect();
  EXPECT_EQ(stepByIndex(rows(1, 100), rows(3, 101)).deleted, 2U);
}

TEST_F(SinkTest, UsersCodeRunsAsTheOwner) {
  user_.execute(R"(
      SET ROLE alice;
      CREATE FUNCTION as_alice(int) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN ASSERT current_user = ''alice''; RETURN true; END';
      CREATE DOMAIN checked AS int CHECK (as_alice(VALUE));
      CREATE TABLE result (k checked, list checked[]);
      CREATE INDEX ON result (as_alice(k), as_alice(0));
      CREATE TABLE audit (who name);
      CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO public.audit VALUES (current_user); RETURN NULL; END';
      CREATE CONSTRAINT TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON result
        INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION audit();
      ALTER TABLE result ENABLE ROW LEVEL SECURITY)");
  install(Kind::Unique, {{0}});
  become(series("i::checked, ARRAY[1::checked]", 1, 2000));
  become(series("i::checked, ARRAY[(1 + i / 2000)::checked]", 2, 2001));
  EXPECT_EQ(ask("SELECT string_agg(DISTINCT who, ' ') || count(*) FROM audit"), "alice2003");
}

TEST_F(SinkTest, NeedsNoSuperuser) {
  user_.execute(R"(CREATE ROLE keeper IN ROLE alice;
                   ALTER SCHEMA domino_queries OWNER TO keeper; ALTER SCHEMA domino_private OWNER TO keeper;
                   CREATE TABLE result (k text); ALTER TABLE result OWNER TO alice)");
  service_.execute("SET SESSION AUTHORIZATION keeper");
  install(Kind::Bag);
  become(series("i::text", 1, 2000));
  become(series("i::text", 5, 2001));
  EXPECT_EQ(ask("SELECT has_schema_privilege('alice', 'domino_private', 'USAGE, CREATE')"), "f");
  dropTable();
  user_.execute("DROP OWNED BY keeper; DROP ROLE keeper");
}

}  // namespace
}  // namespace domino::sink
