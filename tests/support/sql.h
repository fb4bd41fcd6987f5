// Short ways to ask the server.
#pragma once

#include <string>

#include "runtime/postgres/connection.h"
#include "tests/support/wait.h"

namespace domino::testing {

/// The first value of the first row; empty if there is none.
inline std::string valueOf(pg::Connection& connection, const std::string& query) {
  const pg::Result result = connection.execute(query);
  return result.rows() == 0 ? "" : result.text(0, 0);
}

/// Waits until the query gives true.
[[nodiscard]] inline bool becomesTrue(pg::Connection& connection, const std::string& query) {
  return waitUntil([&] { return valueOf(connection, query) == "t"; });
}

/// From its return on, synchronous commits wait for these standbys.
inline void awaitStandbys(pg::Connection& connection, const std::string& names) {
  connection.execute("ALTER SYSTEM SET synchronous_standby_names = '" + names + "'");
  connection.execute("SELECT pg_reload_conf()");
  if (!becomesTrue(connection, "SELECT current_setting('synchronous_standby_names') = '" + names + "'"))
    throw std::runtime_error("the server has not read its settings");
  // The checkpointer tells the sessions of the setting, and reads it before it serves a later request.
  connection.execute("CHECKPOINT");
}

/// The error that the statement raises, with its detail and hint; empty if it succeeds.
inline std::string errorOf(pg::Connection& connection, const std::string& statement) {
  try {
    connection.execute(statement);
    return "";
  } catch (const pg::Error& error) {
    return error.full();
  }
}

/// The statement that runs a stream statement.
inline std::string call(const std::string& statement) {
  return "CALL domino.execute(" + pg::quoteLiteral(statement) + ")";
}

/// The query without the keyword STREAMING and its mode.
std::string withoutStreaming(const std::string& query);

}  // namespace domino::testing
