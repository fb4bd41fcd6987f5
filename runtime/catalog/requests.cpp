#include "runtime/catalog/requests.h"

#include <fmt/core.h>

#include "runtime/postgres/live_catalog.h"

namespace domino::catalog {

std::vector<Request> openRequests(pg::Connection& connection) {
  const pg::Result rows = connection.prepared(
      "SELECT id, role, statement, session, transaction, finished IS NOT NULL,"
      " settings ->> 'standard_conforming_strings' IS DISTINCT FROM 'off', settings ? 'unattended'"
      " FROM domino_private.requests WHERE state IN ('pending', 'running') ORDER BY id LIMIT 1000");
  std::vector<Request> requests;
  for (int row = 0; row < rows.rows(); ++row) {
    requests.push_back({rows.integer(row, 0), rows.text(row, 1), rows.text(row, 2),
                        static_cast<int>(rows.integer(row, 3)), rows.text(row, 4), rows.boolean(row, 5),
                        rows.boolean(row, 6), rows.boolean(row, 7)});
  }
  return requests;
}

bool beginRequest(pg::Connection& connection, int64_t id) {
  return connection
             .prepared(
                 "UPDATE domino_private.requests SET state = 'running'"
                 " WHERE id = $1 AND state IN ('pending', 'running')",
                 {id})
             .affectedRows() == 1;
}

void markApplied(pg::Connection& connection, int64_t id) {
  connection.prepared("UPDATE domino_private.requests SET finished = clock_timestamp() WHERE id = $1", {id});
}

void addNotice(pg::Connection& connection, int64_t id, const std::string& notice) {
  connection.prepared(
      "UPDATE domino_private.requests SET notices = notices || $2::text"
      " WHERE id = $1 AND $2 <> ALL (notices)",
      {id, notice});
}

void finishRequest(pg::Connection& connection, int64_t id, const std::optional<std::string>& output) {
  connection.prepared(
      "UPDATE domino_private.requests SET state = 'done', "
      "finished = clock_timestamp(), output = $2 WHERE id = $1",
      {id, output});
}

void failRequest(pg::Connection& connection, int64_t id, const pg::Error& error,
                 const std::optional<std::string>& faults) {
  connection.prepared(
      "UPDATE domino_private.requests SET state = 'failed', finished = clock_timestamp(), sqlstate = $2, "
      "message = $3, detail = nullif($4, ''), hint = nullif($5, ''), faults = $6 WHERE id = $1",
      {id, error.sqlState, error.what(), error.detail, error.hint, faults});
}

void forgetOldRequests(pg::Connection& connection) {
  connection.execute(
      "DELETE FROM domino_private.requests WHERE state IN ('done', 'failed')"
      " AND finished < now() - interval '7 days'");
}

AsCaller::AsCaller(pg::Connection& connection, const Request& request) : connection_(connection) {
  const pg::Result caller = connection.query(
      "SELECT replace(settings ->> 'search_path', '\"$user\"', quote_ident(role)),"
      " settings ->> 'temporary_schema', pg_has_role(role, $2),"
      " (SELECT rolsuper FROM pg_roles WHERE rolname = role)"
      " FROM domino_private.requests WHERE id = $1",
      {request.id, connection.serverVersion() >= 160000 ? "SET" : "MEMBER"});
  hasRole_ = caller.boolean(0, 2);
  isSuperuser_ = caller.boolean(0, 3);

  const pg::Result settings = connection.query(
      "SELECT key, value FROM domino_private.requests, jsonb_each_text(settings)"
      " WHERE id = $1 AND key = ANY (domino._callers_settings())",
      {request.id});
  const std::string set = "SELECT pg_catalog.set_config($1, $2, true)";
  // A role that bypasses row security must be told from one that does not.
  std::vector<pg::Connection::Request> changes{{set, {"row_security", "on"}}};
  for (int row = 0; row < settings.rows(); ++row) {
    if (pg::isSyntaxSetting(settings.view(row, 0))) {
      syntax_[settings.text(row, 0)] = settings.text(row, 1);
    } else {
      changes.push_back({set, {settings.view(row, 0), settings.view(row, 1)}});
    }
  }
  if (hasRole_) changes.push_back({set, {"role", request.role}});
  changes.push_back({set, {"search_path", caller.view(0, 0)}});
  changes.push_back({"SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))", {}});
  const pg::Result schemas = connection.pipeline(changes).back();

  std::string& path = syntax_["search_path"];
  for (int row = 0; row < schemas.rows(); ++row) {
    if (row == 0) firstSchema_ = schemas.text(row, 0);
    path += (row ? ", " : "") + pg::quoteIdentifier(schemas.view(row, 0));
  }
  // The caller's temporary tables hide the others of their names.
  const std::string temporary = caller.isNull(0, 1) ? "" : pg::quoteIdentifier(caller.view(0, 1));
  connection.query(set, {"search_path", temporary + (temporary.empty() || path.empty() ? "" : ", ") + path});
}

AsCaller::~AsCaller() {
  try {
    connection_.execute(
        "SET LOCAL ROLE NONE; SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL row_security = off");
  } catch (const pg::Error&) {
    // The transaction has failed, and its end takes the settings back.
  }
}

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

static std::string rolesSeeingAll(pg::Connection& connection, kernel::Oid table) {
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

}  // namespace domino::catalog
