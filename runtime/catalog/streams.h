// Finding, adding and removing streams. Every function of the catalog needs search_path set to pg_catalog.
#pragma once

#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

struct StoredStream {
  StreamRecord record;
  std::string plan;  ///< As JSON. Empty if it came from a dump of the schema, and has none yet.
};
uint64_t digestOfPlan(std::string_view plan);
/// Nothing if the stream, or its table, is gone. It waits for a sink transaction whose outcome is still open.
std::optional<StoredStream> readStream(pg::Connection& connection, StreamId id);
/// It waits for a transaction that is dropping the stream.
bool hasStream(pg::Connection& connection, StreamId id);

struct StreamListing {
  StreamId id;
  bool isDedicated;
  bool hasHistory;
  int64_t generation;
  Oid table;
  std::string name;   ///< Empty if its table is gone.
  StreamId replaces;  ///< 0 unless it is a draft.
  std::string group;
};
/// It waits as readStream() does.
std::vector<StreamListing> listStreams(pg::Connection& connection);
std::optional<StreamListing> findStream(pg::Connection& connection, StreamId id);
std::optional<StreamListing> findStreamByTable(pg::Connection& connection, Oid table);
/// The stream that a CREATE STREAM has made and still waits for.
std::optional<StreamListing> findStreamByRequest(pg::Connection& connection, int64_t request);
std::vector<StreamListing> draftsOf(pg::Connection& connection, StreamId id);
/// Those whose tables are gone, as after DROP SCHEMA ... CASCADE, and the drafts of streams that are gone.
std::vector<StreamId> orphanedStreams(pg::Connection& connection);
/// The streams that read this one's table or a partition of it.
std::vector<StreamId> readersOf(pg::Connection& connection, StreamId id);

/// What depends on a stream's table, at any depth, and is no part of a stream; each as the server describes
/// it.
std::vector<std::string> dependentsOf(pg::Connection& connection, StreamId id);
/// Lets a sink that was just installed write a table on which row security is forced.
void openSink(pg::Connection& connection, StreamId id);

StreamId nextStreamId(pg::Connection& connection);
/// Moves a stream's view to our schema, and names it after the stream.
void adoptQuery(pg::Connection& connection, StreamId id, Oid view, const std::string& streamName);

struct NewStream {
  StreamId id;
  Oid table;
  Oid view;
  std::string dialect;
  int version;
  bool aggregates;
  bool isPaused;
  int64_t request;
  StreamId replaces;  ///< 0 for none.
};
/// Also guards its table. storePlan() must follow in the same transaction.
void addStream(pg::Connection& connection, const NewStream& stream);
/// Its CREATE STREAM has ended.
void forgetCreator(pg::Connection& connection, StreamId id);
void setOnError(pg::Connection& connection, StreamId id, const std::string& onError);
/// Brings the view up to date from which a dump of the schema gives the stream back.
void writeDefinition(pg::Connection& connection, StreamId id);
/// Keeps others from changing or dropping it until the transaction ends. Gives false if it is gone.
bool lockStream(pg::Connection& connection, StreamId id);
/// The sink's objects must be gone.
void dropStream(pg::Connection& connection, StreamId id, bool keepTable, bool cascade);

}  // namespace domino::catalog
