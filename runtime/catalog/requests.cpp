#include "runtime/catalog/requests.h"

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

}  // namespace domino::catalog
