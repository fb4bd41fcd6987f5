// The tables that streams read: publishing them, and following their DDL.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "runtime/catalog/record.h"
#include "runtime/postgres/connection.h"

namespace domino::catalog {

/// What the catalog tells a table's readers, through the WAL. A late one was found only after its DDL had
/// committed, so changes may lie in between.
enum class EventKind {
  Columns,
  LateColumns,
  Attach,  ///< A partition. Rows events follow, if it has any.
  LateAttach,
  UnreadAttach,  ///< A partition with rows that the WAL will not have.
  Rows,
  Detach,
  Revised,  ///< Of a stream's view: its plan is out of date.
  Clock,    ///< Of a stream's view: its clock moves to the payload, a timestamptz.
  Mute,     ///< Up to the Unmute in this transaction, its rows change in no column that a stream reads.
  Unmute,
  Lost,    ///< Some of its changes on a node are not known.
  Shrunk,  ///< Rows have left it on a node, and it is not known which.
};
std::string_view nameOf(EventKind kind);
/// Throws std::runtime_error for a name that this release does not know.
EventKind parseEventKind(std::string_view name);
/// Stands for the table in the event of domino.purge(), which has none. No relation has this OID.
inline constexpr Oid kPurgeEvents = 2;
/// Likewise in a cut. In the TLog, each of its passages begins with one of the next two, and it ends with
/// this.
inline constexpr Oid kCutEvents = 3;
inline constexpr Oid kForeignPassage = 4;
inline constexpr Oid kCitusPassage = 5;
inline constexpr std::array kPublications{"domino_changes", "domino_inserts"};
/// The table whose inserts are the events.
Oid eventsTable(pg::Connection& connection);

/// Why a table cannot be a source, if it cannot. `retracts` asks for its updates and deletes too.
std::optional<std::string> objectionTo(pg::Connection& connection, Oid table, bool retracts);
/// Throws pg::Error if someone else's subscriber would get a new stream's table, and halt.
void refuseIfPublished(pg::Connection& connection, Oid table);

/// Publishes the table as its streams need it, and gives the notices, which `request` also gets unless it is
/// 0. It waits for no lock for long.
std::vector<std::string> publish(pg::Connection& connection, Oid table, int64_t request);
/// Those that are published beyond what any stream needs.
std::vector<Oid> surplusTables(pg::Connection& connection);
void unpublish(pg::Connection& connection, Oid table);

/// Follows the changes of PostgreSQL's catalog that no event trigger has.
void followMissed(pg::Connection& connection);
bool hasEventTriggers(pg::Connection& connection);
/// Whether a table may be a partition of `root` whose rows came before any event announced it.
bool mayBeUnannouncedPartition(pg::Connection& connection, Oid root, Oid table, bool hasEventTriggers);

/// A table's columns, as a Columns event has them. Nothing if it has had DDL that is not followed yet.
std::optional<std::string> followedColumns(pg::Connection& connection, Oid table);
/// A table that has rows of its own: a partition, or a table without any.
struct Leaf {
  Oid oid;
  std::string name;
  uint64_t estimatedRows;
  /// Planning a query on it may call a user's function, in an index or in statistics.
  bool planningRunsUserCode;
  /// So may comparing a condition with its bounds and its checks.
  bool exclusionRunsUserCode;
  bool isForeign;
};
std::set<Oid> leavesOf(pg::Connection& connection, Oid table);
inline constexpr const char* kGaveWay = "DDL on one of its tables, to which the backfill gave way";
/// In a snapshot on any server. Throws TryAgain if one has new files since, to which it would look empty.
std::vector<Leaf> lockLeaves(pg::Connection& connection, const std::set<Oid>& leaves);

/// Throws pg::Error unless the stream's owner may read its tables in full.
void requireRights(pg::Connection& connection, StreamId id);
/// Likewise through its own user mappings, for the service reads foreign tables through another.
void requireRemoteRights(pg::Connection& connection, StreamId id);
/// A command that raises an error unless the stored values of a generated column are what its expression
/// gives.
struct GenerationCheck {
  std::string role;  ///< Who must run it.
  std::string sql;
};
std::vector<GenerationCheck> generationChecks(pg::Connection& connection, StreamId id);

}  // namespace domino::catalog
