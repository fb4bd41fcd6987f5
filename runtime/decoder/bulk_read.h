// Catching up through pg_logical_slot_peek_binary_changes. A walsender makes a system call for each row, and
// this does not; but it shows nothing until the server has decoded the whole chunk.
#pragma once

#include "runtime/decoder/session.h"
#include "runtime/decoder/slot.h"

namespace domino::decoder {

class BulkRead {
 public:
  /// Has the server begin to decode, and waits for nothing. The connection must be an ordinary one.
  BulkRead(Session& session, pg::Connection& connection, const BulkRange& range);

  /// Moves the log's end to the range's or past it, unless a stop is requested. `onSlotFree` is called once
  /// the server has let go of the slot, while the changes are still on their way.
  void finish(const std::function<void()>& onSlotFree);

 private:
  Session& session_;
  pg::Connection& connection_;
  const Lsn until_;
  CopyChannel channel_;
};

/// Confirms what the log holds, so that the next bulk read does not send it again.
void advanceSlot(Session& session, pg::Connection& connection);

}  // namespace domino::decoder
