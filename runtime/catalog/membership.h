// Which streams are in which stream group.
#pragma once

#include <string>
#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// In the order of their ids. It waits for a stream that is being changed.
std::vector<StreamId> membersOf(pg::Connection& connection, const std::string& group);

/// With no name, the stream leaves its group.
void setGroup(pg::Connection& connection, StreamId id, const std::string& group);

/// Leaves a member running, to be computed anew when its group goes on, and tells the request so.
void awaitRefresh(pg::Connection& connection, StreamId id, int64_t request);

/// The names of a table's columns, by their numbers. Nothing if it has partitions.
std::map<int16_t, std::string> plainColumnsOf(pg::Connection& connection, Oid table);

/// The other streams that read at least two of this one's tables, if those have so many rows together.
std::vector<StreamId> streamsWithSameTables(pg::Connection& connection, StreamId id, int64_t leastRows);

}  // namespace domino::catalog
