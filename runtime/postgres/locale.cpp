#include "runtime/postgres/locale.h"

#include <fmt/core.h>

#include "ir/catalog.h"

namespace domino::pg {

namespace {

using kernel::time::Transitions;

/// The server shows no zone's rules, so its offsets are sampled, and each change is found by bisection. Like
/// the server, it takes changes to be days apart.
constexpr const char* kTransitionsSql = R"(
    WITH RECURSIVE samples AS (
      SELECT moment, shift, lag(shift) OVER (ORDER BY moment) AS earlier
      FROM generate_series($2::bigint, $3::bigint, 262144) moment, to_timestamp(moment) at,
        LATERAL (SELECT timezone($1::text, at) - timezone(interval '0', at)) s(shift)),
    narrowed(moment, width, shift) AS (
      SELECT moment, CASE WHEN earlier IS NULL THEN 1 ELSE 262144 END, shift FROM samples
      WHERE earlier IS DISTINCT FROM shift
      UNION ALL
      SELECT CASE WHEN timezone($1, at) - timezone(interval '0', at) = shift THEN moment - width / 2 ELSE moment END,
             width / 2, shift
      FROM narrowed, to_timestamp(moment - width / 2) at WHERE width > 1)
    SELECT moment, extract(epoch FROM shift)::bigint FROM narrowed WHERE width = 1 ORDER BY 1)";

/// jsonb has the database's collation without naming it.
kernel::Oid oidOf(const kernel::Collation& collation) {
  return collation.oid != 0 ? collation.oid : ir::kDefaultCollation;
}

std::string collate(const kernel::Collation& collation) {
  return collation.name.empty() ? "" : " COLLATE " + collation.name;
}

}  // namespace

std::shared_ptr<const Transitions> readZone(Connection& connection, std::string_view name) try {
  const pg::Result rows = connection.query(
      kTransitionsSql,
      {name, Transitions::kFirst, Transitions::kCycleStart + Transitions::kCycle + (1 << 20)});
  auto rules = std::make_shared<Transitions>();
  for (int row = 0; row < rows.rows(); ++row)
    rules->changes.push_back({rows.integer(row, 0), rows.integer(row, 1)});
  return rules;
} catch (const Error& error) {
  if (error.sqlState != "22023") throw;
  return nullptr;
}

std::string collationVersion(Connection& connection, const kernel::Collation& collation) {
  return connection
      .prepared(
          "SELECT CASE $1::oid WHEN 100 THEN pg_database_collation_actual_version(d.oid)"
          " ELSE (SELECT pg_collation_actual_version(oid) FROM pg_collation WHERE oid = $1) END"
          " FROM pg_database d WHERE datname = current_database()",
          {oidOf(collation)})
      .text(0, 0);
}

int compareTexts(Connection& connection, const kernel::Collation& collation, std::string_view a,
                 std::string_view b) {
  const std::string sql = fmt::format("SELECT sign(bttextcmp($1::text{}, $2))", collate(collation));
  return static_cast<int>(connection.prepared(sql, {a, b}).integer(0, 0));
}

std::string mapCase(Connection& connection, const kernel::Collation& collation, std::string_view text,
                    kernel::text::CaseMapper::Case target) {
  constexpr std::string_view kFunctions[] = {"lower", "upper", "initcap"};
  const std::string sql =
      fmt::format("SELECT {}($1::text{})", kFunctions[static_cast<size_t>(target)], collate(collation));
  return connection.prepared(sql, {text}).text(0, 0);
}

}  // namespace domino::pg
