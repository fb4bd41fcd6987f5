// What the decoder asks the server about its slot, and the statements that read it.
#pragma once

#include <optional>
#include <string>

#include "runtime/decoder/decoder.h"
#include "runtime/decoder/pgoutput.h"

namespace domino::decoder {

struct SlotStatus {
  /// Tells this run of this server from any other that the connection string may lead to.
  std::string server;
  /// How far the slot may be read: the end of the WAL, or of what the synchronized standbys have.
  Lsn walEnd = 0;
  Lsn restart = 0;  ///< Every reading of the slot starts here in the WAL.
  Lsn confirmed = 0;
  bool isActive = false;
  bool isSynchronousStandby = false;  ///< synchronous_standby_names matches our connections.
  bool followsStandbys = false;  ///< synchronized_standby_slots is set. A copy of the slot would ignore it.
};

/// The statements below are for these connections.
pg::Connection connect(const Options& options, bool replication = false);

/// Works on a replication connection too. Throws pg::Error if there is no such slot.
SlotStatus readSlotStatus(pg::Connection& connection, const std::string& slot);

/// Makes a copy that lasts as long as the connection, and gives its name; none if slots are scarce.
std::optional<std::string> copySlot(pg::Connection& connection, const std::string& slot);

/// How far to read in bulk from `position`; none if streaming would be as quick.
std::optional<Lsn> planBulkRead(const Options& options, const SlotStatus& status, Lsn position);

std::string startReplicationSql(const Options& options, Lsn position, bool asText);
struct BulkRange {
  std::string slot;  ///< The decoder's, or a copy.
  Lsn until;
  /// Only for a copy, which is first advanced to there.
  std::optional<Lsn> from{};
};
/// Copies out the messages of all that commits in the range, and confirms none.
std::string bulkReadSql(const Options& options, const BulkRange& range, bool asText);

/// The beginnings of the transactions with changes that the slot has yet to give, and that commit before
/// `until`.
std::vector<pgoutput::Begin> peekTransactions(pg::Connection& connection, const Options& options, Lsn until);

}  // namespace domino::decoder
