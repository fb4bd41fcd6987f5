#include "runtime/sink/objects.h"

#include <fmt/format.h>

#include "runtime/catalog/schemas.h"

namespace domino::sink {

std::string objectName(StreamId stream, std::string_view name) {
  return fmt::format("{}${}", stream, name);
}

std::string sharedName(StreamId stream, std::string_view name) {
  return fmt::format("{}.{}", catalog::kSharedSchema, pg::quoteIdentifier(objectName(stream, name)));
}

std::string privateName(StreamId stream, std::string_view name) {
  return fmt::format("{}.{}", catalog::kPrivateSchema, pg::quoteIdentifier(objectName(stream, name)));
}

std::string fingerprint(std::string_view definition) {
  uint64_t fnv1a = 0xcbf29ce484222325;
  for (const char byte : definition) fnv1a = (fnv1a ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", fnv1a);
}

void takeBackDefaultPrivileges(pg::Connection& connection, StreamId stream) {
  const pg::Result commands = connection.query(
      R"(
      WITH objects(name, acl, owner, unwanted) AS (
        SELECT 'TABLE ' || oid::regclass, relacl, relowner, 'TRUNCATE REFERENCES TRIGGER MAINTAIN' FROM pg_class
        WHERE relname >= $1::name AND relname < $2::name AND relnamespace = to_regnamespace($3)
        UNION ALL
        SELECT 'FUNCTION ' || oid::regprocedure, coalesce(proacl, acldefault('f', proowner)), proowner, 'EXECUTE' FROM pg_proc
        WHERE proname >= $1::name AND proname < $2::name AND pronamespace = to_regnamespace($4))
      SELECT string_agg(format('REVOKE %s ON %s FROM %s CASCADE', privilege_type, name,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END), ';')
      FROM objects, aclexplode(acl) WHERE grantee <> owner AND strpos(unwanted, privilege_type) > 0)",
      {objectName(stream, ""), objectName(stream, "~"), catalog::kSharedSchema, catalog::kPrivateSchema});
  if (!commands.isNull(0, 0)) connection.execute(commands.text(0, 0));
}

void giveToOwner(pg::Connection& connection, kernel::Oid table, const std::vector<std::string>& functions) {
  const pg::Result owner = connection.query(
      "SELECT relowner::regrole, has_schema_privilege(relowner, $2, 'CREATE')"
      "  OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) FROM pg_class WHERE oid = $1",
      {table, catalog::kPrivateSchema});
  const std::string role = owner.text(0, 0);
  std::string sql;
  for (const std::string& function : functions) {
    sql += fmt::format("ALTER FUNCTION {0} OWNER TO {1};", function, role);
  }
  if (!owner.boolean(0, 1)) {
    // Only a superuser can give a function to a role that could not have created it. Concurrent grants on one
    // schema fail instead of waiting, hence the lock.
    sql = fmt::format(
        "SELECT pg_advisory_xact_lock('pg_namespace'::regclass::int, '{2}'::regnamespace::int);"
        "GRANT CREATE ON SCHEMA {2} TO {0}; {1} REVOKE CREATE ON SCHEMA {2} FROM {0}",
        role, sql, catalog::kPrivateSchema);
  }
  connection.execute(sql);
}

Settings applySettings(pg::Connection& connection, const Settings& settings) {
  std::vector<pg::Connection::Request> requests;
  for (const auto& [name, value] : settings)
    requests.push_back(
        {"SELECT pg_catalog.current_setting($1), pg_catalog.set_config($1, $2, true)", {name, value}});
  const std::vector<pg::Result> results = connection.pipeline(requests);
  Settings previous;
  for (size_t i = 0; const auto& [name, value] : settings) previous[name] = results[i++].text(0, 0);
  return previous;
}

void sendToShards(pg::Connection& connection, const std::function<void()>& work) {
  connection.execute("SET LOCAL citus.enable_ddl_propagation = on");
  work();
  connection.execute("SET LOCAL citus.enable_ddl_propagation = off");
}

void fixSettings(pg::Connection& connection, const std::vector<std::string>& functions,
                 const Settings& settings) {
  std::string clauses;
  for (const auto& [name, value] : settings) clauses += " SET " + pg::quoteIdentifier(name) + " FROM CURRENT";
  const Settings ours = applySettings(connection, settings);
  for (const std::string& function : functions) connection.query("ALTER FUNCTION " + function + clauses);
  applySettings(connection, ours);
}

void dropObjects(pg::Connection& connection, StreamId stream, const std::vector<std::string>& prefixes) {
  // One command for each kind, within which the server finds the order.
  const pg::Result commands = connection.query(R"(
      SELECT format('DROP %s %s', kind, string_agg(object, ', ')) FROM (
        SELECT 1, 'FUNCTION', proname, pronamespace, oid::regprocedure::text FROM pg_proc
        WHERE prolang <> (SELECT oid FROM pg_language WHERE lanname = 'internal')
        UNION ALL
        SELECT 2, 'VIEW', relname, relnamespace, oid::regclass::text FROM pg_class WHERE relkind = 'v'
        UNION ALL
        SELECT 3, 'TYPE', relname, relnamespace, oid::regclass::text FROM pg_class WHERE relkind = 'c'
        UNION ALL
        SELECT 3, 'TYPE', typname, typnamespace, oid::regtype::text FROM pg_type WHERE typtype IN ('d', 'r')
      ) objects (turn, kind, name, schema, object)
      WHERE name >= $1::name AND name < $2::name AND name ~ $3
        AND schema IN (to_regnamespace($4), to_regnamespace($5))
      GROUP BY turn, kind ORDER BY turn)",
                                               {objectName(stream, ""), objectName(stream, "~"),
                                                fmt::format("^{}[$]({})", stream, join(prefixes, "|")),
                                                catalog::kSharedSchema, catalog::kPrivateSchema});
  for (int i = 0; i < commands.rows(); ++i) connection.execute(commands.text(i, 0));
}

void uninstall(pg::Connection& connection, StreamId stream) {
  dropObjects(connection, stream, {""});
}

bool isSchemaBeingDumped(pg::Connection& connection) {
  connection.query("SELECT pg_stat_clear_snapshot()");
  return connection
      .query(
          "SELECT count(*) > 0 AND count(c.pid) = 0 FROM pg_stat_activity a"
          " LEFT JOIN pg_stat_progress_copy c USING (pid)"
          " WHERE a.datname = current_database() AND application_name = 'pg_dump'")
      .boolean(0, 0);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

}  // namespace domino::sink
