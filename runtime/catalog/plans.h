// Storing a stream's plan, with all that follows from it.
#pragma once

#include "ir/uses.h"
#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

bool callsServer(const delta::Plan& plan);

/// Lets the open transaction store a new plan, after which the stream is no longer severed. Gives false if it
/// can have none, for its view is gone or its table has other columns.
bool beginRevision(pg::Connection& connection, const StreamRecord& record);
/// Also notes the tables that it reads, and what else its rows depend on.
void storePlan(pg::Connection& connection, StreamId id, const delta::Plan& plan,
               const delta::StateIds& stateIds, const ir::Uses& uses);
/// Without its row types.
ir::Uses readUses(pg::Connection& connection, StreamId id);

}  // namespace domino::catalog
