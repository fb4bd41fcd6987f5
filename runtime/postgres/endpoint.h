// Connections for Domino's own SQL, which no default of a role or a database may disturb.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "runtime/postgres/connection.h"

namespace domino::pg {

/// A server that has not answered a trivial statement in this time is taken for lost.
inline constexpr auto kLongestSilence = std::chrono::seconds(12);

/// Where to connect, and who watches the connections.
struct Endpoint {
  std::string conninfo;
  std::shared_ptr<Sockets> sockets = nullptr;

  /// The connection has useOwnSettings().
  Connection connect(ConnectOptions options = {}) const;
};

/// Looks up no name outside pg_catalog, reads and prints values in one way, and has no time limits.
void useOwnSettings(Connection& connection);
/// For a command that shows names as its user would write them: the search_path stays, but hides nothing
/// built in.
void preferBuiltIns(Connection& connection);

/// The connection's string, narrowed to the host that it has reached. It may hold a password.
std::string conninfoOfHost(const Connection& connection);

/// A connection string with some of its options replaced. It skips those that libpq does not know.
std::string conninfoWith(const std::string& conninfo, const std::map<std::string, std::string>& options);

/// Whether a pooler hands the server's sessions to its clients by turns.
bool isPooled(const Endpoint& endpoint, Connection& connection);

}  // namespace domino::pg
