#include <fmt/format.h>

#include "tests/differential/scenario.h"
#include "tests/support/random.h"

namespace domino::testing {
namespace {

/// Some values are NULL, infinite or NaN, and neighbouring bigints and numerics have the same nearest double.
constexpr std::string_view kSchema = R"(SET domino.dialect = extended; SET TimeZone = 'Europe/Berlin';
CREATE TABLE e (id int PRIMARY KEY, k int, i int, s smallint, b bigint, n numeric, f float8, r real, d date, t timestamp, z timestamptz);
CREATE TABLE p (LIKE e INCLUDING ALL);
CREATE FUNCTION pick(seed int) RETURNS int LANGUAGE sql RETURN nullif(hashint4(seed) % 30, 7);
CREATE FUNCTION odd(seed int, usual text) RETURNS text LANGUAGE sql
  RETURN CASE pick(seed) WHEN 1 THEN 'infinity' WHEN 2 THEN '-infinity' ELSE usual END;
CREATE FUNCTION row_of(id int, seed int) RETURNS e LANGUAGE sql AS $$
  SELECT id, pick(seed) % 2, pick(seed + 1), pick(seed + 2)::smallint, 4e18::bigint + pick(seed + 3) * 200,
    CASE pick(seed + 4) % 12 WHEN 3 THEN 1e-30 * pick(seed) + 1 WHEN 4 THEN 1e400 * pick(seed) WHEN 5 THEN 1e-400 * pick(seed) WHEN 11 THEN 'NaN'
      ELSE round(pick(seed + 5) / 3.0, abs(seed) % 3) END,
    CASE pick(seed + 6) WHEN 3 THEN 'NaN' WHEN 4 THEN '-0' ELSE odd(seed + 6, (pick(seed + 7) / 4.0)::text)::float8 END, (pick(seed + 8) / 10.0)::real,
    odd(seed + 9, (date '2021-03-28' + pick(seed + 9) / 5)::text)::date,
    odd(seed + 10, (timestamp '2021-03-28' + pick(seed + 10) * interval '90 min')::text)::timestamp,
    timestamptz '2021-03-28' + pick(seed + 11) * interval '3 hours' $$;
INSERT INTO e SELECT r.* FROM generate_series(1, 120) i, row_of(i, 20 * i) r;
INSERT INTO p SELECT r.* FROM generate_series(1, 80) i, row_of(i, -20 * i) r;
)";

class Ranges {
 public:
  explicit Ranges(uint64_t seed) : random_(seed) {}

  std::string write() {
    std::string script(kSchema);
    for (int i = 0; i < 14; ++i) script += fmt::format("CREATE STREAM s{} AS ({});\n", i, query());
    for (int step = 0; step < 10; ++step) {
      for (int i = random_.between(1, 4); i > 0; --i) script += change();
      script += step == 5 ? "-- restart\n-- check\n" : "-- check\n";
    }
    return script;
  }

 private:
  std::string query() {
    kind_ = random_.between(0, 3);
    const std::string point = value("e");
    const std::string key = random_.chance(25) ? "p.k = e.k AND " : "";
    if (random_.chance(30)) {
      const std::string scalar =
          random_.chance(30) ? fmt::format("(SELECT {} FROM STREAMING p WHERE {}id = 3)", value("p"), key)
                             : fmt::format("(SELECT {}({}) FROM STREAMING p WHERE {}id < 6)",
                                           random_.among({"min", "max"}), value("p"), key);
      return fmt::format("SELECT id FROM STREAMING e WHERE {}", comparison(point, scalar + shift()));
    }
    std::string condition = key + comparison(point, value("p"));
    if (random_.chance(75)) condition += " AND " + comparison(point, value("p") + shift());
    if (random_.chance(20)) condition += " AND e.id % 3 <> p.id % 3";
    if (random_.chance(20))
      return fmt::format(
          "SELECT id FROM STREAMING e WHERE {}EXISTS (SELECT FROM STREAMING p WHERE id < 9 AND {})",
          random_.among({"", "NOT "}), condition);
    return fmt::format("SELECT {} FROM STREAMING e {} JOIN STREAMING p ON {} GROUP BY 1",
                       random_.among({"e.id, count(*)", "p.id, count(*), sum(e.id)", "e.k, sum(p.i)"}),
                       random_.among({"", "", "LEFT", "RIGHT"}), condition);
  }

  std::string comparison(const std::string& left, const std::string& right) {
    const std::string sign = random_.among({"<", "<=", ">", ">="});
    return random_.chance(50) ? fmt::format("{} {} {}", left, sign, right)
                              : fmt::format("{} {} {}", right, sign, left);
  }

  std::string value(const std::string& table) {
    const std::string column = kind_ == 0   ? random_.among({"i", "i", "s", "n"})
                               : kind_ == 1 ? "b"
                               : kind_ == 2 ? random_.among({"f", "r", "i"})
                                            : random_.among({"d", "t", "z"});
    return table + "." + column;
  }

  std::string shift() {
    if (random_.chance(50)) return "";
    return kind_ == 3 ? random_.among({" + interval '1 day'", " - interval '2 hours'"})
                      : random_.among({" + 3", " - 400", " * 2", " / 2"});
  }

  std::string change() {
    const std::string table = random_.among({"e", "p", "p"});
    const int id = random_.chance(50) ? random_.between(1, 5) : random_.between(1, 130);
    const std::string removal = fmt::format("DELETE FROM {} WHERE id % 40 = {};\n", table, id % 40);
    if (random_.chance(20)) return removal;
    return fmt::format(
        "BEGIN;\n{0}INSERT INTO {1} SELECT r.* FROM generate_series({2}, 130, 40) i, row_of(i, i + {3}) "
        "r;\nCOMMIT;\n",
        removal, table, id % 40, random_.between(3000, 1'000'000));
  }

  Random random_;
  int kind_ = 0;  ///< Of the values that are compared.
};

}  // namespace

std::string randomRanges(uint64_t seed) {
  return Ranges(seed).write();
}

}  // namespace domino::testing
