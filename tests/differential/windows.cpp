#include <fmt/format.h>

#include "tests/differential/scenario.h"
#include "tests/support/random.h"

namespace domino::testing {
namespace {

/// The times lie around the ends of February and March, where adding a month does not keep their order.
constexpr std::string_view kSchema = R"(SET domino.dialect = extended;
CREATE TABLE w (id int PRIMARY KEY, p int, k int, at timestamp, v int, d numeric);
CREATE FUNCTION row_of(id int, seed int) RETURNS w LANGUAGE sql AS $$
  SELECT id, abs(hashint4(seed)) % 2, nullif(abs(hashint4(seed + 1)) % 120, 7),
    timestamp '2021-02-26' + (abs(hashint4(seed + 2)) % 2 * 29 * 24 + nullif(abs(hashint4(seed + 3)) % 150, 7)) * interval '1 hour',
    nullif(hashint4(seed + 4) % 9, 0), round(hashint4(seed + 5) % 1000 / 7.0, abs(hashint4(seed + 6)) % 3) $$;
INSERT INTO w SELECT r.* FROM generate_series(1, 200) i, row_of(i, 10 * i) r;
)";

class Windows {
 public:
  explicit Windows(uint64_t seed) : random_(seed) {}

  std::string write() {
    std::string script(kSchema);
    for (int i = 0; i < 12; ++i) script += fmt::format("CREATE STREAM s{} AS ({});\n", i, query());
    for (int step = 0; step < 20; ++step) {
      for (int i = random_.between(1, 3); i > 0; --i) script += change();
      script += step == 10 ? "-- restart\n-- check\n" : "-- check\n";
    }
    return script;
  }

 private:
  enum class Order { Total, Numbers, Times };

  std::string query() {
    const auto order = random_.among<Order>({Order::Total, Order::Numbers, Order::Times});
    std::string calls;
    for (int i = random_.between(1, 2); i > 0; --i) calls += fmt::format(", {} AS c{}", call(order), i);
    // Without the id, some rows are copies of each other.
    return fmt::format("SELECT {}{} FROM STREAMING w WINDOW x AS ({}ORDER BY {}{}{})",
                       random_.among({"id", "p"}), calls, random_.among({"", "PARTITION BY p "}),
                       order == Order::Times ? "at" : "k", random_.among({"", " DESC", " NULLS FIRST"}),
                       order == Order::Total ? ", id" : "");
  }

  std::string call(Order order) {
    const bool isTotal = order == Order::Total;
    if (random_.chance(12)) return random_.among({"rank()", "dense_rank()"}) + " OVER x";
    if (isTotal && random_.chance(30)) {
      return random_.among(
                 {"row_number()", "lag(v)", "lead(v, 3, 0)", "lag(d, -2)", "lag(v, 0)", "lead(d, v)"}) +
             " OVER x";
    }
    const std::string function =
        isTotal && random_.chance(30)
            ? random_.among({"first_value(v)", "last_value(d)", "nth_value(v, 2)", "array_agg(v)"})
            : random_.among({"sum(v)", "count(*)", "sum(d)", "avg(d) FILTER (WHERE v > 0)", "min(id)",
                             "max(at)", "sum(v::float8)"});
    return fmt::format("{} OVER (x {})", function, frame(order));
  }

  std::string frame(Order order) {
    const std::string unit = order == Order::Total ? "ROWS" : random_.among({"RANGE", "RANGE", "GROUPS"});
    const auto bound = [&](int kind) -> std::string {
      const std::string offset = order == Order::Times && unit == "RANGE"
                                     ? random_.among({"'3 hours'", "'1 day'", "'1 month'"})
                                     : std::to_string(random_.between(0, 5));
      return std::vector<std::string>{"UNBOUNDED PRECEDING", offset + " PRECEDING", "CURRENT ROW",
                                      offset + " FOLLOWING", "UNBOUNDED FOLLOWING"}[kind];
    };
    const int start = random_.among<int>({0, 0, 1, 1, 1, 2, 3});
    const int end = random_.chance(10) ? 4 : random_.between(std::max(start, 1), 3);
    const std::string from = bound(start);
    const std::string to = bound(end);
    return fmt::format(
        "{} BETWEEN {} AND {}{}", unit, from, to,
        random_.chance(75) ? "" : random_.among({" EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}));
  }

  std::string change() {
    const int id = random_.between(1, 230);
    const int seed = random_.between(3000, 1'000'000);
    if (random_.chance(20)) return fmt::format("DELETE FROM w WHERE id = {};\n", id);
    if (random_.chance(20)) return fmt::format("UPDATE w SET v = v + 1 WHERE id % 50 = {};\n", id % 50);
    return fmt::format(
        "INSERT INTO w SELECT * FROM row_of({}, {}) ON CONFLICT (id) DO UPDATE"
        " SET k = excluded.k, at = excluded.at, d = excluded.d;\n",
        id, seed);
  }

  Random random_;
};

}  // namespace

std::string randomWindows(uint64_t seed) {
  return Windows(seed).write();
}

}  // namespace domino::testing
