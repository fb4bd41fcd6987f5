// Carries out the stream statements that clients have submitted.
#pragma once

#include <memory>

#include "runtime/catalog/requests.h"
#include "runtime/stream/stream.h"

namespace domino::statements {

using catalog::StreamId;

/// The streams that the service runs for a database. Any thread may call it.
class Registry {
 public:
  virtual ~Registry() = default;
  /// Starts the stream, unless it runs.
  virtual std::shared_ptr<stream::Stream> open(StreamId id, bool isDedicated) = 0;
  /// Null unless it runs.
  virtual std::shared_ptr<stream::Stream> find(StreamId id) = 0;
  /// If the stream has been dropped, frees what it had to itself. What cannot be done now is done later.
  virtual void removeIfGone(StreamId id) = 0;
};

/// Runs a request to its end, and records the outcome. It throws only if the service stops or has lost the
/// database; the request is then still open, and the next service takes it up.
void execute(stream::Resources& resources, Registry& registry, catalog::Request request);

/// Without OR REPLACE, and with it.
bool isCreate(const std::string& statement);
bool mayReplace(const std::string& statement);
/// Whether it is a DROP or a PAUSE, which end whatever their stream is doing.
bool interrupts(const std::string& statement);

/// Removes the streams whose tables are gone, as after DROP SCHEMA ... CASCADE.
void dropOrphans(stream::Resources& resources, Registry& registry);

/// Takes back the publication and the replica identity of the tables that no stream needs any more, as far as
/// it gets their locks at once. Gives whether any is left.
bool releaseTables(pg::Connection& connection);

/// Drops a stream's objects and its record, in the open transaction.
void dropFromServer(pg::Connection& connection, catalog::StreamId id, bool keepTable, bool cascade);

}  // namespace domino::statements
