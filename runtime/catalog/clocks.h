// The streams' clocks. A time is a timestamptz: microseconds since 2000.
#pragma once

#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

int64_t serverTime(pg::Connection& connection);
/// Tells the streams, through the WAL, to move their clocks to the present.
void moveClocks(pg::Connection& connection, const std::vector<StreamId>& streams);
/// The clock of the stream's table in ISO 8601, or the present time if it has none.
std::string readClock(pg::Connection& connection, StreamId id);

/// `period` is as the user wrote it. Throws pg::Error unless that is an interval within the limits.
void setClockPeriod(pg::Connection& connection, StreamId id, const std::string& period);
/// What the user should know of how the stream's clock moves, if anything.
std::optional<std::string> clockNotice(pg::Connection& connection, StreamId id, const delta::Plan& plan,
                                       bool namesPeriod);

}  // namespace domino::catalog
