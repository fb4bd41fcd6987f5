// The streams and the service at a glance, from the views of schema domino. Each throws pg::Error.
#pragma once

#include <string>

#include "runtime/postgres/connection.h"

namespace domino::cli {

/// Whether the service runs, a table of the streams, and what ails any of them.
std::string describeStreams(pg::Connection& connection);

/// One object: `database`, `service_running`, `streams`, and an array for each other view of the service.
std::string describeAsJson(pg::Connection& connection);

}  // namespace domino::cli
