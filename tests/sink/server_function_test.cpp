#include "runtime/sink/server_function.h"

#include "runtime/sink/objects.h"
#include "tests/sink/fixture.h"

namespace domino::sink {
namespace {

class ServerFunctionTest : public ServerTest {
 protected:
  ServerFunctionTest() { user_.execute("CREATE TABLE result (); ALTER TABLE result OWNER TO alice"); }

  void install(const std::string& sql, const std::vector<std::string>& arguments, const std::string& result) {
    plan_.columns = {{"result", typeOf(result)}};
    arguments_.clear();
    delta::ServerCall call{0, {}, 0, sql};
    for (const std::string& type : arguments) {
      call.arguments.push_back(plan_.columns.size());
      plan_.columns.push_back({"argument", arguments_.emplace_back(typeOf(type))});
    }
    plan_.operators = {{call, {}}};
    pg::Transaction transaction(service_);
    dropServerFunctions(service_, 1);
    installServerFunctions(service_, 1, oidOf("result"), plan_);
    EXPECT_EQ(
        service_.execute("SELECT current_setting('search_path') || current_setting('TimeZone')").view(0, 0),
        "pg_catalog, pg_tempUTC");
    transaction.commit();
  }

  std::vector<Answer> call(const std::string& query) {
    std::vector<std::string> rows;
    for (const auto& values : valuesOf(query, arguments_)) rows.push_back(join(values, ""));
    std::vector<kernel::Bytes> arguments;
    for (const std::string& row : rows) arguments.push_back(kernel::Bytes::of(row));
    return ServerFunction(1, plan_, 0).call(service_, arguments);
  }

  /// Gives the errors, one after another.
  std::string expectValues(const std::string& arguments, const std::string& values) {
    const std::vector<Answer> answers = call(arguments);
    const auto expected = valuesOf(values, {&plan_.columns[0].type, 1});
    EXPECT_EQ(answers.size(), expected.size());
    std::string errors;
    for (size_t i = 0; i < answers.size(); ++i) {
      EXPECT_EQ(answers[i].value, expected.at(i)[0]) << values << ", row " << i;
      if (const auto& error = answers[i].error) errors += "[" + error->sqlState + " " + error->message + "]";
    }
    return errors;
  }

  delta::Plan plan_;
  std::vector<kernel::Type> arguments_;
};

TEST_F(ServerFunctionTest, GivesEachRowItsValueOrError) {
  install("$1 / $2", {"int", "int"}, "int");
  EXPECT_EQ(expectValues("VALUES (6, 3), (NULL, 1), (6, 3)", "VALUES (2), (NULL), (2)"), "");
  EXPECT_EQ(expectValues("VALUES (6, 3), (1, 0), (8, 2), (1, 0)", "VALUES (2), (NULL), (4), (NULL)"),
            "[22012 division by zero][22012 division by zero]");
  install("1 / 0", {}, "int");
  EXPECT_EQ(expectValues("SELECT", "SELECT NULL::int"), "[22012 division by zero]");
}

TEST_F(ServerFunctionTest, TakesAndGivesAnyType) {
  user_.execute("CREATE EXTENSION seg; CREATE TYPE pair AS (a int, b text); CREATE DOMAIN small AS int");
  install("$1", {"public.pair"}, "public.pair");
  const std::string pairs = "VALUES ((1, 'x')::pair), ((NULL, NULL)::pair), (NULL)";
  EXPECT_EQ(expectValues(pairs, pairs), "");
  install("CASE WHEN 1 / $1 = 1 THEN $2 END", {"int", "public.pair"}, "public.pair");
  EXPECT_NE(expectValues("VALUES (0, NULL), (1, (NULL, NULL)::pair), (1, NULL)",
                         "VALUES (NULL), ((NULL, NULL)::pair), (NULL)"),
            "");
  install("public.seg_union($1, $2)", {"public.seg", "public.seg"}, "public.seg");
  EXPECT_EQ(expectValues("SELECT '1'::seg, '3'::seg", "SELECT '1 .. 3'::seg"), "");
  install("$1 || $1", {"public.small[]"}, "public.small[]");
  EXPECT_EQ(expectValues("SELECT '{{1},{2}}'::small[]", "SELECT '{{1},{2},{1},{2}}'::small[]"), "");
  install(R"($1 || '$1''\' || E'\'$1' || $1)", {"text"}, "text");
  EXPECT_EQ(expectValues("SELECT 'a'::text", R"(SELECT 'a$1''\''$1a'::text)"), "");
  install("length($1)", {"text"}, "int");
  EXPECT_EQ(expectValues("SELECT repeat('x', 1000000 + i) FROM generate_series(1, 9) i",
                         "SELECT generate_series(1000001, 1000009)"),
            "");
  install("$1 + $150", std::vector<std::string>(150, "int"), "int");
  EXPECT_EQ(expectValues("SELECT " + join(std::vector<std::string>(150, "2")), "SELECT 4"), "");
  uninstall(service_, 1);
  EXPECT_EQ(objectsLeft(), "0");
}

TEST_F(ServerFunctionTest, RunsAsTheOwnerUnderFixedSettingsAndFollowsRenames) {
  user_.execute(R"(
      CREATE SEQUENCE calls; GRANT ALL ON calls TO alice;
      CREATE FUNCTION who(timestamptz) RETURNS text IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN RETURN current_user || nextval(''calls'') || $1; END')");
  plan_.settings.values = {{"TimeZone", "Asia/Tokyo"}, {"search_path", "\"$user\", public"}};
  install("public.who($1)", {"timestamptz"}, "text");
  user_.execute("ALTER FUNCTION who RENAME TO whom");
  EXPECT_EQ(expectValues("SELECT timestamptz '2020-01-01' FROM generate_series(1, 3)",
                         "SELECT 'alice12020-01-01 09:00:00+09' FROM generate_series(1, 3)"),
            "");
  EXPECT_THROW(user_.execute("DROP FUNCTION whom"), pg::Error);
}

TEST_F(ServerFunctionTest, ThrowsWhatIsNotTheRowsError) {
  user_.execute(R"(CREATE FUNCTION fail(text) RETURNS int IMMUTABLE LANGUAGE plpgsql
                   AS 'BEGIN RAISE ''no'' USING ERRCODE = $1; END')");
  install("public.fail($1)", {"text"}, "int");
  EXPECT_EQ(expectValues("VALUES ('P0004'), ('XX000')", "VALUES (NULL::int), (NULL)"),
            "[P0004 no][XX000 no]");
  for (const std::string state : {"08006", "40P01", "53200", "55P03", "57014", "57P01", "58030"}) {
    EXPECT_THROW(call("VALUES ('" + state + "')"), pg::Error);
    EXPECT_THROW(call("VALUES ('22012'), ('" + state + "')"), pg::Error);
  }
}

}  // namespace
}  // namespace domino::sink
