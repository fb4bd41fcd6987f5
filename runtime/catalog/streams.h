// The catalog's record of a stream. Every function here needs search_path set to pg_catalog.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/delta_plan.h"
#include "runtime/postgres/connection.h"
#include "runtime/postgres/lsn.h"

namespace domino::catalog {

using kernel::Oid;
using StreamId = int64_t;

enum class State { Running, Paused, Failed };

/// How far the stream table has come.
struct Progress {
  int64_t generation = 0;  ///< 0 before the first build.
  int64_t epoch = 0;
  std::string systemId;
  int timeline = 0;
  pg::Lsn lsn = 0;
  std::string layouts;
};

/// The columns of domino_private.streams, which has their meanings.
struct StreamRecord {
  StreamId id;
  Oid table;
  std::string name;  ///< Qualified and quoted.
  Oid query;         ///< 0 if it was dropped.
  int version;
  bool skipErrors;
  std::string plan;
  int revision;
  int plannedRevision;
  State state;
  std::string lastError;
  bool building;
  bool severed;
  bool behind;
  /// Its table has another owner, or an earlier release made the functions that write it.
  bool needsNewSink;
  int64_t request;  ///< 0 if none.
  Progress progress;

  bool needsPlanning() const { return severed || revision != plannedRevision; }
};

/// Nothing if the stream, or its table, is gone. It waits for a sink transaction whose outcome is still open.
std::optional<StreamRecord> readStream(pg::Connection& connection, StreamId id);
/// It waits for a transaction that is dropping the stream.
bool hasStream(pg::Connection& connection, StreamId id);

struct StreamListing {
  StreamId id;
  int version;
  int64_t generation;
};
std::vector<StreamListing> listStreams(pg::Connection& connection);

/// The streams that read this one's table or a partition of it.
std::vector<StreamId> readersOf(pg::Connection& connection, StreamId id);

using Modes = std::map<Oid, std::vector<ir::Mode>>;

bool callsServer(const delta::Plan& plan);
/// Stores a plan with all that follows from it: the sources, and what the stream's rows depend on.
void storePlan(pg::Connection& connection, StreamId id, const delta::Plan& plan, const Modes& modes,
               int revision);
Modes readModes(pg::Connection& connection, StreamId id);

/// Why a stream has failed.
struct Failure {
  std::string summary;  ///< It shows no row's values, so anyone may see it.
  std::optional<std::string> withValues;
};

/// It also ends a build. A severed stream stays failed.
pg::Connection::Request setState(StreamId id, State state,
                                 const std::optional<Failure>& failure = std::nullopt);
/// Follows the changes of PostgreSQL's catalog that no event trigger has.
void followMissed(pg::Connection& connection);
/// Fails with kFenced unless the stream is as `record` has it.
pg::Connection::Request advance(const StreamRecord& record, const Progress& next);
inline constexpr std::string_view kFenced = "DM001";

inline pg::Result run(pg::Connection& connection, const pg::Connection::Request& request) {
  return connection.prepared(request.sql, request.parameters);
}

}  // namespace domino::catalog
