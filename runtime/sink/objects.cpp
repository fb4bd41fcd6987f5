#include "runtime/sink/objects.h"

#include <fmt/core.h>

#include <algorithm>

namespace domino::sink {

std::string objectName(StreamId stream, std::string_view name) {
  return fmt::format("{}${}", stream, name);
}

std::string sharedName(StreamId stream, std::string_view name) {
  return "domino_queries." + pg::quoteIdentifier(objectName(stream, name));
}

std::string privateName(StreamId stream, std::string_view name) {
  return "domino_private." + pg::quoteIdentifier(objectName(stream, name));
}

std::string fingerprint(std::string_view definition) {
  uint64_t fnv1a = 0xcbf29ce484222325;
  for (const char byte : definition) fnv1a = (fnv1a ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", fnv1a);
}

void giveToOwner(pg::Connection& connection, kernel::Oid table, const std::vector<std::string>& functions) {
  const pg::Result owner = connection.query(
      "SELECT relowner::regrole, has_schema_privilege(relowner, 'domino_private', 'CREATE')"
      "  OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user) FROM pg_class WHERE oid = $1",
      {table});
  const std::string role = owner.text(0, 0);
  std::string sql;
  for (const std::string& function : functions) {
    sql += fmt::format("REVOKE ALL ON FUNCTION {0} FROM PUBLIC; ALTER FUNCTION {0} OWNER TO {1};", function,
                       role);
  }
  if (!owner.boolean(0, 1)) {
    // Only a superuser can give a function to a role that could not have created it. Concurrent grants on one
    // schema fail instead of waiting, hence the lock.
    sql = fmt::format(
        "SELECT pg_advisory_xact_lock('pg_namespace'::regclass::int, 'domino_private'::regnamespace::int);"
        "GRANT CREATE ON SCHEMA domino_private TO {0}; {1} REVOKE CREATE ON SCHEMA domino_private FROM {0}",
        role, sql);
  }
  connection.execute(sql);
}

void dropObjects(pg::Connection& connection, const std::string& prefix,
                 const std::vector<std::string>& kept) {
  const pg::Result objects = connection.query(R"(
      SELECT name, command FROM (
        SELECT 1, proname, pronamespace, 'DROP FUNCTION ' || oid::regprocedure FROM pg_proc
        UNION ALL
        SELECT 2, relname, relnamespace, 'DROP VIEW ' || oid::regclass FROM pg_class WHERE relkind = 'v'
        UNION ALL
        SELECT 3, relname, relnamespace, 'DROP TYPE ' || oid::regclass FROM pg_class WHERE relkind = 'c'
      ) objects (turn, name, schema, command)
      WHERE starts_with(name, $1) AND schema IN (to_regnamespace('domino_queries'), to_regnamespace('domino_private'))
      ORDER BY turn)",
                                              {prefix});
  std::vector<std::string> commands;
  for (int i = 0; i < objects.rows(); ++i) {
    if (std::find(kept.begin(), kept.end(), objects.view(i, 0)) == kept.end())
      commands.push_back(objects.text(i, 1));
  }
  if (!commands.empty()) connection.execute(join(commands, ";"));
}

void uninstall(pg::Connection& connection, StreamId stream) {
  dropObjects(connection, objectName(stream, ""));
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

}  // namespace domino::sink
