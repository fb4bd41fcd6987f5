// What a reader of the TLog sees.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernel/batch.h"
#include "kernel/type.h"

namespace domino::tlog {

using kernel::Oid;
/// As a position: every transaction whose commit record starts before it.
using Lsn = uint64_t;

/// The log does not hold what was asked for: it was trimmed, reset, or is damaged.
struct Gap : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Commit {
  Lsn lsn;  ///< Where its commit record starts.
  uint32_t xid;
};

/// A transaction that has a part in a tick.
struct TimedCommit {
  Commit commit;
  /// By the server's clock, as a timestamptz. Zero if it was replicated from another server.
  int64_t time = 0;
};

struct ColumnHeader {
  std::string name;  ///< At the time of the change.
  Oid type;
  kernel::Rep rep;

  bool operator==(const ColumnHeader&) const = default;
};

/// Changes of one table or partition, in the WAL's order.
struct Rows {
  /// The rows from `first` up to the next run's belong to one transaction.
  struct Run {
    uint32_t first;
    Commit commit;
  };
  std::vector<ColumnHeader> header;
  std::vector<Run> runs;
  kernel::Batch batch;
  /// False if an update or delete here lacks its whole old row, as without REPLICA IDENTITY FULL.
  bool hasOldRows = true;
  std::shared_ptr<const void> storage;
};

/// A part of a tick. Frames of one table are in the WAL's order. So are a Truncate or an Event and any other
/// frame.
struct Frame {
  enum class Kind : uint8_t { Rows, Truncate, Event };
  Kind kind;
  Oid table;
  Commit first;    ///< The earliest transaction in it; a Truncate or an Event has only one.
  Lsn lastCommit;  ///< The latest.
  uint32_t rows;
  uint64_t size;
  uint64_t segment;
  uint64_t offset;
};

/// Whole transactions: all from the previous tick's end up to `end`. It has at least one frame.
struct Tick {
  Lsn end;
  int64_t firstCommitTime;  ///< Microseconds since 1970.
  uint64_t size;            ///< Of its frames.
  std::vector<Frame> frames;
};

}  // namespace domino::tlog
