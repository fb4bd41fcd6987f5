// What a Log's writer and readers share.
#pragma once

#include <atomic>
#include <mutex>

#include "runtime/tlog/log.h"
#include "runtime/tlog/recovery.h"
#include "runtime/tlog/rows_cache.h"

namespace domino::tlog {

/// The tick that is being written.
struct Draft {
  std::shared_ptr<File> file;  ///< Null until a segment is begun.
  uint64_t segment = 0;
  uint64_t start = 0;     ///< Where the tick starts.
  uint64_t offset = 0;    ///< Where its next record goes.
  std::string unwritten;  ///< The bytes just before `offset`, so that a small tick is one write.
  std::vector<Frame> frames;
  uint64_t frameChecksums = 0;
};

struct Log::State {
  State(const std::filesystem::path& path, const LogOptions& chosen);

  // These need `mutex`.
  Lsn begin() const { return segments.empty() ? tail.lastTickEnd : segments.front().begin; }
  void mark(uint64_t segment, Segment::Mark mark);
  void remember(std::shared_ptr<const Tick> tick);

  /// Stores that the segments up to this one are gone on purpose.
  void noteTrimmed(uint64_t number);
  /// Throws Gap if the segment is gone.
  std::shared_ptr<const File> openForReading(uint64_t segment);

  // These are the writer's.
  void beginSegment();
  Frame appendFrame(Frame::Kind kind, const Record::FrameFields& fields, std::string_view body);
  void appendRecord(Record& record, std::string_view body);
  void abandonDraft();

  const std::filesystem::path directory;
  const LogOptions options;
  RowsCache cache;
  std::atomic<Lsn> end;
  std::atomic<Lsn> durable;
  std::atomic<uint64_t> resets = 0;
  /// Damage, and not only trim(), may have moved the beginning.
  std::atomic<bool> lostSegment = false;

  /// Guards `tailFile`, and is taken before `mutex`.
  std::mutex syncMutex;
  TailFile tailFile;

  /// Guards the fields from here to `commits`. It is never held across a system call.
  std::mutex mutex;
  Tail tail;
  std::deque<Segment> segments;
  uint64_t size = 0;
  std::vector<std::shared_ptr<File>> unsynced;
  std::deque<std::pair<uint64_t, std::shared_ptr<const File>>> openFiles;
  /// Every tick after the position `recentBegin`.
  std::deque<std::shared_ptr<const Tick>> recentTicks;
  Lsn recentBegin = 0;
  uint64_t recentCost = 0;
  std::deque<Commit> commits;

  Draft draft;
  uint64_t nextSegment = 0;
};

}  // namespace domino::tlog
