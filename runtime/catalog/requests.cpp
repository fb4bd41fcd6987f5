#include "runtime/catalog/requests.h"

#include <fmt/core.h>

namespace domino::catalog {

std::vector<Request> openRequests(pg::Connection& connection) {
  const pg::Result rows = connection.prepared(
      "SELECT id, role, statement, session, transaction, finished IS NOT NULL FROM domino.requests"
      " WHERE state IN ('pending', 'running') ORDER BY id LIMIT 200");
  std::vector<Request> requests;
  for (int row = 0; row < rows.rows(); ++row) {
    requests.push_back({rows.integer(row, 0), rows.text(row, 1), rows.text(row, 2),
                        static_cast<int>(rows.integer(row, 3)), rows.text(row, 4), rows.boolean(row, 5)});
  }
  return requests;
}

bool beginRequest(pg::Connection& connection, int64_t id) {
  return connection
             .prepared(
                 "UPDATE domino.requests SET state = 'running' WHERE id = $1 AND state IN ('pending', "
                 "'running')",
                 {id})
             .affectedRows() == 1;
}

void markApplied(pg::Connection& connection, int64_t id) {
  connection.prepared("UPDATE domino.requests SET finished = clock_timestamp() WHERE id = $1", {id});
}

void addNotice(pg::Connection& connection, int64_t id, const std::string& notice) {
  connection.prepared(
      "UPDATE domino.requests SET notices = notices || $2::text WHERE id = $1 AND $2 <> ALL (notices)",
      {id, notice});
}

void finishRequest(pg::Connection& connection, int64_t id, const std::optional<std::string>& output) {
  connection.prepared(
      "UPDATE domino.requests SET state = 'done', finished = clock_timestamp(), output = $2 WHERE id = $1",
      {id, output});
}

void failRequest(pg::Connection& connection, int64_t id, const pg::Error& error,
                 const std::optional<std::string>& faults) {
  connection.prepared(
      "UPDATE domino.requests SET state = 'failed', finished = clock_timestamp(), sqlstate = $2, message = "
      "$3,"
      " detail = nullif($4, ''), hint = nullif($5, ''), faults = $6 WHERE id = $1",
      {id, error.sqlState, error.what(), error.detail, error.hint, faults});
}

void forgetOldRequests(pg::Connection& connection) {
  connection.execute(
      "DELETE FROM domino.requests WHERE state IN ('done', 'failed') AND finished < now() - interval '7 "
      "days'");
}

AsCaller::AsCaller(pg::Connection& connection, const Request& request) : connection_(connection) {
  const pg::Result paths = connection.query(
      "SELECT settings ->> 'search_path', settings ->> 'temporary_schema' FROM domino.requests WHERE id = $1",
      {request.id});
  connection.query(
      "SELECT set_config(key, value, true) FROM domino.requests, jsonb_each_text(settings)"
      " WHERE id = $1 AND key = ANY (domino._callers_settings())",
      {request.id});
  // A role that bypasses row security must be told from one that does not.
  connection.execute("SET LOCAL row_security = on; SET LOCAL ROLE " + pg::quoteIdentifier(request.role));
  const std::string setPath = "SELECT pg_catalog.set_config('search_path', $1, true)";
  connection.query(setPath, {paths.view(0, 0)});

  const pg::Result schemas =
      connection.execute("SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))");
  for (int row = 0; row < schemas.rows(); ++row) {
    if (row == 0) firstSchema_ = schemas.text(row, 0);
    schemas_ += (row ? ", " : "") + pg::quoteIdentifier(schemas.view(row, 0));
  }
  // The caller's temporary tables hide the others of their names.
  connection.query(setPath, {paths.isNull(0, 1) ? schemas_
                                                : pg::quoteIdentifier(paths.view(0, 1)) +
                                                      (schemas_.empty() ? "" : ", " + schemas_)});
}

AsCaller::~AsCaller() {
  try {
    connection_.execute(
        "SET LOCAL ROLE NONE; SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL row_security = off");
  } catch (const pg::Error&) {
    // The transaction has failed, and its end takes the settings back.
  }
}

void executeAs(pg::Connection& connection, const std::string& role, const std::string& searchPath,
               const std::string& sql) {
  // A function's new owner needs CREATE on its schema, and on the temporary one TEMPORARY stands for that.
  connection.execute(fmt::format(
      "CREATE FUNCTION pg_temp.execute_as(sql text, path text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER"
      " SET search_path = pg_catalog AS $$ BEGIN PERFORM set_config('search_path', path, true); EXECUTE sql; "
      "END $$;"
      "ALTER FUNCTION pg_temp.execute_as OWNER TO {}",
      pg::quoteIdentifier(role)));
  connection.query("SELECT pg_temp.execute_as($1, $2)", {sql, searchPath});
  connection.execute("DROP FUNCTION pg_temp.execute_as");
}

}  // namespace domino::catalog
