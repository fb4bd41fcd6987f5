// Queries of one particular form each.
#include <fmt/format.h>

#include "tests/differential/queries.h"

namespace domino::testing {

/// It walks a graph with few nodes, and so with cycles.
Query Queries::recursion(int depth) {
  const std::string name = alias();
  const From start = input(depth);
  const From edges = input(depth);
  const auto node = [&](const From& from) {
    return fmt::format("mod({}, 6)::int", expressions_.value(Type::Integer, from.columns, 0));
  };
  const bool isDistinct = random_.chance(55);
  const bool isBounded = !isDistinct || random_.chance(25);
  const std::string origin = node(start);
  std::string sql = fmt::format("SELECT {0}, {0}, 0 FROM {1}{2}", origin, start.sql, where(start, {}, 0));
  sql += fmt::format(" UNION {} SELECT {}.origin, {}, level + {}", isDistinct ? "" : "ALL", name, node(edges),
                     isBounded ? 1 : 0);
  sql += fmt::format(" FROM {0} {1} {2} ON {0}.node = ", name, random_.among({"JOIN", "JOIN", "LEFT JOIN"}),
                     edges.sql);
  sql += node(edges) + (isBounded ? " WHERE level < 2" : "");
  Columns columns{{"origin", Type::Integer}, {"node", Type::Integer}, {"level", Type::Integer}};
  std::string clauses;
  if (isBounded && random_.chance(40))
    clauses = fmt::format(" SEARCH {} FIRST BY node SET place", random_.among({"DEPTH", "BREADTH"}));
  if (!clauses.empty()) columns.push_back({"place::text", Type::Text});
  if (isBounded && random_.chance(40)) {
    clauses += " CYCLE node SET looped USING path";
    columns = columns + Columns{{"looped", Type::Boolean}, {"path::text", Type::Text}};
  }
  Query query = over(mention({name, columns}, ""), true);
  query.sql =
      fmt::format("WITH RECURSIVE {}(origin, node, level) AS ({}){} {}", name, sql, clauses, query.sql);
  query.distributionKeys.clear();
  return query;
}

Query Queries::overOrdered(const From& from, const std::string& where) {
  const Columns shown = someColumns(from.columns, 3);
  const From ordered = nest(
      select(shown, fmt::format("{}{} ORDER BY {}, {}", from.sql, where, shown[0].sql, totalOrder(shown))));
  const Columns& all = ordered.columns;
  switch (random_.between(0, 3)) {
    case 0:
      return select(all, ordered.sql + " LIMIT 3");
    case 1:
      return select(all, ordered.sql, fmt::format("DISTINCT ON ({}) ", all[0].sql));
    case 2:
      return select(all + Columns{{"row_number() OVER ()", Type::Integer}}, ordered.sql);
    default:
      break;
  }
  Query query =
      select({{fmt::format("array_agg({})::text", expressions_.value(Type::Integer, all, 0)), Type::Text},
              {fmt::format("string_agg({}, '/')", expressions_.value(Type::Text, all, 0)), Type::Text}},
             ordered.sql);
  query.distributionKeys.clear();
  return query;
}

/// Any numbering is right, so the numbers and the rows are shown apart.
Query Queries::numbering(const From& from, const std::string& where) {
  const Query rows = select(Columns{{"row_number() OVER ()", Type::Integer}} + someColumns(from.columns, 3),
                            from.sql + where);
  const From numbered = nest({rows.sql, rows.columns});
  const Columns others(numbered.columns.begin() + 1, numbered.columns.end());
  Query query =
      select({{fmt::format("array_agg({0} ORDER BY {0})::text", numbered.columns[0].sql), Type::Text},
              expressions_.aggregate(others)},
             numbered.sql);
  query.distributionKeys.clear();
  return query;
}

Query Queries::wholeRows() {
  const From left = mention(tables[random_.between(0, 3)], "STREAMING ");
  const From right = mention(tables[random_.between(0, 3)], "STREAMING ");
  const std::string row = right.sql.substr(right.sql.rfind(' ') + 1);
  const std::string from = fmt::format("{} LEFT JOIN {} ON {}", left.sql, right.sql,
                                       expressions_.equality(left.columns, right.columns));
  const Column key = random_.among(left.columns);
  const auto show = [&](const std::string& pattern) { return fmt::format(fmt::runtime(pattern), row); };
  if (random_.chance(50))
    return select(
        {key,
         {show(random_.among({"to_jsonb({})::text", "row_to_json({}.*)::text", "{}::text"})), Type::Text},
         {show("({} IS NULL)"), Type::Boolean}},
        from);
  Query query = select({key,
                        {show("count({}.*)"), Type::Integer},
                        {show("count(DISTINCT {})"), Type::Integer},
                        {show("jsonb_agg({0} ORDER BY {0})::text"), Type::Text}},
                       from + " GROUP BY " + key.sql);
  query.distributionKeys = {"c1"};
  return query;
}

/// The join's key fails for the rows that the condition leaves out.
Query Queries::guardedKey() {
  const From left = mention(tables[random_.between(0, 3)], "STREAMING ");
  const From right = mention(tables[random_.between(0, 3)], "STREAMING ");
  const std::string guard = random_.among({"{} <> 0", "{}::text ~ '^[1-9]'"});
  return select(
      someColumns(left.columns + right.columns, 4),
      fmt::format("{0} JOIN {1} ON 5 / {2} = {3} WHERE {4}", left.sql, right.sql, left.columns[1].sql,
                  right.columns[1].sql, fmt::format(fmt::runtime(guard), left.columns[1].sql)));
}

}  // namespace domino::testing
