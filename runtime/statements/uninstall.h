// Takes Domino out of a database.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::statements {

struct Removal {
  std::vector<std::string> tables;  ///< Those of the streams, which stay as plain tables.
  bool foundAny = false;
};

/// Removes the schemas, the publications and the slots, and gives the sources their replica identities back.
/// It waits up to `timeout` for a service to stop and for locks, and then throws pg::Error.
Removal uninstall(pg::Connection& connection, std::chrono::microseconds timeout,
                  const std::function<void()>& onServiceRunning);

}  // namespace domino::statements
