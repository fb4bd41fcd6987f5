// The streams and the service at a glance, from the views of schema domino. Each throws pg::Error.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "runtime/postgres/connection.h"

namespace domino::cli {

/// Whether the service runs, a table of the streams, and what ails any of them.
std::string describeStreams(pg::Connection& connection);

/// A line for the service if it is away, for each node that is down, and for each stream that has failed or
/// lags longer.
std::vector<std::string> findTroubles(pg::Connection& connection,
                                      std::optional<std::chrono::microseconds> maxLag);

/// One object: `database`, `service_running`, `streams`, and an array for each other view of the service.
std::string describeAsJson(pg::Connection& connection);

}  // namespace domino::cli
