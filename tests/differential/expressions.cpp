#include "tests/differential/expressions.h"

#include <fmt/format.h>

namespace domino::testing {
namespace {

constexpr std::string_view kLetters = "inftbdm";

std::string holeFor(Type type) {
  return {'%', kLetters.at(static_cast<size_t>(type))};
}

const std::vector<std::string>& patternsOf(Type type) {
  static const std::vector<std::vector<std::string>> patterns{
      {"(%i::bigint + %i)", "(%i::bigint - %i)", "mod(%i, 3)", "abs(%i)", "length(%t)",
       "(%i / nullif(%i, 0))", "(%d - %d)", "%b::int", "(%i::bigint * 2)"},
      {"(%n + %n)", "(%n - %i)", "(%n * 2)", "abs(%n)", "round(%n, 1)", "%i::numeric",
       "extract(day FROM %d)"},
      {"(%f + %f)", "(%f * 2)", "abs(%f)", "%i::float8", "floor(%f)"},
      {"(%t || %t)", "upper(%t)", "left(%t, 1)", "%i::text", "substr(%t, 2)",
       "regexp_replace(%t, 'a+', 'z')"},
      {"%p"},
      {"(%d + 1)", "date_trunc('month', %d::timestamp)::date"},
      {"(%m + interval '1 day')", "date_trunc('day', %m)"}};
  return patterns.at(static_cast<size_t>(type));
}

}  // namespace

Columns operator+(Columns left, const Columns& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Columns ofType(const Columns& columns, Type type) {
  Columns found = columns;
  std::erase_if(found, [&](const Column& column) { return column.type != type; });
  return found;
}

std::string listOf(const Columns& columns) {
  std::string list;
  for (const Column& column : columns) list += (list.empty() ? "" : ", ") + column.sql;
  return list;
}

Type Expressions::type() {
  if (season_ && random_.chance(45)) return random_.chance(70) ? Type::Moment : Type::Date;
  return static_cast<Type>(random_.between(0, 9) < 4 ? 0 : random_.between(1, 5));
}

std::string Expressions::declaration(Type type) {
  if (type == Type::Moment) return season_->momentType;
  if (type == Type::Integer) return random_.among({"int", "int", "bigint", "smallint"});
  if (type == Type::Numeric) return "numeric(8,2)";
  if (type == Type::Float) return "float8";
  if (type == Type::Text) return random_.among({"text", "varchar(20)"});
  return type == Type::Boolean ? "bool" : "date";
}

std::string Expressions::literal(Type type) {
  if (type == Type::Integer) return std::to_string(random_.between(0, 5));
  if (type == Type::Numeric) return fmt::format("({:.2f})", random_.between(-2, 8) / 2.0);
  if (type == Type::Float) return fmt::format("({})::float8", random_.between(-4, 8) / 4.0);
  if (type == Type::Text) return random_.among({"'a'", "'b'", "'ab'", "'B'", "''", "'é'", "'3'"}) + "::text";
  if (type == Type::Boolean) return random_.among({"true", "false"});
  if (season_) return momentLiteral() + (type == Type::Date ? "::date" : "");
  return "DATE " + random_.among({"'2024-01-31'", "'2024-02-01'", "'2024-02-29'", "'2023-12-31'"});
}

std::string Expressions::expand(const std::string& pattern, const Columns& scope, int depth) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      text += pattern[i];
    } else if (pattern[++i] == 'p') {
      text += predicate(scope, depth);
    } else if (pattern[i] == 'c') {
      text += comparison();
    } else {
      text += value(static_cast<Type>(kLetters.find(pattern[i])), scope, depth);
    }
  }
  return text;
}

std::string Expressions::value(Type type, const Columns& scope, int depth) {
  const Columns columns = ofType(scope, type);
  if (depth <= 0 || random_.chance(columns.empty() ? 20 : 65)) {
    return columns.empty() || random_.chance(8) ? literal(type) : random_.among(columns).sql;
  }
  if (readsClock(10)) return expand(clockValue(type), scope, depth - 1);
  if (isExtended && type == Type::Integer && random_.chance(10))
    return expand("bucket(%i)", scope, depth - 1);
  if (isExtended && type == Type::Text && random_.chance(15)) {
    return expand(
        random_.among({"label(%t)", "to_jsonb(ROW(%i, %t))::text", "(%t || current_setting('TimeZone'))"}),
        scope, depth - 1);
  }
  if (random_.chance(70)) return expand(random_.among(patternsOf(type)), scope, depth - 1);
  const std::string pattern =
      random_.among({"coalesce({0}, {0})", "nullif({0}, {0})", "greatest({0}, {0})",
                     "(CASE WHEN %p THEN {0} ELSE {0} END)", "(CASE WHEN %p THEN {0} END)"});
  return expand(fmt::format(fmt::runtime(pattern), holeFor(type)), scope, depth - 1);
}

Column Expressions::anyValue(const Columns& scope) {
  if (random_.chance(65)) return random_.among(scope);
  const Type chosen = type();
  return {value(chosen, scope), chosen};
}

std::string Expressions::predicate(const Columns& scope, int depth) {
  if (depth > 0 && random_.chance(35)) {
    return expand(random_.among({"(%p AND %p)", "(%p OR %p)", "(%p OR %p)", "(NOT %p)", "(%p IS NOT FALSE)"}),
                  scope, depth - 1);
  }
  if (readsClock(50)) return expand(clockTest(), scope, depth - 1);
  if (random_.chance(25)) {
    return expand(random_.among({"(%i IN (1, 2, %i))", "(%i NOT IN (0, %i))", "(%i BETWEEN 1 AND 4)",
                                 "(%t LIKE '_')", "(%i %c %n)", "(%t ~ '^a')"}),
                  scope, depth - 1);
  }
  const Type compared = random_.among(scope).type;
  const std::string pattern =
      random_.among({"({0} %c {0})", "({0} %c {1})", "({0} %c {1})", "({0} IS NOT NULL)", "({0} IS NULL)",
                     "({0} IS DISTINCT FROM {0})"});
  const Type known = compared == Type::Inexact ? Type::Integer : compared;
  return expand(fmt::format(fmt::runtime(pattern), holeFor(known), literal(known)), scope, depth - 1);
}

std::string Expressions::equality(const Columns& left, const Columns& right) {
  const Type first = type();
  const Type second = first == Type::Numeric && random_.chance(50) ? Type::Integer : first;
  if (!ofType(left, first).empty() && !ofType(right, second).empty()) {
    const std::string one = random_.among(ofType(left, first)).sql;
    return one + " = " + random_.among(ofType(right, second)).sql;
  }
  const auto asInteger = [&](const Columns& side) {
    const Columns integers = ofType(side, Type::Integer);
    return integers.empty() ? fmt::format("({} IS NULL)::int", side[0].sql) : random_.among(integers).sql;
  };
  const std::string one = asInteger(left);
  return one + " = " + asInteger(right);
}

/// Those whose order is open are taken in a way that does not show it.
Column Expressions::extendedAggregate(const Columns& scope, bool forWindow) {
  static const Columns anywhere{{"bit_or(%i)", Type::Integer},
                                {"squares(%i)", Type::Integer},
                                {"regr_count(%f, %f)", Type::Integer},
                                {"regr_avgx(%f, %f)", Type::Inexact}};
  if (forWindow || random_.chance(25)) return random_.among(anywhere);
  const std::string integer = value(Type::Integer, scope, 0);
  const std::string text = value(Type::Text, scope, 0);
  return random_.among(Columns{
      {"percentile_disc(0.5) WITHIN GROUP (ORDER BY %i)", Type::Integer},
      {"percentile_disc(0.3) WITHIN GROUP (ORDER BY %t DESC)", Type::Text},
      {"percentile_cont(0.25) WITHIN GROUP (ORDER BY %f)", Type::Float},
      {"(percentile_cont(ARRAY[0.5, 1]) WITHIN GROUP (ORDER BY %i))[1]", Type::Float},
      {"mode() WITHIN GROUP (ORDER BY %t)", Type::Text},
      {"rank(2) WITHIN GROUP (ORDER BY %i)", Type::Integer},
      // The addend keeps a result from the middle of two rounded values.
      {"round((covar_pop(%f, %f) + 0.0000123457)::numeric, 3)", Type::Numeric},
      {"round((corr(%f, %i) + 0.0000123457)::numeric, 3)", Type::Numeric},
      {"round((regr_slope(%i, %f) + 0.0000123457)::numeric, 3)", Type::Numeric},
      {"cardinality(array_agg(%i))", Type::Integer},
      {"length(string_agg(%t, ','))", Type::Integer},
      {"json_array_length(json_agg(%t))", Type::Integer},
      {"array_agg(DISTINCT %i)::text", Type::Text},
      {fmt::format("json_agg(ROW({0}, {1}) ORDER BY {0}::bigint, {1})::text", integer, text), Type::Text},
      {fmt::format("json_object_agg(coalesce({1}, 'k'), {0} ORDER BY {0}::bigint, {1})::text", integer, text),
       Type::Text},
      {fmt::format("jsonb_object_agg(coalesce({1}, 'k'), {0} ORDER BY {0}::bigint)::text", integer, text),
       Type::Text},
      {"count(DISTINCT (%i, %t))", Type::Integer},
      {"count(DISTINCT int8range(0, abs(%i)))", Type::Integer},
      {"count(DISTINCT to_tsvector('simple', %t))", Type::Integer},
      {"max('10.0.0.0'::inet + abs(%i))::text", Type::Text}});
}

Column Expressions::aggregate(const Columns& scope, bool forWindow) {
  static const Columns plain{
      {"count(*)", Type::Integer},     {"count(%t)", Type::Integer},   {"count(%i)", Type::Integer},
      {"sum(%i)", Type::Numeric},      {"sum(%n)", Type::Numeric},     {"sum(%f)", Type::Float},
      {"avg(%i)", Type::Inexact},      {"avg(%f)", Type::Inexact},     {"min(%i)", Type::Integer},
      {"max(%i)", Type::Integer},      {"max(%n)", Type::Numeric},     {"min(%t)", Type::Text},
      {"max(%d)", Type::Date},         {"min(%f)", Type::Float},       {"bool_or(%b)", Type::Boolean},
      {"bool_and(%b)", Type::Boolean}, {"var_samp(%i)", Type::Inexact}};
  if (isExtended && random_.chance(30)) {
    const Column call = extendedAggregate(scope, forWindow);
    return {expand(call.sql, scope, 1), call.type};
  }
  Column call = random_.among(plain);
  if (!forWindow && random_.chance(15)) {
    const std::string text = value(Type::Text, scope, 0);
    call = random_.among(Columns{{"count(DISTINCT %i)", Type::Integer},
                                 {"sum(DISTINCT %n)", Type::Numeric},
                                 {fmt::format("string_agg({0}, ',' ORDER BY {0})", text), Type::Text}});
  }
  call.sql = expand(call.sql + (random_.chance(15) ? " FILTER (WHERE %p)" : ""), scope, 1);
  return call;
}

}  // namespace domino::testing
