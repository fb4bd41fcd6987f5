// Random nests of the function table's lines, through the whole engine: the parser, the binder, generated
// code and the sink. DOMINO_NESTED_EVALUATIONS says how many rows are computed in all.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "ir/function_table.h"
#include "tests/functions/values/values.h"
#include "tests/support/compare.h"
#include "tests/support/service.h"

namespace domino::testing {
namespace {

constexpr int kRows = 500;
constexpr int kExpressionsForOneTable = 20;

constexpr std::string_view kTypes[] = {"bool",        "int2",     "int4",  "int8", "float4", "float8",
                                       "numeric",     "text",     "date",  "time", "uuid",   "timestamp",
                                       "timestamptz", "interval", "jsonb", "bytea"};

constexpr const char* kOracle = R"(
  CREATE FUNCTION expected(expression text) RETURNS TABLE (id int, value text, state text, message text)
  LANGUAGE plpgsql AS $$ BEGIN
    FOR id IN SELECT t.id FROM t LOOP
      BEGIN
        EXECUTE format('SELECT (%s)::text, NULL, NULL FROM t WHERE id = $1', expression) INTO value, state, message USING id;
      EXCEPTION WHEN OTHERS THEN
        value := NULL; state := SQLSTATE; message := SQLERRM;
      END;
      RETURN NEXT;
    END LOOP;
  END $$)";

/// A way to write one line: `pieces` stand before, between and after the arguments.
struct Form {
  std::string name;
  std::vector<std::string> arguments;
  std::vector<std::string> pieces;
};

class Nests {
 public:
  Nests(pg::Connection& connection, Values& values) : values_(values) {
    for (const ir::Function& line : ir::functionTable()) addForms(connection, line);
    for (const std::string_view name : kTypes) {
      const std::string type(name);
      syntax_[type] = {{"", {"bool", type, type}, {"CASE WHEN ", " THEN ", " ELSE ", " END"}},
                       {"", {type, type}, {"coalesce(", ", ", ")"}},
                       {"", {type, type}, {"nullif(", ", ", ")"}},
                       {"", {type, type}, {"least(", ", ", ")"}}};
      forms_["bool"].push_back({"", {type, type}, {"(", " IS DISTINCT FROM ", ")"}});
    }
    syntax_["bool"].push_back({"", {"bool", "bool"}, {"(", " AND ", ")"}});
    syntax_["bool"].push_back({"", {"bool", "bool"}, {"(", " OR NOT ", ")"}});
  }

  std::string expression(const std::string& type, int depth) {
    if (depth == 0) return type + values_.oneOf({"_a", "_b"});
    const Form& form = values_.pick(values_.oneIn(4) || forms_[type].empty() ? syntax_[type] : forms_[type]);
    std::string sql = form.pieces[0];
    for (size_t i = 0; i < form.arguments.size(); ++i) {
      if (i == 0 && (form.name == "extract" || form.name == "date_part" || form.name == "date_trunc")) {
        sql += pg::quoteLiteral(values_.unit());
      } else if (i == 0 && form.name == "timezone" && form.arguments[0] == "text") {
        sql += pg::quoteLiteral(values_.zoneName());
      } else if (i > 0 && values_.oneIn(5)) {
        sql += pg::quoteLiteral(values_.literal(form.arguments[i])) + "::" + form.arguments[i];
      } else {
        sql += expression(form.arguments[i], static_cast<int>(values_.between(0, depth - 1)));
      }
      sql += form.pieces[i + 1];
    }
    return sql;
  }

 private:
  void addForms(pg::Connection& connection, const ir::Function& line) {
    // With a random integer, each of these would make a value of a gigabyte.
    if (line.name == "repeat" || line.name == "lpad" || line.name == "rpad") return;
    const pg::Result found = connection.prepared(
        "SELECT r.typname, a.typname, oprname FROM pg_proc p JOIN pg_type r ON r.oid = prorettype"
        " LEFT JOIN pg_operator ON oprcode = p.oid AND oprleft <> 0,"
        " unnest(proargtypes) WITH ORDINALITY u(type, place) JOIN pg_type a ON a.oid = type"
        " WHERE proname = $1 AND proargtypes = $2::oidvector ORDER BY place LIMIT $3",
        {line.name, fmt::format("{}", fmt::join(line.signature, " ")), line.signature.size()});
    Form form{std::string(line.name), {}, {pg::quoteIdentifier(line.name) + "("}};
    for (int i = 0; i < found.rows(); ++i) {
      if (std::ranges::count(kTypes, found.view(i, 1)) == 0) return;
      form.arguments.push_back(found.text(i, 1));
      form.pieces.emplace_back(i + 1 < found.rows() ? ", " : ")");
    }
    if (found.rows() == 2 && !found.isNull(0, 2)) form.pieces = {"(", " " + found.text(0, 2) + " ", ")"};
    if (found.rows() > 0) forms_[found.text(0, 0)].push_back(form);
  }

  Values& values_;
  /// Both by result type.
  std::map<std::string, std::vector<Form>> forms_;
  std::map<std::string, std::vector<Form>> syntax_;
};

void fillTable(pg::Connection& connection, Values& values) {
  std::string sql = "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY";
  for (const std::string_view type : kTypes) sql += fmt::format(", {0}_a {0}, {0}_b {0}", type);
  sql += "); INSERT INTO t VALUES";
  for (int row = 0; row < kRows; ++row) {
    sql += fmt::format("{} ({}", row == 0 ? "" : ",", row);
    for (size_t i = 0; i < 2 * std::size(kTypes); ++i) {
      sql += ", " + (values.oneIn(12) ? "NULL" : pg::quoteLiteral(values.literal(kTypes[i / 2])));
    }
    sql += ")";
  }
  connection.execute(sql);
}

/// Whether the server fails to plan the expression, to read it as it prints it, or to read a value that it
/// gives. It can compute a few values just past the range that it takes as input, and so no client can store
/// them.
bool troublesTheServer(pg::Connection& connection, const std::string& expression) {
  const pg::Transaction undone(connection);
  try {
    connection.execute(
        fmt::format("CREATE VIEW v AS SELECT {} AS value FROM t; EXPLAIN TABLE v", expression));
    connection.execute("EXPLAIN " + connection.execute("SELECT pg_get_viewdef('v')").text(0, 0));
    const std::string type = connection.execute("SELECT pg_typeof((TABLE v LIMIT 0))").text(0, 0);
    connection.query(fmt::format("SELECT value::{} FROM expected($1)", type), {expression});
    return false;
  } catch (const pg::Error& error) {
    return error.sqlState.starts_with("22") || error.sqlState == "0A000";
  }
}

/// Gives how many rows were compared. With `filters`, the expression is the stream's condition.
int compare(pg::Connection& connection, const std::string& expression, bool filters = false) {
  SCOPED_TRACE(expression);
  try {
    executeStream(connection,
                  fmt::format("CREATE STREAM s AS (SELECT id, {} AS value FROM STREAMING t WHERE {})"
                              " WITH (on_error = skip)",
                              filters ? "true" : expression, filters ? expression : "true"));
  } catch (const pg::Error& refusal) {
    EXPECT_TRUE(troublesTheServer(connection, expression)) << refusal.full();
    return 0;
  }
  connection.query("CREATE TEMP TABLE answers AS SELECT * FROM expected($1)", {expression});
  EXPECT_EQ(rowDifference(connection.execute("SELECT id, value::text FROM s"),
                          connection.execute(filters ? "SELECT id, value FROM answers WHERE value = 'true'"
                                                     : "SELECT id, value FROM answers WHERE state IS NULL")),
            "");
  EXPECT_EQ(rowDifference(
                connection.execute(
                    "SELECT sqlstate, message, sum(copies)::int8 FROM domino.stream_errors GROUP BY 1, 2"),
                connection.execute(
                    "SELECT state, message, count(*) FROM answers WHERE state IS NOT NULL GROUP BY 1, 2")),
            "");
  connection.execute("DROP TABLE answers");
  executeStream(connection, "DROP STREAM s");
  return kRows;
}

TEST(NestedExpressions, AgreeWithTheServer) {
  const uint64_t seed = firstSeed();
  const uint64_t wanted = numberFromEnvironment("DOMINO_NESTED_EVALUATIONS", 20'000);
  SCOPED_TRACE(fmt::format("DOMINO_SEED={}", seed));
  const Database database;
  const Service service(database);
  pg::Connection connection = database.connect();
  connection.execute(kOracle);
  Values values(seed, connection.serverVersion());
  Nests nests(connection, values);

  uint64_t evaluations = 0;
  for (uint64_t number = 0; evaluations < wanted; ++number) {
    ASSERT_LT(number, 2 * wanted / kRows + kExpressionsForOneTable) << "most expressions were refused";
    if (number % kExpressionsForOneTable == 0) {
      connection.execute("SET TimeZone = " +
                         values.oneOf({"UTC", "'America/New_York'", "'Australia/Lord_Howe'"}));
      fillTable(connection, values);
    }
    evaluations += compare(connection, nests.expression(std::string(values.pick(kTypes)), 4));
  }
  fmt::print("{} evaluations\n", evaluations);
}

/// Conditions of the kinds that a prefilter tests with vector instructions.
class Conditions {
 public:
  explicit Conditions(Values& values) : values_(values) {}

  std::string condition(int depth) {
    if (depth > 0 && values_.oneIn(2)) {
      const std::string first = condition(depth - 1);
      const std::string connective = values_.oneOf({"AND", "OR", "OR NOT", "AND NOT"});
      return fmt::format("({} {} {})", first, connective, condition(depth - 1));
    }
    if (values_.oneIn(10)) return values_.oneOf({"bool_a", "date_a < date_b", "timestamp_a >= '2000-01-01'"});
    const bool isInteger = !values_.oneIn(3);
    const std::string left = number(isInteger, 2);
    if (values_.oneIn(8)) return left + " IS NULL";
    const std::string comparison = values_.oneOf({"=", "<>", "<", "<=", ">", ">="});
    return fmt::format("{} {} {}", left, comparison, number(isInteger, 1));
  }

 private:
  std::string number(bool isInteger, int depth) {
    const std::string type = isInteger || values_.oneIn(6) ? values_.oneOf({"int2", "int4", "int8"})
                                                           : values_.oneOf({"float4", "float8"});
    if (depth == 0 || values_.oneIn(3)) return type + values_.oneOf({"_a", "_b"});
    const std::string left = number(isInteger, depth - 1);
    if (values_.oneIn(8)) return "(- " + left + ")";
    const std::string operation = isInteger && values_.oneIn(5) ? "%" : values_.oneOf({"+", "-", "*", "/"});
    const std::string right =
        values_.oneIn(2) ? number(isInteger, 0) : pg::quoteLiteral(values_.literal(type)) + "::" + type;
    return fmt::format("({} {} {})", left, operation, right);
  }

  Values& values_;
};

TEST(NestedExpressions, FilterAsTheServerDoes) {
  const uint64_t seed = firstSeed();
  SCOPED_TRACE(fmt::format("DOMINO_SEED={}", seed));
  const Database database;
  const Service service(database);
  pg::Connection connection = database.connect();
  connection.execute(kOracle);
  Values values(seed, connection.serverVersion());
  Conditions conditions(values);
  for (uint64_t number = 0; number < numberFromEnvironment("DOMINO_FILTERS", 40); ++number) {
    if (number % kExpressionsForOneTable == 0) fillTable(connection, values);
    // Under an OR, the order in which terms are computed, and so their errors, is the same as in a select
    // list.
    EXPECT_GT(compare(connection, "id < 0 OR " + conditions.condition(2), /*filters=*/true), 0);
  }
  for (const char* terms : {"id % 3 = 0 AND 100 / (id % 7) > 20", "100 / (id % 7) > 20 AND id % 3 = 0",
                            "text_a::int2 > 0 AND id + id + id + id < 0"}) {
    EXPECT_GT(compare(connection, terms, /*filters=*/true), 0);
  }
}

// No table can hold this date, and so the functions meet it only inside one another.
TEST(NestedExpressions, AgreeOnTheDayBeforeTheFirst) {
  const Database database;
  const Service service(database);
  pg::Connection connection = database.connect();
  connection.execute(kOracle);
  connection.execute(R"(
    SET TimeZone = 'America/New_York';
    CREATE TABLE t (id int PRIMARY KEY, moment timestamptz);
    INSERT INTO t VALUES (1, '4714-11-24 00:00+00 BC'), (2, '4714-11-24 12:00+00 BC'))");
  for (const char* form : {"{} + interval '11 mons'",
                           "{} + interval '2 days'",
                           "{} + interval '48 hours'",
                           "{} + 1",
                           "{} + time '24:00'",
                           "date_part('year', {})",
                           "extract(year FROM {})",
                           "extract(day FROM {}::timestamp)",
                           "extract(epoch FROM {}::timestamp)",
                           "date_part('epoch', {}::timestamp)",
                           "date_trunc('day', {}::timestamp)",
                           "age({}::timestamp, '2000-01-01')",
                           "{}::timestamp::date",
                           "{}::timestamp::time",
                           "{}::timestamp::timestamptz",
                           "{}::timestamptz",
                           "{}::timestamp AT TIME ZONE 'Etc/GMT+12'",
                           "({}::timestamp + interval '23 hours') AT TIME ZONE 'Etc/GMT+12'",
                           "{}::timestamp - '2000-01-01'",
                           "{}::timestamp::text",
                           "{}::text",
                           "concat(1, {}::timestamp)",
                           "to_jsonb({}::timestamp)",
                           "moment > {}::timestamp",
                           "{} < moment",
                           "{}::timestamp < moment",
                           "date_bin('1 day', {}::timestamp, '2000-01-01')"}) {
    EXPECT_GT(compare(connection, fmt::format(fmt::runtime(form), "moment::date")), 0) << form;
  }
}

}  // namespace
}  // namespace domino::testing
