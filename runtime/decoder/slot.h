// What the decoder asks the server about its slot, and the statements that read it.
#pragma once

#include <optional>
#include <string>

#include "runtime/decoder/decoder.h"
#include "runtime/postgres/connection.h"

namespace domino::decoder {

struct SlotStatus {
  /// Tells this run of this server from any other that the connection string may lead to.
  std::string server;
  Lsn walEnd = 0;
  Lsn restart = 0;  ///< Every reading of the slot starts here in the WAL.
  Lsn confirmed = 0;
  bool isActive = false;
  bool isSynchronousStandby = false;  ///< synchronous_standby_names matches our connections.
};

/// The statements below are for these connections.
pg::Connection connect(const Options& options, bool replication = false);

/// Works on a replication connection too. Throws pg::Error if there is no such slot.
SlotStatus readSlotStatus(pg::Connection& connection, const std::string& slot);

/// Makes a copy that lasts as long as the connection, and gives its name; none if slots are scarce.
std::optional<std::string> copySlot(pg::Connection& connection, const std::string& slot);

/// How far to read in bulk from `position`; none if streaming would be as quick.
std::optional<Lsn> planBulkRead(const Options& options, const SlotStatus& status, Lsn position);

std::string startReplicationSql(const Options& options, Lsn position);
/// Copies out the messages of all that commits before `until`, and confirms none.
std::string bulkReadSql(const Options& options, const std::string& slot, Lsn until);

}  // namespace domino::decoder
