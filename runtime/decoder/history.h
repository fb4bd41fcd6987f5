// Whether a server still has the history that a log was read from.
#pragma once

#include <optional>

#include "runtime/decoder/decoder.h"

namespace domino::decoder {

/// Where the server, which is on timeline `present`, has left another. Nothing if it never was on that.
std::optional<Lsn> forkPoint(pg::Connection& replication, int timeline, int present);

/// A server that was put back to a copy of its files keeps its identity, its timeline and an older state of
/// the slot. The slot then gives other transactions than the log ends with, or further ones before its end.
bool slotRepeatsLog(pg::Connection& connection, const Options& options, Lsn confirmed, const tlog::Log& log);

}  // namespace domino::decoder
