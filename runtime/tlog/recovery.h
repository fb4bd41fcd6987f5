// What a log knows after a restart: the position that it last made durable, and the whole ticks beyond that.
#pragma once

#include <deque>
#include <vector>

#include "runtime/tlog/segment.h"

namespace domino::tlog {

/// Where a log ends.
struct Tail {
  Lsn end = 0;
  Lsn lastTickEnd = 0;  ///< Or the position of the reset, if no tick came since.
  /// The place just after the last tick. Without one, it comes after every segment that a reset dropped.
  uint64_t segment = 0;
  uint64_t offset = 0;
  uint64_t firstSegment = 0;  ///< Those before it were dropped by a reset, or trimmed.
};

/// Keeps the durable Tail in two copies that are written in turn, so that a torn write leaves the other.
/// It also locks the directory.
class TailFile {
 public:
  explicit TailFile(const std::filesystem::path& directory);

  /// All zero if there is none.
  const Tail& tail() const { return tail_; }
  /// Durable when it returns. It needs no new space on the disk.
  void write(const Tail& tail);

 private:
  File file_;
  Tail tail_;
  uint64_t writes_ = 0;
};

struct Segment {
  /// The ticks after `position` start at `offset`.
  struct Mark {
    Lsn position;
    uint64_t offset;
  };

  uint64_t number;
  Lsn begin;
  uint64_t size;
  std::vector<Mark> marks;  ///< Sparse, and gathered as the segment is written or read.
};

struct Recovered {
  std::deque<Segment> segments;
  Tail tail;
  uint64_t nextSegment;
  bool lostSegment = false;  ///< The first one is missing, and was not known to be trimmed.
};

/// Verifies all that lies past the durable tail, and removes it from the first flaw on. What lies before is
/// left to its readers: the slot may be confirmed past it, so cutting there would turn one bad byte into a
/// gap for all.
Recovered recover(const std::filesystem::path& directory, const Tail& durable);

/// The last `count` commits that the newest segments hold intact, oldest first.
std::deque<Commit> readRecentCommits(const std::filesystem::path& directory,
                                     const std::deque<Segment>& segments, size_t count);

}  // namespace domino::tlog
