// Reading a stream's table in full, which only a rebuild does.
#pragma once

#include "runtime/sink/layout.h"
#include "runtime/state/net_buffer.h"

namespace domino::sink {

/// Adds each row with weight -1, under the key that the stream would give it.
void retractTable(pg::Connection& connection, const Layout& layout, state::NetBuffer& changes);

/// Deletes the retracted rows of `changes` from a table that has no index, in one scan.
void deleteByScan(pg::Connection& connection, const Layout& layout, state::NetBuffer& changes);

}  // namespace domino::sink
