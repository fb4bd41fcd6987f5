// Catching up through pg_logical_slot_peek_binary_changes. A walsender makes a system call for each row, and
// this does not; but it shows nothing until the server has decoded the whole chunk.
#pragma once

#include "runtime/decoder/session.h"

namespace domino::decoder {

/// Moves the log's end to `until` or past it, unless a stop is requested. `slot` is the session's, or a copy.
/// `onSlotFree` is called once the server has let go of the slot, while the changes are still on their way.
/// The connection must be an ordinary one.
void readInBulk(Session& session, pg::Connection& connection, const std::string& slot, Lsn until,
                const std::function<void()>& onSlotFree);

/// Confirms what the log holds, so that the next bulk read does not send it again.
void advanceSlot(Session& session, pg::Connection& connection);

}  // namespace domino::decoder
