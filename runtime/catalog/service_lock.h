// The advisory locks that admit one service to a database and mark its backends, and ending those backends.
#pragma once

#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// Takes the lock that the database's one service holds, for as long as the connection lives.
bool tryServiceLock(pg::Connection& connection);
/// Ends the connections that an earlier service has left, so that none of them commits later.
void endEarlierService(pg::Connection& connection);
/// Marks a connection as one of the service's. Gives the process that holds the service's lock, or 0.
int joinService(pg::Connection& connection);
/// Of a connection of the service's that was cut. On return its transaction is over, or it holds all its
/// locks and only waits for a standby.
void endLostBackend(pg::Connection& connection, int pid);
/// Ends one of the service's backends without waiting for that. Gives false for one that waits for a standby.
bool endBackend(pg::Connection& connection, int pid);

}  // namespace domino::catalog
