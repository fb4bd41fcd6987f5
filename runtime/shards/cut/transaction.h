// What choosing a cut must know of a node's transaction. Its rows stay in the node's spool.
#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include "runtime/tlog/tick.h"

namespace domino::shards {

using tlog::Lsn;
using tlog::Oid;

/// In each round, every node gets a marker. That of a round follows all that was read before it was asked
/// for.
using Round = uint64_t;

/// A change of Citus's catalog.
struct CatalogChange {
  enum class Kind { Placed, Unplaced, ShardAdded, ShardDropped };
  Kind kind;
  int64_t placement = 0;
  int64_t shard = 0;
  int group = 0;
  Oid table = 0;
};

struct Transaction {
  enum class Kind { Commit, Prepare, CommitPrepared, RollbackPrepared };
  /// A prepared transaction on some node, which this commit decides.
  struct Part {
    int group;
    std::string gid;
  };

  Kind kind = Kind::Commit;
  tlog::Commit commit{};
  std::string gid;
  std::vector<Part> parts;
  Round round = 0;  ///< The last that had been asked for when it was read.
  /// No cut may have it yet, nor what follows it.
  bool isHeld = false;
  /// Its place among the transactions of other nodes matters.
  bool isOrdered = false;

  uint64_t number = 0;  ///< Counts those of its node.
  std::chrono::steady_clock::time_point readAt;
  uint64_t bytes = 0;       ///< Roughly.
  std::vector<Oid> tables;  ///< Those that it changed or truncated.
  std::vector<Oid> truncated;
  bool truncatesLate = false;  ///< It has rows before a TRUNCATE.
  std::vector<Oid> events;     ///< The tables of its events.
  std::vector<CatalogChange> changes;
};

/// The transactions of one node that no cut has, in the order of its WAL.
struct Backlog {
  std::deque<Transaction> transactions;
  Round round = 0;  ///< The last whose marker it has been read past.
};

}  // namespace domino::shards
