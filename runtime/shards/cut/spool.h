// A spool is the TLog of one node. It keeps the node's changes until a cut has brought them to the streams'.
#pragma once

#include <functional>

#include "runtime/shards/cut/routes.h"
#include "runtime/tlog/log.h"

namespace domino::shards {

/// Those of a tick, in order. It notes the shards whose names it meets. Throws tlog::Gap.
std::vector<Transaction> readTransactions(const tlog::Log& spool, const tlog::Tick& tick,
                                          Placements& placements);

/// Gives the spool once it has the piece, or null if it will not.
using SpoolFinder = std::function<std::shared_ptr<const tlog::Log>(const Cut::Piece&)>;
/// Appends a cut's changes to a log, as those of one transaction. Gives their size.
uint64_t splice(const Cut& cut, const SpoolFinder& findSpool, tlog::Commit commit, tlog::Log& log);

}  // namespace domino::shards
