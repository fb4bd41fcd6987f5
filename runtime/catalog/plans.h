// Storing a stream's plan, with all that follows from it.
#pragma once

#include "ir/uses.h"
#include "runtime/catalog/streams.h"

namespace domino::catalog {

bool callsServer(const delta::Plan& plan);

/// Lets the open transaction store a new plan, after which the stream is no longer severed. Gives false if it
/// can have none, for its view is gone or its table has other columns.
bool beginRevision(pg::Connection& connection, const StreamRecord& record);
/// Also notes the tables that it reads, and what else its rows depend on.
void storePlan(pg::Connection& connection, StreamId id, const delta::Plan& plan,
               const delta::StateIds& stateIds, const ir::Uses& uses);

/// What a definition says besides its query.
struct Recipe {
  std::string name;
  bool withData;
  std::string onPurge;
  std::vector<std::string> primaryKey;
  std::vector<std::string> distributedBy;
  kernel::Settings settings;
};
Recipe readRecipe(pg::Connection& connection, StreamId id);

/// Before storePlan(): the present plan stays known as that of the state, until a new generation is
/// committed.
void keepFormerPlan(pg::Connection& connection, StreamId id);
/// Of the table's position, as feed::formatLayouts() gives them.
void setLayouts(pg::Connection& connection, StreamId id, SourceId source, const std::string& layouts);
/// The record as it would be with that plan.
StoredStream readFormerPlan(pg::Connection& connection, const StreamRecord& record);

/// Without its row types.
ir::Uses readUses(pg::Connection& connection, StreamId id);

}  // namespace domino::catalog
