// The FROM clauses of the extended dialect.
#include <fmt/format.h>

#include "tests/differential/queries.h"

namespace domino::testing {
namespace {

void append(From& from, const std::string& kind, const From& right, const std::string& condition = "") {
  from.sql += fmt::format(" {} {}{}{}", kind, right.sql, condition.empty() ? "" : " ON ", condition);
  from.columns = from.columns + right.columns;
}

}  // namespace

From Queries::input(int depth) {
  if (depth > 0 && random_.chance(15)) return view(depth - 1);
  if (depth > 0 && random_.chance(30)) return nest(extended(depth - 1));
  return mention(random_.among(tables), "STREAMING ");
}

From Queries::joins(int depth) {
  From from = input(depth);
  int count = 0;
  while (count < 2 && random_.chance(45)) ++count;
  bool hasDimensions = random_.chance(count == 0 ? 5 : 35);
  for (int i = 1; i <= count; ++i) {
    if (hasDimensions && random_.chance(35)) joinDimension(from);
    const int shape = random_.between(0, 27);
    if (shape >= 25) {
      const From set = shape == 25 ? setFunction(from.columns) : setReturning(from.columns);
      append(from, random_.among({"JOIN", "LEFT JOIN"}), set,
             random_.chance(60) ? "true" : expressions_.predicate(from.columns + set.columns, 0));
      continue;
    }
    if (shape <= 2) {
      joinElements(from);
      continue;
    }
    const std::string name = alias();
    const std::string constants = random_.among({"(VALUES (1), (2), (2), (NULL))", "generate_series(0, 2)"});
    const From right = shape == 3
                           ? From{fmt::format("{} {}(v)", constants, name), {{name + ".v", Type::Integer}}}
                           : input(depth);
    if (shape == 4) {
      append(from, "CROSS JOIN", right);
    } else if (shape <= 7) {
      const std::string kind = random_.among({"JOIN", "LEFT JOIN", "RIGHT JOIN"});
      append(from, kind, right, expressions_.predicate(from.columns + right.columns));
      // A dimension that hangs on preserved VALUES is on the preserved side too.
      if (shape == 3 && kind == "RIGHT JOIN") hasDimensions = false;
    } else if (shape <= 10) {
      joinInWhere(from, right, i == count && !hasDimensions);
    } else {
      joinOn(from, right,
             random_.among({"JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"}));
    }
  }
  if (hasDimensions) joinDimension(from);
  return from;
}

From Queries::setReturning(const Columns& outer) {
  static const std::vector<std::pair<std::string, std::vector<Type>>> shapes{
      {"generate_series(1, mod({0}, 4)) WITH ORDINALITY {2}(c1, c2)", {Type::Integer, Type::Integer}},
      {"regexp_split_to_table({1}, '') WITH ORDINALITY {2}(c1, c2)", {Type::Text, Type::Integer}},
      {"jsonb_each_text(jsonb_strip_nulls(jsonb_build_object('a', {0}, 'b', {1}))) {2}(c1, c2)",
       {Type::Text, Type::Text}},
      {"jsonb_object_keys(jsonb_build_object(coalesce({1}, 'k'), 1, 'z', 2)) {2}(c1)", {Type::Text}},
      {"jsonb_to_recordset(jsonb_build_array(jsonb_build_object('c1', "
       "{0}, 'c2', {1}), '{{}}'::jsonb)) {2}(c1 bigint, c2 text)",
       {Type::Integer, Type::Text}},
      {"unnest(ARRAY[{0}, 2], ARRAY[{1}]) {2}(c1, c2)", {Type::Integer, Type::Text}},
      {"ROWS FROM (generate_series(2, mod({0}, 5)), string_to_table({1}, 'a')) {2}(c1, c2)",
       {Type::Integer, Type::Text}}};
  const auto& [pattern, types] = shapes[random_.between(0, static_cast<int>(shapes.size()) - 1)];
  const std::string name = alias();
  const std::string integer = expressions_.value(Type::Integer, outer, 1);
  From set{fmt::format(fmt::runtime(pattern), integer, expressions_.value(Type::Text, outer, 1), name)};
  for (const Type type : types)
    set.columns.push_back({fmt::format("{}.c{}", name, set.columns.size() + 1), type});
  return set;
}

void Queries::joinOn(From& from, const From& right, const std::string& kind) {
  std::string condition = expressions_.equality(from.columns, right.columns);
  if (kind != "FULL JOIN" && random_.chance(35))
    condition += " AND " + expressions_.predicate(from.columns + right.columns);
  append(from, kind, right, condition);
}

void Queries::joinElements(From& from) {
  const std::string name = alias();
  const std::string element = expressions_.value(Type::Integer, from.columns);
  if (random_.chance(40)) {
    append(from, "CROSS JOIN",
           {fmt::format("unnest(ARRAY[{}, 1]) {}(v)", element, name), {{name + ".v", Type::Integer}}});
    return;
  }
  // A NULL element makes the whole array NULL.
  std::string array = fmt::format(R"(('[{{"n": ' || ({})::text || '}}, {{"n": 1}}, null]')::jsonb)", element);
  if (random_.chance(35))
    array = fmt::format("CASE WHEN {} THEN {} ELSE '[]' END", expressions_.predicate(from.columns, 0), array);
  const From elements{fmt::format("jsonb_array_elements({}) {}(v)", array, name),
                      {{fmt::format("({}.v ->> 'n')::bigint", name), Type::Integer}}};
  if (random_.chance(30)) {
    append(from, "LEFT JOIN", elements, "true");
  } else {
    append(from, "CROSS JOIN", elements);
  }
}

/// Never on the preserved side, where it is refused.
void Queries::joinDimension(From& from) {
  const From dimension = mention(random_.among(dimensions), "");
  const int shape = random_.between(0, 9);
  if (shape <= 1) {
    append(from, "CROSS JOIN", dimension);
  } else if (shape == 2) {
    joinInWhere(from, dimension, false);
  } else {
    joinOn(from, dimension, random_.among({"JOIN", "LEFT JOIN"}));
  }
}

/// The key is in each arm of an OR. Only the last join may be a comma, which hides its left from later ONs.
void Queries::joinInWhere(From& from, const From& right, bool isLast) {
  const std::string key = expressions_.equality(from.columns, right.columns);
  std::vector<std::string> arms(random_.between(2, 3));
  for (std::string& arm : arms) {
    const std::string test = expressions_.predicate(from.columns + right.columns, 1);
    arm = fmt::format(fmt::runtime(random_.among({"({0} AND {1})", "({1} AND {0})"})), key, test);
  }
  // An arm with another key leaves the join without one.
  if (random_.chance(15)) arms.push_back(expressions_.equality(from.columns, right.columns));
  from.conditions.push_back(fmt::format("({})", fmt::join(arms, " OR ")));
  append(from, isLast ? "," : "CROSS JOIN", right);
}

}  // namespace domino::testing
