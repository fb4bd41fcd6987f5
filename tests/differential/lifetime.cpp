#include <fmt/format.h>

#include <algorithm>
#include "tests/differential/scenario.h"
#include "tests/support/random.h"

namespace domino::testing {
namespace {

/// Table `ever` has every row that counts, purged or not. `lost` is the first replacement that missed it.
constexpr std::string_view kSchema = R"(SET domino.dialect = extended;
CREATE TABLE u (id serial, part int, k smallint, n int, d numeric, t varchar(2), PRIMARY KEY (id, part)) PARTITION BY LIST (part);
CREATE TABLE ever (LIKE u, lost int);
CREATE TABLE dim AS SELECT i AS key, 'g' || i % 2 AS name FROM generate_series(0, 2) i;
CREATE FUNCTION mirror() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_OP = 'UPDATE' OR (TG_OP = 'DELETE' AND current_setting('test.purges', true) IS DISTINCT FROM 'on') THEN
    DELETE FROM ever WHERE id = OLD.id;
  END IF;
  IF TG_OP <> 'DELETE' THEN EXECUTE 'INSERT INTO ever SELECT ($1).*' USING NEW; END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER mirror AFTER INSERT OR UPDATE OR DELETE ON u FOR EACH ROW EXECUTE FUNCTION mirror();
)";

struct Rollup {
  std::string key;   ///< Empty for none.
  std::string rest;  ///< What follows the table.
  bool keepsPurged;
  /// Each with the replacement that added it; 0 for none.
  std::vector<std::pair<std::string, int>> calls;

  std::string query(bool isModel) const {
    std::vector<std::string> columns{key.empty() ? "0 AS key" : key + " AS key"};
    for (const auto& [call, added] : calls) {
      const bool mayBeUnknown = isModel && keepsPurged && added > 0;
      columns.push_back(fmt::format(
          "{} AS c{}",
          mayBeUnknown ? fmt::format("CASE WHEN coalesce(min(lost) > {}, true) THEN {} END", added, call)
                       : call,
          columns.size()));
    }
    return fmt::format("SELECT {} FROM {} {}{}", fmt::join(columns, ", "),
                       isModel ? (keepsPurged ? "ever" : "u") : "STREAMING u", rest,
                       key.empty() ? "" : " GROUP BY 1");
  }
};

class Lifetime {
 public:
  explicit Lifetime(uint64_t seed) : random_(seed) {}

  std::string write() {
    script_ = fmt::format("-- flags --tick-size {}\n{}", random_.among({"1", "300", "4MB"}), kSchema);
    for (int part = 0; part < kParts; ++part) createPartition(part);
    insert(30);
    for (int i = 0; i < 5; ++i) createRollup(/*keepsPurged=*/i > 0);
    for (int i = 0; i < 10; ++i) step();
    return script_;
  }

 private:
  static constexpr int kParts = 3;

  void createPartition(int part) {
    script_ += fmt::format("CREATE TABLE u{0} PARTITION OF u FOR VALUES IN ({0});\n", part);
  }

  void addCall(Rollup& rollup, int added) {
    const std::string call = random_.among({"count(*)", "count(d)", "sum(n)", "sum(d)", "avg(n)", "min(n)",
                                            "max(n)", "max(t)", "min(d)", "var_pop(d)", "bool_or(n > 5)",
                                            "sum(n::float8)", "sum(k + n) FILTER (WHERE t < 'c')"});
    if (std::ranges::count(rollup.calls, call, &std::pair<std::string, int>::first) == 0)
      rollup.calls.emplace_back(call, added);
  }

  void createRollup(bool keepsPurged) {
    Rollup& rollup = rollups_.emplace_back(
        Rollup{random_.among({"k", "k", "t", "d", "n / 4", ""}),
               random_.among({"", "", "WHERE n <> 3", "JOIN dim ON dim.key = k"}), keepsPurged});
    for (int i = random_.between(1, 3); i > 0; --i) addCall(rollup, 0);
    if (random_.chance(25)) rollup.calls.emplace_back("count(DISTINCT n)", 0);
    define(rollups_.size() - 1);
  }

  void define(size_t number) {
    script_ += fmt::format("CREATE OR REPLACE STREAM s{} AS ({}) WITH (on_purge = {});\n", number,
                           rollups_[number].query(false), rollups_[number].keepsPurged ? "keep" : "retract");
  }

  void insert(int rows) {
    for (int i = 0; i < rows; ++i) {
      script_ += i == 0 ? "INSERT INTO u (part, k, n, d, t) VALUES " : ", ";
      const int part = random_.between(0, kParts - 1), k = random_.between(0, 3), n = random_.between(-9, 9);
      const std::string decimal = random_.among({"1", "1.0", "2.50", "-3", "NULL"});
      script_ += fmt::format("({}, {}, {}, {}, {})", part, k, n, decimal,
                             random_.among({"'a'", "'b'", "'cc'", "NULL"}));
    }
    script_ += ";\n";
  }

  void change() {
    const int kind = random_.between(0, 9);
    const std::string rows = fmt::format("id % 5 = {}", random_.between(0, 4));
    if (kind < 4) insert(random_.between(1, 8));
    if (kind == 4 || kind == 5)
      script_ += fmt::format("UPDATE u SET {} WHERE {};\n",
                             random_.among({"n = -n", "k = 3 - k", "d = 1.00"}), rows);
    if (kind == 6 || kind == 7) script_ += fmt::format("DELETE FROM u WHERE {};\n", rows);
    if (kind < 8) return;
    const bool isUndone = random_.chance(20);
    script_ += fmt::format(
        "SAVEPOINT s; SET LOCAL test.purges = on; SELECT domino.purge(); DELETE FROM u WHERE {}; {} s;\n",
        rows, isUndone ? "ROLLBACK TO" : "RELEASE");
  }

  void removePartition() {
    const int part = random_.between(0, kParts - 1);
    if (random_.chance(40)) return static_cast<void>(script_ += fmt::format("TRUNCATE u{};\n", part));
    if (random_.chance(50)) script_ += fmt::format("ALTER TABLE u DETACH PARTITION u{};\n", part);
    script_ += fmt::format("DROP TABLE u{};\n", part);
    createPartition(part);
  }

  void widen() {
    const std::string change =
        random_.among({"id TYPE bigint", "k TYPE bigint", "n TYPE bigint", "t TYPE text"});
    script_ += fmt::format(
        "CALL domino.alter_source('ALTER TABLE u ALTER {0}'); ALTER TABLE ever ALTER {0};\n", change);
  }

  void transaction() {
    script_ += "BEGIN;\n";
    for (int i = random_.between(1, 4); i > 0; --i) {
      const int kind = random_.between(0, 19);
      kind < 3 ? removePartition() : kind < 4 ? widen() : change();
    }
    script_ += "COMMIT;\n";
  }

  void step() {
    const int event = random_.between(0, 11);
    const size_t chosen = random_.between(0, static_cast<int>(rollups_.size()) - 1);
    if (event == 0) script_ += "-- stop\n";
    if (event == 1) script_ += fmt::format("ALTER STREAM s{} PAUSE;\n", chosen);
    for (int i = random_.between(1, 3); i > 0; --i) transaction();
    if (event == 0) script_ += "-- start\n";
    if (event == 1) script_ += fmt::format("ALTER STREAM s{} RESUME;\n", chosen);
    if (event == 2) script_ += "-- restart\n";
    if (event == 3 && !rollups_[chosen].rest.starts_with("JOIN"))
      script_ += fmt::format("REFRESH STREAM s{};\n", chosen);
    if (event >= 4 && event < 8) {
      script_ +=
          fmt::format("UPDATE ever SET lost = {} WHERE lost IS NULL AND id NOT IN (SELECT id FROM u);\n",
                      ++replacements_);
      addCall(rollups_[chosen], replacements_);
      define(chosen);
    }
    for (size_t i = 0; i < rollups_.size(); ++i)
      script_ += fmt::format("-- check s{} = {}\n", i, rollups_[i].query(true));
  }

  Random random_;
  std::vector<Rollup> rollups_;
  std::string script_;
  int replacements_ = 0;
};

}  // namespace

std::string randomLifetime(uint64_t seed) {
  return Lifetime(seed).write();
}

}  // namespace domino::testing
