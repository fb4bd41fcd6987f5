#include "tests/differential/queries.h"

#include <fmt/format.h>

#include <algorithm>

namespace domino::testing {

From Queries::mention(const Table& table, const std::string& prefix) {
  const std::string name = alias();
  From from{fmt::format("{}{} {}", prefix, table.name, name), table.columns};
  for (Column& column : from.columns) column.sql = name + "." + column.sql;
  return from;
}

From Queries::nest(const Query& query, const std::string& name) {
  From from = mention({name.empty() ? "(" + query.sql + ")" : name, query.columns}, "");
  for (size_t i = 0; i < from.columns.size(); ++i) {
    if (std::ranges::count(query.distributionKeys, query.columns[i].sql) == 0)
      measures_.push_back(from.columns[i].sql);
  }
  return from;
}

bool Queries::isMeasure(const Column& value) const {
  return value.sql.find("SELECT") != std::string::npos || value.sql.find("reads_") != std::string::npos ||
         std::ranges::any_of(
             measures_, [&](const std::string& each) { return value.sql.find(each) != std::string::npos; });
}

Query Queries::select(const Columns& values, const std::string& rest, const std::string& modifier) const {
  Query query{"SELECT " + modifier, {}};
  for (const Column& value : values) {
    query.columns.push_back({fmt::format("c{}", query.columns.size() + 1), value.type});
    query.sql +=
        fmt::format("{}{} AS {}", query.columns.size() > 1 ? ", " : "", value.sql, query.columns.back().sql);
    if (!isMeasure(value)) query.distributionKeys.push_back(query.columns.back().sql);
  }
  query.sql += " FROM " + rest;
  return query;
}

Columns Queries::someValues(const Columns& scope) {
  Columns values(random_.between(1, 4));
  for (Column& value : values) value = expressions_.anyValue(scope);
  return values;
}

Columns Queries::someColumns(const Columns& scope, int most) {
  Columns columns;
  for (int i = random_.between(1, most); i > 0; --i) {
    const Column column = random_.among(scope);
    if (std::ranges::count(columns, column.sql, &Column::sql) == 0) columns.push_back(column);
  }
  return columns;
}

Query Queries::rollUp(const From& from, const std::string& where, bool isExtended) {
  Columns keys = someColumns(from.columns, 3);
  if (random_.chance(20) && keys[0].type == Type::Integer)
    keys[0].sql = fmt::format("mod({}, 2)", keys[0].sql);
  if (isExtended && random_.chance(25)) keys.clear();
  Columns values = keys;
  if (!values.empty() && random_.chance(15)) values.pop_back();
  for (int i = random_.between(1, 3); i > 0; --i) values.push_back(expressions_.aggregate(from.columns));

  std::string grouping = keys.empty() ? "" : " GROUP BY " + listOf(keys);
  if (isExtended && !keys.empty() && random_.chance(20)) {
    grouping =
        fmt::format(" GROUP BY {} ({})", random_.among({"ROLLUP", "CUBE", "GROUPING SETS"}), listOf(keys));
    values.push_back({fmt::format("grouping({})", keys[0].sql), Type::Integer});
  }
  if (isExtended && random_.chance(25)) grouping += " HAVING " + expressions_.predicate(values, 1);
  if (isExtended && random_.chance(25)) values = someValues(values) + Columns{values.back()};
  Query query = select(values, from.sql + where + grouping);
  query.aggregates = true;
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::ranges::count(keys, values[i].sql, &Column::sql) == 0)
      std::erase(query.distributionKeys, query.columns[i].sql);
  }
  return query;
}

Query Queries::over(const From& from, bool mayAggregate) {
  const std::string where = random_.chance(50) ? " WHERE " + expressions_.predicate(from.columns) : "";
  if (!mayAggregate || random_.chance(45)) return select(someValues(from.columns), from.sql + where);
  Query query = rollUp(from, where, false);
  if (random_.chance(25)) query = over(nest(query), false);
  query.aggregates = true;
  return query;
}

Query Queries::standard() {
  const auto source = [&] {
    const From table = mention(random_.among(tables), random_.among({"STREAMING ", "STREAMING ALL "}));
    return random_.chance(20) ? nest(over(table, false)) : table;
  };
  const From left = source();
  if (random_.chance(55)) return over(left, true);
  const From right = source();
  const Columns both = left.columns + right.columns;
  std::string condition = expressions_.equality(left.columns, right.columns);
  if (random_.chance(25)) condition += " AND " + expressions_.equality(left.columns, right.columns);
  if (random_.chance(35)) condition += " AND " + expressions_.predicate(both);
  return over({fmt::format("{} JOIN {} ON {}", left.sql, right.sql, condition), both}, false);
}

std::string Queries::where(const From& from, const Columns& outer, int depth) {
  std::vector<std::string> conjuncts = from.conditions;
  const Columns scope = from.columns + outer;
  if (!outer.empty() && random_.chance(65)) conjuncts.push_back(expressions_.equality(from.columns, outer));
  if (random_.chance(40)) conjuncts.push_back(expressions_.predicate(scope));
  if (depth > 0 && random_.chance(30)) {
    std::string test = subqueryTest(scope, depth - 1);
    if (random_.chance(25)) test = fmt::format("({} OR {})", test, expressions_.predicate(scope, 0));
    conjuncts.push_back(test);
  }
  return conjuncts.empty() ? "" : fmt::format(" WHERE {}", fmt::join(conjuncts, " AND "));
}

std::string Queries::subqueryTest(const Columns& outer, int depth) {
  if (random_.chance(20)) {
    const Column scalar = scalarSubquery(outer, depth);
    if (scalar.type == Type::Inexact) return scalar.sql + " IS NULL";
    const std::string comparison = expressions_.comparison();
    return fmt::format("({} {} {})", expressions_.value(scalar.type, outer), comparison, scalar.sql);
  }
  const From from = random_.chance(20) ? joins(depth) : input(depth);
  const Type type = expressions_.type();
  std::string query = "SELECT " + expressions_.value(type, from.columns);
  query += " FROM " + from.sql + where(from, random_.chance(70) ? outer : Columns{}, depth);
  if (random_.chance(35)) return fmt::format("({}EXISTS ({}))", random_.among({"", "NOT "}), query);
  const std::string test = random_.among({"IN", "NOT IN", "< ANY", ">= ALL", "<> ANY", "= ALL"});
  return fmt::format("({} {} ({}))", expressions_.value(type, outer), test, query);
}

Column Queries::scalarSubquery(const Columns& outer, int depth) {
  if (random_.chance(15)) return scalarFunction(outer);
  const From from = input(depth);
  const std::string rest = from.sql + where(from, random_.chance(75) ? outer : Columns{}, depth);
  if (random_.chance(25)) {
    const Column column = random_.among(from.columns);
    return {fmt::format("(SELECT {} FROM {} ORDER BY {} LIMIT 1)", column.sql, rest, totalOrder({column})),
            column.type};
  }
  if (random_.chance(15)) {
    const std::string element = expressions_.value(Type::Integer, from.columns, 0);
    return {fmt::format("ARRAY(SELECT {} FROM {} ORDER BY 1 DESC)::text", element, rest), Type::Text};
  }
  const Column call = expressions_.aggregate(from.columns);
  return {fmt::format("(SELECT {} FROM {})", call.sql, rest), call.type};
}

std::string Queries::totalOrder(const Columns& columns) {
  Columns keys = Columns{random_.among(columns)} + columns;
  if (random_.chance(10)) keys[0].sql = fmt::format("({}, {})", keys[0].sql, columns.back().sql);
  for (Column& key : keys) key.sql += random_.among({"", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"});
  return listOf(keys);
}

Query Queries::setOperation(int depth) {
  Query left = extended(depth - 1);
  const From from = joins(depth - 1);
  Columns values = left.columns;
  for (Column& value : values) {
    value.sql = value.type == Type::Inexact ? "NULL" : expressions_.value(value.type, from.columns);
  }
  const std::string operation =
      random_.among({"UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"});
  const Query right = select(values, from.sql + where(from, {}, 0));
  left.sql = fmt::format("({}) {} ({})", left.sql, operation, right.sql);
  std::erase_if(left.distributionKeys,
                [&](const std::string& key) { return std::ranges::count(right.distributionKeys, key) == 0; });
  return left;
}

/// What depends on the order among peers is ordered by every column that it uses or that is shown.
Query Queries::window(const From& from, const std::string& where) {
  const Columns shown = someColumns(from.columns, 4);
  const std::string partition = random_.chance(75) ? "PARTITION BY " + random_.among(shown).sql : "";
  const std::string ordered = partition + " ORDER BY " + totalOrder(shown);
  const std::string withPeers = partition + " ORDER BY " + random_.among(shown).sql;
  const Column argument = random_.among(shown);
  Columns values = shown;
  for (int i = random_.between(1, 2); i > 0; --i) {
    Column call = expressions_.aggregate(shown, true);
    std::string over = ordered;
    const int shape = random_.between(0, 4);
    if (shape == 0) call = {random_.among({"row_number()", "ntile(3)"}), Type::Integer};
    if (shape == 1) call = {random_.among({"rank()", "dense_rank()"}), Type::Integer};
    if (shape == 2) {
      const std::string pattern =
          random_.among({"lag({})", "lead({}, 2)", "first_value({})", "last_value({})"});
      call = {fmt::format(fmt::runtime(pattern), argument.sql), argument.type};
    }
    if (shape == 1 || shape == 3) over = random_.chance(30) ? partition : withPeers;
    if (shape == 4) {
      over += random_.among({" ROWS 1 PRECEDING", " ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
                             " GROUPS 1 PRECEDING", " ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
                             " RANGE CURRENT ROW"});
    }
    values.push_back({fmt::format("{} OVER ({})", call.sql, over), call.type});
  }
  return select(values, from.sql + where);
}

Query Queries::filterByRank(const From& from, const std::string& where) {
  Columns values = someColumns(from.columns, 4);
  const std::string partition = random_.chance(75) ? "PARTITION BY " + random_.among(values).sql : "";
  const std::string function = random_.among({"row_number", "rank", "dense_rank"});
  const std::string order = function == "row_number" ? totalOrder(values) : random_.among(values).sql;
  values.push_back({fmt::format("{}() OVER ({} ORDER BY {})", function, partition, order), Type::Integer});
  const From ranked = nest(select(values, from.sql + where));
  std::string left = ranked.columns.back().sql;
  std::string right = std::to_string(random_.between(0, 3));
  if (random_.chance(30)) std::swap(left, right);
  const std::string comparison = random_.among({"=", "<>", "<>", "<", "<=", ">", ">="});
  return select(ranked.columns, fmt::format("{} WHERE {} {} {}", ranked.sql, left, comparison, right));
}

Query Queries::extended(int depth) {
  expressions_.isExtended = true;
  const int shape = random_.between(0, 26);
  if (shape == 20 || shape == 21) return recursion(depth);
  if (shape == 22) return random_.chance(70) ? wholeRows() : guardedKey();
  if (shape <= 1 && depth > 0) return setOperation(depth);
  if (shape == 2 && depth > 0) {
    const Query common = extended(depth - 1);
    const std::string name = alias();
    const From left = nest(common, name);
    const From right = nest(common, name);
    const std::string condition = expressions_.equality(left.columns, right.columns);
    Query query = over(
        {fmt::format("{} LEFT JOIN {} ON {}", left.sql, right.sql, condition), left.columns + right.columns},
        true);
    query.sql = fmt::format("WITH {} AS ({}) {}", name, common.sql, query.sql);
    return query;
  }
  const From from = joins(depth);
  const std::string filter = where(from, {}, depth);
  if (shape == 23 || shape == 24) return overOrdered(from, filter);
  if (shape == 25) return numbering(from, filter);
  if (shape <= 7) return rollUp(from, filter, true);
  if (shape <= 10) return random_.chance(35) ? filterByRank(from, filter) : window(from, filter);
  if (shape == 11) return select(someValues(from.columns), from.sql + filter, "DISTINCT ");
  if (shape <= 14) {
    const Columns shown = someColumns(from.columns, 4);
    const std::string order = totalOrder(shown);
    if (shape == 12) {
      return select(shown, fmt::format("{}{} ORDER BY {}, {}", from.sql, filter, shown[0].sql, order),
                    fmt::format("DISTINCT ON ({}) ", shown[0].sql));
    }
    const std::string limit =
        random_.among({"LIMIT 1", "LIMIT 4", "LIMIT 3 OFFSET 2", "FETCH FIRST 2 ROWS WITH TIES"});
    return select(shown, fmt::format("{}{} ORDER BY {} {}", from.sql, filter, order, limit));
  }
  Columns values = someValues(from.columns);
  if (depth > 0 && random_.chance(30)) values.push_back(scalarSubquery(from.columns, depth - 1));
  for (int i = shape == 26 ? random_.between(1, 2) : 0; i > 0; --i) {
    const std::string count = expressions_.value(Type::Integer, from.columns, 0);
    values.push_back({fmt::format(fmt::runtime(random_.among(
                                      {"generate_series(1, mod({}, 3))", "unnest(ARRAY[{}, 1]) + 1"})),
                                  count),
                      Type::Integer});
  }
  if (depth > 0 && random_.chance(15))
    values.push_back({subqueryTest(from.columns, depth - 1), Type::Boolean});
  return select(values, from.sql + filter);
}

}  // namespace domino::testing
