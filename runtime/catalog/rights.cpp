#include "runtime/catalog/rights.h"

#include <fmt/core.h>

namespace domino::catalog {
namespace {

std::string rolesSeeingAll(pg::Connection& connection, kernel::Oid table) {
  return connection
      .query(R"(
      SELECT string_agg(format('%I (%s)', rolname, reason), ', ') FROM (
        SELECT rolname, CASE WHEN rolsuper THEN 'a superuser' WHEN rolbypassrls THEN 'which has BYPASSRLS' ELSE 'the table''s owner' END
        FROM pg_class c, pg_roles r WHERE c.oid = $1 AND has_table_privilege(r.oid, c.oid, 'SELECT')
          AND (rolsuper OR rolbypassrls OR (r.oid = relowner AND NOT relforcerowsecurity))
        ORDER BY rolsuper, rolname LIMIT 3) roles(rolname, reason))",
             {table})
      .text(0, 0);
}

}  // namespace

void executeAs(pg::Connection& connection, const std::string& role, const kernel::Settings& syntax,
               const std::string& sql) {
  // Nothing that the user's code has set, deferred or left open may outlast it.
  connection.query(
      "SELECT domino_private.execute_as(quote_ident($1)::regrole, $2, $3, $4,"
      " 'SET CONSTRAINTS ALL IMMEDIATE; CLOSE ALL'),"
      " pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', false)",
      {role, syntax.valueOr("search_path", "pg_catalog"), syntax.valueOr("transform_null_equals", "off"),
       sql});
}

void requireFullRead(pg::Connection& connection, const std::string& role, const ir::Uses& uses) {
  for (const ir::Reading& one : uses.readings) {
    const pg::Result denied =
        connection.prepared(R"(
        SELECT concat(CASE relkind WHEN 'v' THEN 'view ' WHEN 'm' THEN 'materialized view ' ELSE 'table ' END || relname, 'function ' || proname),
          has_table_privilege(reader, c.oid, 'SELECT') AND relrowsecurity, nullif(reader, r.oid)::regrole
        FROM pg_roles r LEFT JOIN pg_class c ON c.oid = $2 LEFT JOIN pg_proc p ON p.oid = $3,
          domino_private.denied(r.oid, ROW(0, $2::oid, $3::oid, $4::oid, $5::oid, $6::oid, false, NULL)) WHERE rolname = $1)",
                            {role, one.relation, one.function, one.view, one.actingView, one.actingFunction});
    if (denied.rows() == 0) continue;
    const std::string reader =
        denied.isNull(0, 2)
            ? "this role"
            : fmt::format("role {}, which owns a view or a function that reads it", denied.view(0, 2));
    std::string detail = denied.isNull(0, 2) ? "" : fmt::format("The right is needed by {}.", reader);
    std::string hint = "A stream needs a role that may read all rows and columns of its tables.";
    if (denied.boolean(0, 1)) {
      detail = fmt::format("Row security hides some of its rows from {}.", reader);
      hint += fmt::format(" One of these could {}: {}.",
                          denied.isNull(0, 2) ? "create it" : "own that view or function",
                          rolesSeeingAll(connection, one.relation));
    }
    throw pg::Error(fmt::format("permission denied for {}", denied.view(0, 0)), "42501", detail, hint);
  }
}

bool maySeeValues(pg::Connection& connection, const std::string& role, int64_t stream) {
  return connection.query("SELECT domino._may_read($1, $2)", {role, stream}).boolean(0, 0);
}

std::string ownerOf(pg::Connection& connection, kernel::Oid table) {
  return connection.query("SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = $1", {table})
      .text(0, 0);
}

}  // namespace domino::catalog
