// The views and the functions in SQL that queries use.
#include <fmt/format.h>

#include "tests/differential/queries.h"
#include "tests/support/sql.h"

namespace domino::testing {

From Queries::view(int depth) {
  const Query query = extended(depth);
  const std::string name = "view_" + alias();
  const std::string options = random_.among({"", "", " WITH (security_barrier)", " WITH (security_invoker)"});
  definitions_ += fmt::format("CREATE VIEW {}{} AS {};\n", name, options, withoutStreaming(query.sql));
  return nest(query, "STREAMING " + name);
}

Column Queries::scalarFunction(const Columns& outer) {
  const std::string name = "reads_" + alias();
  const From from = mention(random_.among(tables), "");
  const Columns parameter{{random_.among({"wanted", "$1"}), Type::Integer}};
  const std::string result = expressions_.value(Type::Integer, from.columns, 0);
  const std::string rest = from.sql + where(from, parameter, 0);
  const std::string body = random_.chance(50) ? fmt::format("SELECT sum({}) FROM {}", result, rest)
                                              : fmt::format("SELECT {} FROM {} ORDER BY 1", result, rest);
  definitions_ += fmt::format("CREATE FUNCTION {}(wanted bigint) RETURNS bigint {} LANGUAGE sql ", name,
                              random_.among({"", "STABLE", "STABLE STRICT"}));
  definitions_ +=
      random_.chance(50) ? fmt::format("AS $${}$$;\n", body) : fmt::format("RETURN ({} LIMIT 1);\n", body);
  return {fmt::format("{}({})", name, expressions_.value(Type::Integer, outer, 0)), Type::Integer};
}

From Queries::setFunction(const Columns& outer) {
  const std::string name = "reads_" + alias();
  const From from = mention(random_.among(tables), "");
  const std::string integer = expressions_.value(Type::Integer, from.columns, 1);
  const std::string text = expressions_.value(Type::Text, from.columns, 1);
  const std::string filter = where(from, {{"wanted", Type::Integer}}, 0);
  definitions_ += fmt::format(
      "CREATE FUNCTION {}(wanted bigint) RETURNS TABLE (n bigint, t text)"
      " LANGUAGE sql AS $$SELECT {}, {} FROM {}{}$$;\n",
      name, integer, text, from.sql, filter);
  const std::string call = fmt::format("{}({})", name, expressions_.value(Type::Integer, outer, 0));
  return nest({.columns = {{"n", Type::Integer}, {"t", Type::Text}}}, call);
}

}  // namespace domino::testing
