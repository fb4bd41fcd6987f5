// Domino's replication slots: one shared by a database's streams, and one for each version 1 stream.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/postgres/connection.h"
#include "runtime/postgres/lsn.h"

namespace domino::catalog {

/// A feed is named by its version 1 stream's id, or by this.
inline constexpr int64_t kSharedFeed = 0;

std::string slotName(pg::Connection& connection, int64_t feed);
/// The slots in this database that are named as ours.
std::vector<std::string> ourSlots(pg::Connection& connection);
/// The bytes of WAL that they keep on a primary.
int64_t retainedWal(pg::Connection& connection);

/// Where the slot is confirmed, or nothing if it is missing or invalid. It first ends any connection that
/// reads the slot, so the caller must be the database's one service.
std::optional<pg::Lsn> claimSlot(pg::Connection& connection, const std::string& slot);

bool hasFailoverSlots(const pg::Connection& connection);
/// Throws pg::Error, with a hint, unless the slot exists or the server has room for it.
void requireFreeSlot(pg::Connection& connection, const std::string& slot);
/// Gives where it starts. It waits for every open transaction that has written.
pg::Lsn createSlot(pg::Connection& connection, const std::string& slot);
/// As createSlot(), without the wait.
pg::Lsn copySlot(pg::Connection& connection, const std::string& from, const std::string& slot);
void dropSlot(pg::Connection& connection, const std::string& slot);

/// Confirms a slot that no one reads, unless it is past the position.
void advanceSlot(pg::Connection& connection, const std::string& slot, pg::Lsn position);

/// Gives a position after all that has committed. Its commit is flushed, and with it all earlier ones.
pg::Lsn emitMarker(pg::Connection& connection);
/// The bytes of WAL that one slot keeps.
int64_t retainedWal(pg::Connection& connection, const std::string& slot);

struct ExportedSlot {
  pg::Lsn position;
  std::string snapshot;  ///< It sees all before the position, and lasts until `replication` is used again.
};
ExportedSlot createExportedSlot(pg::Connection& connection, pg::Connection& replication,
                                const std::string& slot, bool readsPrepared);

}  // namespace domino::catalog
