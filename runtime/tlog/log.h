// The TLog: one database's decoded changes, in segment files that many streams read.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/tlog/tick.h"

namespace domino::tlog {

struct LogOptions {
  /// A segment is closed at the first tick that ends past this size.
  uint64_t segmentSize = uint64_t{16} << 20;
  /// Memory for the newest ticks, and for frames that were written or loaded lately.
  uint64_t cacheSize = uint64_t{32} << 20;
  /// How many commits recentCommits() remembers.
  size_t recentCommits = 200'000;
};

struct Event {
  std::string kind;
  std::string payload;
};

class RowsBuilder;

/// Holds every change from position begin() to position end(). One thread at a time writes it, and any thread
/// may call the rest. A failed file operation throws std::system_error, and leaves the log whole.
class Log {
 public:
  /// Makes the directory if need be; a new log begins and ends at 0, until reset(). A torn tail is cut back
  /// to the last whole tick. Throws std::runtime_error if a newer version of Domino wrote the files, or if
  /// another Log has them open.
  explicit Log(const std::string& directory, const LogOptions& options = {});
  ~Log();

  /// The earliest position that a Reader may have.
  Lsn begin() const;
  /// Every tick up to here can be read. It may lie past the last tick.
  Lsn end() const;
  /// What end() will be at least after a crash.
  Lsn durable() const;
  /// Makes durable() reach end(), without holding up the writer or readers. Writes nothing if it has.
  void sync();

  /// The bytes in segment files.
  uint64_t size() const;
  /// The earliest position that trim() must be given for at most `bytes` to remain.
  Lsn positionKeeping(uint64_t bytes) const;
  /// Removes the segments that no Reader at `position` or later needs. It spares the one being written.
  void trim(Lsn position);

  /// Yields the ticks after a position. One thread uses it at a time, and the Log must outlive it. It is
  /// cheap to make and to keep, and holds no file open.
  class Reader {
   public:
    Reader(const Log& log, Lsn position);

    /// The first tick that ends after position(), or null if there is none yet. If the position lay inside
    /// that tick, the caller must skip its commits with an `lsn` below the position. Throws Gap.
    std::shared_ptr<const Tick> next();
    /// The end of the last tick given; or, once next() gave null, the log's end at that time if it is later.
    Lsn position() const { return position_; }

   private:
    void fetch();
    void fetchFromFile(uint64_t limit, Lsn until);

    const Log* log_;
    Lsn position_;
    uint64_t resets_;
    /// The next few ticks, the earliest last.
    std::vector<std::shared_ptr<const Tick>> ahead_;
    /// Where the last read of a file stopped.
    uint64_t segment_ = 0;
    uint64_t offset_ = 0;
  };

  /// The rows of a Rows frame. Throws Gap.
  std::shared_ptr<const Rows> load(const Frame& frame) const;
  /// The content of an Event frame. Throws Gap.
  Event loadEvent(const Frame& frame) const;
  /// In order. Throws Gap.
  std::vector<TimedCommit> loadCommits(const Tick& tick) const;

  /// Whether the ticks between two positions are sound, as far as they were not trimmed. It reads them all.
  bool isIntact(Lsn from, Lsn to) const;

  /// The latest transactions that have frames, oldest first. It covers at least all up to end(), as read
  /// before the call; after a restart, as many as the files still hold.
  std::vector<Commit> recentCommits() const;

  // The rest is for the writer. What it appends is invisible until commitTick(). If one of these throws, all
  // that was appended since the last tick is dropped.

  /// Durably drops everything, so that the log begins and ends at `position`. Earlier Readers are void.
  void reset(Lsn position);
  void appendRows(Oid table, const RowsBuilder& rows);
  void appendTruncate(Oid table, Commit commit);
  void appendEvent(Oid table, Commit commit, const Event& event);
  /// Makes a tick of what was appended, which is at least one frame, and moves end() to its end.
  /// `commits` are the transactions that have a part in it.
  std::shared_ptr<const Tick> commitTick(Lsn end, int64_t firstCommitTime,
                                         const std::vector<TimedCommit>& commits);
  /// Drops what was appended since the last tick.
  void abandonTick();
  /// Moves end() forward over WAL that holds no change.
  void advance(Lsn position);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Gives `print` a line for each tick, frame and change of a segment file. Throws Gap where it is damaged.
void printSegment(const std::string& path, const std::function<void(std::string_view line)>& print);

}  // namespace domino::tlog
