#include "runtime/server/service_connection.h"

#include "runtime/catalog/service_lock.h"

namespace domino::server {

pg::Connection connectAsService(const pg::Endpoint& endpoint) {
  pg::Connection connection = endpoint.connect();
  connection.executeWithin(pg::kLongestSilence, R"(
      SET domino.internal_modify = on; SET domino.following = on; SET lock_timeout = '100ms';
      SET synchronous_commit = local; SET row_security = off; SET citus.enable_ddl_propagation = off;
      -- Autovacuum lets go of a lock when its waiter checks for deadlocks, which must be before lock_timeout.
      SELECT set_config('deadlock_timeout', '50ms', false) WHERE has_parameter_privilege('deadlock_timeout', 'SET'))");
  return connection;
}

pg::ConnectionPool::Hooks serviceHooks(int servicePid) {
  const auto connect = [servicePid](const pg::Endpoint& endpoint) {
    pg::Connection connection = connectAsService(endpoint);
    if (catalog::joinService(connection) != servicePid)
      throw pg::Error("the connection that holds the service's lock was lost", "08006");
    return connection;
  };
  return {connect, catalog::endLostBackend};
}

}  // namespace domino::server
