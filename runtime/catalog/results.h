// What the catalog holds of a stream's result besides its table: skipped rows, and copies of groups.
#pragma once

#include <functional>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// Arrays of equal length. An error whose weights come to zero is removed.
struct ErrorArrays {
  pg::Parameter identities, sqlStates, messages, rows, weights;
};
pg::Connection::Request addErrors(StreamId id, ErrorArrays errors);

/// Arrays of equal length. Of several states of one group, the last counts.
struct GroupArrays {
  pg::Parameter aggregates, keys, states;
};
pg::Connection::Request putGroups(StreamId id, GroupArrays groups);

void forgetGroups(pg::Connection& connection, StreamId id);
bool hasGroups(pg::Connection& connection, StreamId id);
bool hasErrors(pg::Connection& connection, StreamId id);

/// One aggregate after another.
void readGroups(
    pg::Connection& connection, StreamId id,
    const std::function<void(size_t aggregate, std::string_view key, std::string_view state)>& consume);

}  // namespace domino::catalog
