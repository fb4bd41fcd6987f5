// The connections on which the service does its work.
#pragma once

#include "runtime/postgres/connection_pool.h"

namespace domino::server {

/// For a transaction that takes locks on users' tables over several round trips. A service that is frozen in
/// it loses them.
inline constexpr const char* kBeginBriefly = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '15s'";

/// Connects with the settings that all of the service's SQL relies on, whatever the role's defaults are.
/// No statement waits for a lock for more than a moment, as the application's would queue behind it.
pg::Connection connectAsService(const pg::Endpoint& endpoint);

/// `servicePid` holds the service's lock. A connection that does not see it has reached another server, or
/// has outlived the lock, and is refused.
pg::ConnectionPool::Hooks serviceHooks(int servicePid);

}  // namespace domino::server
