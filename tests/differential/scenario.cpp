#include "tests/differential/scenario.h"

#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <map>
#include "tests/differential/groups.h"
#include "tests/differential/queries.h"
#include "tests/support/sql.h"

namespace domino::testing {
namespace {

/// Triggers keep the joined rows that a stream with history must have taken. They are deferred, so they see
/// the dimensions as of the commit.
constexpr std::string_view kModel =
    R"(CREATE TABLE {model} AS SELECT {columns} FROM {table} {joins} WITH {data};
CREATE FUNCTION {model}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF '{mode}' NOT IN ('ALL', replace(TG_OP, 'TRUNCATE', 'DELETE')) THEN RETURN NULL; END IF;
  IF TG_OP = 'TRUNCATE' THEN DELETE FROM {model}; RETURN NULL; END IF;
  IF TG_OP <> 'INSERT' THEN DELETE FROM {model} WHERE c1 = OLD.id; END IF;
  IF TG_OP <> 'DELETE' THEN INSERT INTO {model} SELECT {columns} FROM (SELECT NEW.*) {joins}; END IF;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER {model} AFTER INSERT OR UPDATE OR DELETE ON {table} INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION {model}();
CREATE TRIGGER {model}_truncate AFTER TRUNCATE ON {table} EXECUTE FUNCTION {model}();
)";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// The same types, named c1, c2 and so on.
Columns numbers(Columns columns) {
  for (size_t i = 0; i < columns.size(); ++i) columns[i].sql = fmt::format("c{}", i + 1);
  return columns;
}

/// A select list that gives them those names.
std::string numbered(Columns columns) {
  for (size_t i = 0; i < columns.size(); ++i) columns[i].sql += fmt::format(" AS c{}", i + 1);
  return listOf(columns);
}

class Scenario {
 public:
  enum class Setting { Plain, Groups, Shards };
  Scenario(uint64_t seed, Setting setting)
      : hasShards_(setting == Setting::Shards),
        random_(seed),
        expressions_(random_, season_),
        queries_(random_, season_) {
    if (setting == Setting::Groups) groups_.emplace(random_);
  }

  std::string write() {
    if (hasShards_) script_ += "-- nodes foreign\n";
    setFlags();
    if (season_) script_ += fmt::format("SET TimeZone = '{}';\n", Season::kZone);
    moveClock();
    for (int i = 0; i < 4; ++i)
      tables_.push_back(createTable(fmt::format("t{}", i), i == 0 || random_.chance(50)));
    for (int i = 0; i < 2; ++i) queries_.dimensions.push_back(createTable(fmt::format("fixed{}", i), i == 0));
    queries_.tables = tables_;
    for (const Table& table : tables_) insert(table, random_.between(0, 8));
    for (const Table& table : queries_.dimensions) insert(table, random_.between(2, 6));
    for (int i = 0; i < 2; ++i) createStandardStream();
    for (int i = 0; i < 2; ++i) createStreamWithHistory(0);
    script_ += fmt::format("SET domino.dialect = extended;{}", kExtendedPrelude);
    for (int i = 0; i < 3; ++i) createExtendedStream();
    createStreamWithHistory(random_.between(1, 2));
    if (groups_) createSiblings();
    script_ += checks_;
    for (int i = 0; i < 7; ++i) step();
    return script_;
  }

 private:
  std::optional<Season> chooseSeason() {
    if (!random_.chance(35)) return std::nullopt;
    return Season{random_.among({"2024-03-27", "2024-10-26"}),
                  random_.among({"timestamptz", "timestamptz", "timestamp"})};
  }

  void moveClock() {
    if (!season_) return;
    hours_ += random_.chance(10) ? -1 : random_.between(0, Season::kHours / 4);
    absl::CivilDay first;
    absl::ParseCivilTime(season_->firstDay, &first);
    const absl::CivilHour now = absl::CivilHour(first) + hours_;
    script_ += fmt::format("-- clock {} {:02}:{}\n", absl::FormatCivilTime(absl::CivilDay(now)), now.hour(),
                           random_.among({"00:00", "30:00", "59:59.9"}));
  }

  void setFlags() {
    const std::string size = random_.among({"1", "300", "4MB"});
    script_ += fmt::format("-- flags --tick-size {} --workers {}\n", size, random_.between(1, 2));
  }

  Table createTable(const std::string& name, bool hasKey) {
    Table table{name, {{"id", Type::Integer}, {"k", Type::Integer}}, hasKey};
    std::string columns = hasKey ? "id int PRIMARY KEY, k int" : "id int, k int";
    for (int i = random_.between(1, 4); i > 0; --i) {
      table.columns.push_back({fmt::format("v{}", i), expressions_.type()});
      columns += fmt::format(", v{} {}", i, expressions_.declaration(table.columns.back().type));
    }
    // Table t0 stays here: the models of history need its key and its triggers.
    if (hasShards_ && name != "t0") {
      table.hasKey = false;
      createOnNodes(name, hasKey ? replaced(columns, " PRIMARY KEY", "") : columns);
      return table;
    }
    const bool isPartitioned = random_.chance(25);
    script_ += fmt::format("CREATE TABLE {} ({}){};\n", table.name, columns,
                           isPartitioned ? " PARTITION BY HASH (id)" : "");
    for (int i = 0; isPartitioned && i < 2; ++i) {
      script_ +=
          fmt::format("CREATE TABLE {0}_{1} PARTITION OF {0} FOR VALUES WITH (MODULUS 2, REMAINDER {1});\n",
                      table.name, i);
    }
    return table;
  }

  void createOnNodes(const std::string& name, const std::string& columns) {
    const auto createOn = [&](int node) {
      script_ += fmt::format("-- session n{}\nCREATE TABLE {} ({});\n-- session main\n", node, name, columns);
    };
    createOn(1);
    if (random_.chance(30))
      return static_cast<void>(script_ +=
                               fmt::format("CREATE FOREIGN TABLE {} ({}) SERVER n1;\n", name, columns));
    createOn(2);
    script_ += fmt::format("CREATE TABLE {} ({}) PARTITION BY HASH (id);\n", name, columns);
    for (int node = 0; node < 3; ++node) {
      script_ += fmt::format(
          "CREATE {2}TABLE {0}_{1} PARTITION OF {0} FOR VALUES WITH (MODULUS 3, REMAINDER {1}){3};\n", name,
          node, node == 0 ? "" : "FOREIGN ",
          node == 0 ? "" : fmt::format(" SERVER n{} OPTIONS (table_name '{}')", node, name));
    }
  }

  std::string createStream(const Query& query, const std::string& data = "DATA",
                           const std::string& expected = "") {
    std::string name = fmt::format("s{}", streams_++);
    const size_t start = script_.size();
    script_ += queries_.takeDefinitions();
    script_ += fmt::format("CREATE STREAM {} AS ({} WITH {})", name, query.sql, data);
    script_ +=
        (groups_ ? groups_->clauseFor(name, script_.substr(start), /*mayBeRead=*/expected.empty()) : "") +
        ";\n";
    checks_ += fmt::format("-- check {}{}\n", name, expected.empty() ? "" : " = " + expected);
    return name;
  }

  void createStandardStream() {
    const Query query = queries_.standard();
    const std::string name = createStream(query);
    refreshable_.push_back(name);
    if (!query.aggregates && random_.chance(40)) queries_.tables.push_back({name, query.columns});
  }

  /// Gives the part of the statement that follows the name.
  std::string extendedDefinition(std::string& refresh) {
    const Query query = queries_.extended(random_.between(0, 2));
    const bool isDistributed = !query.distributionKeys.empty() && random_.chance(60);
    script_ += queries_.takeDefinitions();
    if (query.sql.find(" fixed") != std::string::npos) refresh += " DISCARD HISTORY";
    return fmt::format(
        "AS ({}){}", query.sql,
        isDistributed ? fmt::format(" DISTRIBUTED BY ({})", random_.among(query.distributionKeys)) : "");
  }

  void createExtendedStream() {
    const std::string name = fmt::format("s{}", streams_++);
    replaceable_[name] = refreshable_.size();
    const size_t start = script_.size();
    const std::string definition = extendedDefinition(refreshable_.emplace_back(name));
    script_ += fmt::format("CREATE STREAM {} {}", name, definition);
    script_ += (groups_ ? groups_->clauseFor(name, script_.substr(start), /*mayBeRead=*/false) : "") + ";\n";
    checks_ += fmt::format("-- check {}\n", name);
  }

  /// Queries over one join, whose tables come in either order.
  void createSiblings() {
    const int place = random_.between(0, 3);
    const From left = queries_.mention(tables_[place], "STREAMING ");
    const From right = queries_.mention(tables_[(place + 1) % 4], "STREAMING ");
    const std::string condition = expressions_.equality(left.columns, right.columns);
    From rest{"", left.columns + right.columns};
    if (random_.chance(50)) joinStream(rest, {});
    for (int i = 0; i < 4; ++i) {
      const bool isSwapped = random_.chance(50);
      const std::string join = fmt::format("{} JOIN {} ON {}{}", (isSwapped ? right : left).sql,
                                           (isSwapped ? left : right).sql, condition, rest.sql);
      refreshable_.push_back(createStream(queries_.over({join, rest.columns}, true)));
    }
  }

  /// By another query altogether, whose columns have the same names.
  void replaceStream() {
    const auto& [name, place] = *std::next(replaceable_.begin(), random_.between(0, 2));
    const size_t start = script_.size();
    const std::string definition = extendedDefinition(refreshable_[place] = name);
    if (groups_) script_ += groups_->beforeReplacing(name, script_.substr(start) + definition);
    script_ += fmt::format("CREATE OR REPLACE STREAM {} {} DISCARD HISTORY;\n", name, definition);
  }

  /// Adds a join with a dimension that changes, and gives its text.
  std::string joinDimension(From& from, bool mayCross) {
    // One on another server is not read as of the row's commit.
    const From dimension = queries_.mention(hasShards_ ? tables_[0] : random_.among(tables_), "");
    const Columns both = from.columns + dimension.columns;
    std::string join = " CROSS JOIN " + dimension.sql;
    if (!mayCross || random_.chance(75)) {
      join = fmt::format(" {} {}", random_.among({"JOIN", "LEFT JOIN", "LEFT JOIN"}), dimension.sql);
      join += " ON " + expressions_.equality(from.columns, dimension.columns);
      if (random_.chance(30)) join += " AND " + expressions_.predicate(both);
    }
    from = {from.sql + join, both};
    return join;
  }

  /// Adds a join of a further stream to the `source` columns, and gives its text.
  std::string joinStream(From& from, const Columns& source) {
    const From other = queries_.mention(random_.among(tables_), "STREAMING ");
    std::string join = " CROSS JOIN " + other.sql;
    if (random_.chance(85)) {
      join = fmt::format(" {} {}", random_.among({"JOIN", "LEFT JOIN"}), other.sql);
      join += " ON " + expressions_.equality(source + from.columns, other.columns);
    }
    from = {from.sql + join, from.columns + other.columns};
    return join;
  }

  /// The dimensions hang on the first stream alone. So wherever the joins of the `further` streams stand,
  /// they meet the model's rows, and their changes read no dimension again.
  void createStreamWithHistory(int further) {
    const std::string mode = random_.among({"ALL", "ALL", "ALL", "INSERT", "INSERT", "UPDATE", "DELETE"});
    const std::string data = further == 0 && random_.chance(25) ? "NO DATA" : "DATA";
    const Table table = random_.among(tables_);
    const Table& source = table.hasKey || (mode == "INSERT" && !hasShards_) ? table : tables_[0];

    const From first = queries_.mention({"", source.columns}, "");
    From taken = first;
    From others;
    std::string joins = first.sql;
    for (int dimensions = further == 0 ? random_.between(0, 3) : random_.between(1, 2);
         dimensions + further > 0;) {
      if (random_.between(1, dimensions + further) <= dimensions) {
        joins += joinDimension(taken, joins == first.sql);
        --dimensions;
      } else {
        joins += joinStream(others, first.columns);
        --further;
      }
    }
    const std::string model = fmt::format("model{}", streams_);
    script_ += fmt::format(kModel, fmt::arg("model", model), fmt::arg("columns", numbered(taken.columns)),
                           fmt::arg("table", source.name), fmt::arg("joins", taken.sql),
                           fmt::arg("data", data), fmt::arg("mode", mode));

    // The model stands in for the first stream, under its alias and its columns' names.
    Columns modelled = first.columns;
    const Columns all = taken.columns + others.columns;
    const Columns names = numbers(all);
    for (size_t i = modelled.size(); i < taken.columns.size(); ++i) modelled.push_back(names[i]);
    const std::string fromModel =
        fmt::format("(SELECT {} FROM {}{}({}){}) joined", numbered(modelled + others.columns), model,
                    first.sql, listOf(source.columns), withoutStreaming(others.sql));
    const std::string fromStreams =
        fmt::format("(SELECT {} FROM STREAMING {} {}{}) joined", numbered(all), mode, source.name, joins);
    // A filter that ties a cross-joined dimension to a further stream would be its join condition.
    const bool isCrossed = taken.sql.starts_with(first.sql + " CROSS JOIN");
    const Query expected = queries_.over({fromModel, isCrossed ? numbers(taken.columns) : names}, true);
    const std::string query = replaced(expected.sql, fromModel, fromStreams);
    const std::string name = createStream({query, {}}, data, expected.sql);
    if (mode != "INSERT" && joins.find("STREAMING") == std::string::npos && !season_)
      rewordings_.push_back(
          fmt::format("CREATE OR REPLACE STREAM {} AS (SELECT * FROM ({}) q WITH {});\n", name, query, data));
  }

  void insert(const Table& table, int rows) {
    for (int i = 0; i < rows; ++i) {
      script_ += i == 0 ? fmt::format("INSERT INTO {} VALUES (", table.name) : ", (";
      script_ += std::to_string(random_.between(0, table.hasKey ? 15 : 3));
      for (size_t c = 1; c < table.columns.size(); ++c)
        script_ += ", " + expressions_.literalOrNull(table.columns[c].type);
      script_ += i + 1 < rows ? ")" : ") ON CONFLICT DO NOTHING;\n";
    }
  }

  void change() {
    const Table table = random_.among(tables_);
    const int kind = random_.between(0, 19);
    const std::string rows = random_.chance(50) ? fmt::format("mod(id, 4) = {}", random_.between(0, 3))
                                                : expressions_.predicate(table.columns, 0);
    if (kind < 9) {
      insert(table, random_.between(1, 5));
    } else if (kind < 15) {
      const Column column = table.columns[random_.between(1, static_cast<int>(table.columns.size()) - 1)];
      script_ += fmt::format("UPDATE {} SET {} = {} WHERE {};\n", table.name, column.sql,
                             expressions_.literalOrNull(column.type), rows);
    } else if (kind < 16 && (!hasShards_ || table.hasKey)) {
      // A key that no row has had, so that the model knows each version by its key.
      script_ += fmt::format("UPDATE {} SET id = {} WHERE id = {};\n", table.name, ++lastKey_,
                             random_.between(0, 15));
    } else if (kind < 17 && !table.hasKey) {
      script_ += fmt::format("INSERT INTO {0} SELECT * FROM {0} WHERE {1} LIMIT 3;\n", table.name, rows);
    } else {
      script_ += fmt::format("DELETE FROM {} WHERE {};\n", table.name, rows);
    }
  }

  void transaction() {
    if (random_.chance(5)) {
      script_ += fmt::format("TRUNCATE {};\n", random_.among(tables_).name);
      return;
    }
    script_ += "BEGIN;\n";
    for (int i = random_.between(1, 4); i > 0; --i) {
      const bool isUndone = random_.chance(8);
      if (isUndone) script_ += "SAVEPOINT undone;\n";
      change();
      if (isUndone) script_ += "ROLLBACK TO undone;\n";
    }
    script_ += random_.chance(5) ? "ROLLBACK;\n" : "COMMIT;\n";
  }

  void step() {
    const int event = random_.between(0, 29);
    if (event == 0) script_ += "-- stop\n";
    const bool isClockFirst = random_.chance(50);
    if (isClockFirst) moveClock();
    for (int i = random_.between(1, 4); i > 0; --i) transaction();
    if (!isClockFirst) moveClock();
    if (event == 0) script_ += "-- start\n";
    if (event == 1 || event == 2) script_ += "-- restart\n";
    if (event == 3) setFlags();
    if (event == 4) script_ += fmt::format("REFRESH STREAM {};\n", random_.among(refreshable_));
    if (event == 5) {
      const int paused = random_.between(0, streams_ - 1);
      script_ += fmt::format("ALTER STREAM s{} PAUSE;\n", paused);
      transaction();
      script_ += fmt::format("ALTER STREAM s{} RESUME;\n", paused);
    }
    if (event >= 6 && event < 10) replaceStream();
    if (event >= 10 && event < 16 && !rewordings_.empty()) script_ += random_.among(rewordings_);
    if (groups_ && random_.chance(50)) script_ += groups_->move();
    script_ += checks_;
  }

  const bool hasShards_;
  Random random_;
  const std::optional<Season> season_ = chooseSeason();
  Expressions expressions_;
  Queries queries_;
  std::optional<Groups> groups_;
  std::vector<Table> tables_;
  std::vector<std::string> refreshable_;  ///< What may follow REFRESH STREAM without changing the answer.
  std::map<std::string, size_t> replaceable_;  ///< Each with its place among those.
  std::vector<std::string> rewordings_;        ///< Replacements that must keep a stream's history.
  std::string script_;
  std::string checks_;
  int streams_ = 0;
  int lastKey_ = 15;
  int hours_ = 0;  ///< Of the clock, since the season began.
};

}  // namespace

std::string randomCase(uint64_t seed) {
  return Scenario(seed, Scenario::Setting::Plain).write();
}

std::string randomGroups(uint64_t seed) {
  return Scenario(seed, Scenario::Setting::Groups).write();
}

std::string randomShards(uint64_t seed) {
  return Scenario(seed, Scenario::Setting::Shards).write();
}

}  // namespace domino::testing
