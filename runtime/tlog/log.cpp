// Opening, writing, syncing and trimming a Log.
#include "runtime/tlog/log.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "runtime/tlog/frame_body.h"
#include "runtime/tlog/log_state.h"

namespace domino::tlog {

namespace {

constexpr uint64_t kMarkDistance = uint64_t{128} * 1024;
constexpr size_t kWriteSize = size_t{32} * 1024;

/// The part of the cache that is for ticks; the rest is for rows.
uint64_t tickBudget(const LogOptions& options) {
  return options.cacheSize / 4;
}

uint64_t costOf(const Tick& tick) {
  constexpr uint64_t kOverhead = 128;
  return kOverhead + tick.frames.capacity() * sizeof(Frame);
}

void syncDirectory(const std::filesystem::path& directory) {
  File(directory, O_RDONLY | O_DIRECTORY).sync();
}

std::filesystem::path makeDirectory(const std::filesystem::path& directory) {
  if (std::filesystem::create_directories(directory)) {
    std::filesystem::permissions(directory, std::filesystem::perms::owner_all);
    syncDirectory(directory / "..");
  }
  return directory;
}

}  // namespace

Log::State::State(const std::filesystem::path& path, const LogOptions& chosen)
    : directory(makeDirectory(path)),
      options(chosen),
      cache(options.cacheSize - tickBudget(options)),
      tailFile(directory) {
  Recovered recovered = recover(directory, tailFile.tail());
  syncDirectory(directory);
  tail = recovered.tail;
  if (tail.end != tailFile.tail().end) tailFile.write(tail);
  end = durable = tail.end;
  segments = std::move(recovered.segments);
  for (const Segment& segment : segments) size += segment.size;
  nextSegment = recovered.nextSegment;
  lostSegment = recovered.lostSegment;
  recentBegin = tail.lastTickEnd;
  commits = readRecentCommits(directory, segments, options.recentCommits);
}

void Log::State::mark(uint64_t number, Segment::Mark mark) {
  auto segment = std::partition_point(segments.begin(), segments.end(),
                                      [&](const Segment& other) { return other.number < number; });
  if (segment == segments.end() || segment->number != number) return;
  uint64_t last = segment->marks.empty() ? 0 : segment->marks.back().offset;
  if (mark.offset >= last + kMarkDistance) segment->marks.push_back(mark);
}

void Log::State::remember(std::shared_ptr<const Tick> tick) {
  recentCost += costOf(*tick);
  recentTicks.push_back(std::move(tick));
  for (; recentCost > tickBudget(options); recentTicks.pop_front()) {
    recentCost -= costOf(*recentTicks.front());
    recentBegin = recentTicks.front()->end;
  }
}

void Log::State::noteTrimmed(uint64_t number) {
  const std::lock_guard syncing(syncMutex);
  Tail stored = tailFile.tail();
  {
    const std::lock_guard lock(mutex);
    stored.firstSegment = tail.firstSegment = std::max(tail.firstSegment, number + 1);
  }
  tailFile.write(stored);
}

void Log::State::beginSegment() {
  auto file = std::make_shared<File>(segmentPath(directory, nextSegment), O_RDWR | O_CREAT | O_TRUNC);
  file->write(0, bytesOf(SegmentHeader::make(nextSegment, tail.lastTickEnd)));
  draft = {std::move(file), nextSegment++, sizeof(SegmentHeader), sizeof(SegmentHeader)};
  std::lock_guard lock(mutex);
  segments.push_back({draft.segment, tail.lastTickEnd, draft.offset});
  size += draft.offset;
}

Frame Log::State::appendFrame(Frame::Kind kind, const Record::FrameFields& fields, std::string_view body) {
  if (!draft.file) beginSegment();
  Record record{.kind = static_cast<uint64_t>(kind), .frame = fields};
  uint64_t offset = draft.offset;
  appendRecord(record, body);
  draft.frameChecksums += record.checksum;
  return draft.frames.emplace_back(record.toFrame(draft.segment, offset));
}

void Log::State::appendRecord(Record& record, std::string_view body) try {
  record.seal(body, draft.segment, draft.offset);
  bool isLarge = body.size() >= kWriteSize * 8;
  uint64_t unwrittenOffset = draft.offset - draft.unwritten.size();
  draft.unwritten += bytesOf(record);
  if (!isLarge) draft.unwritten += body;
  draft.offset += sizeof record + body.size();
  if (isLarge || draft.unwritten.size() >= kWriteSize || record.kind == Record::kTickEnd) {
    draft.file->write(unwrittenOffset, draft.unwritten);
    draft.unwritten.clear();
  }
  if (isLarge) draft.file->write(draft.offset - body.size(), body);
} catch (...) {
  abandonDraft();
  throw;
}

void Log::State::abandonDraft() {
  if (draft.offset == draft.start) return;
  draft = {draft.file, draft.segment, draft.start, draft.start};
  try {
    draft.file->truncate(draft.start);
  } catch (const std::system_error&) {
    // This only gives space back: nothing reads past a segment's last tick.
  }
}

Log::Log(const std::string& directory, const LogOptions& options)
    : state_(std::make_unique<State>(directory, options)) {}

Log::~Log() = default;

Lsn Log::begin() const {
  std::lock_guard lock(state_->mutex);
  return state_->begin();
}

Lsn Log::end() const {
  return state_->end;
}

Lsn Log::durable() const {
  return state_->durable;
}

void Log::sync() {
  State& state = *state_;
  std::lock_guard syncing(state.syncMutex);
  std::unique_lock lock(state.mutex);
  Tail tail = state.tail;
  if (tail.end == state.durable) return;
  std::vector<std::shared_ptr<File>> files = state.unsynced;
  lock.unlock();

  for (const auto& file : files) file->sync();
  if (tail.segment != state.tailFile.tail().segment) syncDirectory(state.directory);
  state.tailFile.write(tail);
  state.durable = tail.end;

  lock.lock();
  // The last of the files may have had another tick meanwhile.
  size_t clean = files.size();
  if (clean > 0 && state.tail.lastTickEnd != tail.lastTickEnd) --clean;
  state.unsynced.erase(state.unsynced.begin(), state.unsynced.begin() + clean);
  lock.unlock();
}

uint64_t Log::size() const {
  std::lock_guard lock(state_->mutex);
  return state_->size;
}

Lsn Log::positionKeeping(uint64_t bytes) const {
  std::lock_guard lock(state_->mutex);
  uint64_t left = state_->size;
  Lsn position = state_->begin();
  for (const Segment& segment : state_->segments) {
    position = segment.begin;
    if (left <= bytes) break;
    left -= segment.size;
  }
  return position;
}

void Log::trim(Lsn position) {
  State& state = *state_;
  std::vector<uint64_t> removed;
  decltype(state.openFiles) closed;
  {
    std::lock_guard lock(state.mutex);
    for (; state.segments.size() > 1 && state.segments[1].begin <= position; state.segments.pop_front()) {
      removed.push_back(state.segments.front().number);
      state.size -= state.segments.front().size;
    }
    if (!removed.empty()) closed.swap(state.openFiles);
  }
  for (uint64_t number : removed) std::filesystem::remove(segmentPath(state.directory, number));
  if (!removed.empty()) state.noteTrimmed(removed.back());
}

std::vector<Commit> Log::recentCommits() const {
  std::lock_guard lock(state_->mutex);
  return {state_->commits.begin(), state_->commits.end()};
}

void Log::reset(Lsn position) {
  State& state = *state_;
  std::lock_guard syncing(state.syncMutex);
  state.abandonDraft();
  uint64_t unused = state.nextSegment++;
  Tail tail{.end = position, .lastTickEnd = position, .segment = unused, .firstSegment = unused + 1};
  // Neither copy may lead back to what is dropped.
  state.tailFile.write(tail);
  state.tailFile.write(tail);

  std::deque<Segment> removed;
  decltype(state.openFiles) closed;
  decltype(state.unsynced) dropped;
  {
    std::lock_guard lock(state.mutex);
    ++state.resets;
    state.lostSegment = false;
    state.tail = tail;
    state.end = state.durable = state.recentBegin = position;
    removed.swap(state.segments);
    closed.swap(state.openFiles);
    dropped.swap(state.unsynced);
    state.recentTicks.clear();
    state.commits.clear();
    state.size = state.recentCost = 0;
  }
  state.draft = {};
  state.cache.clear();
  for (const Segment& segment : removed)
    std::filesystem::remove(segmentPath(state.directory, segment.number));
}

void Log::appendRows(Oid table, const RowsBuilder& rows) {
  Body body = encodeRows(rows);
  auto parsed = std::make_shared<const Rows>(parseRows(body));
  Commit first = rows.runs().front().commit;
  Frame frame = state_->appendFrame(Frame::Kind::Rows,
                                    {first.lsn, rows.runs().back().commit.lsn, first.xid, table, rows.rows()},
                                    body.view());
  state_->cache.put(frame, std::move(parsed));
}

void Log::appendTruncate(Oid table, Commit commit) {
  state_->appendFrame(Frame::Kind::Truncate, {commit.lsn, commit.lsn, commit.xid, table, 0}, {});
}

void Log::appendEvent(Oid table, Commit commit, const Event& event) {
  state_->appendFrame(Frame::Kind::Event, {commit.lsn, commit.lsn, commit.xid, table, 0},
                      encodeEvent(event).view());
}

std::shared_ptr<const Tick> Log::commitTick(Lsn end, int64_t firstCommitTime,
                                            const std::vector<TimedCommit>& commits) {
  State& state = *state_;
  Draft& draft = state.draft;
  if (draft.frames.empty() || end <= state.end) throw std::logic_error("a tick must move the TLog forward");
  uint64_t size = draft.offset - draft.start;
  Record record{.kind = Record::kTickEnd,
                .tick = {end, firstCommitTime, draft.frameChecksums, commits.size()}};
  state.appendRecord(record, encodeCommits(commits));

  auto tick = std::make_shared<const Tick>(Tick{end, firstCommitTime, size, std::exchange(draft.frames, {})});
  {
    std::lock_guard lock(state.mutex);
    state.tail = {end, end, draft.segment, draft.offset, state.tail.firstSegment};
    state.segments.back().size = draft.offset;
    state.size += draft.offset - draft.start;
    if (state.unsynced.empty() || state.unsynced.back() != draft.file) state.unsynced.push_back(draft.file);
    state.mark(draft.segment, {end, draft.offset});
    state.remember(tick);
    for (const TimedCommit& one : commits) state.commits.push_back(one.commit);
    while (state.commits.size() > state.options.recentCommits) state.commits.pop_front();
    state.end = end;
  }
  draft.start = draft.offset;
  draft.frameChecksums = 0;

  if (draft.offset >= state.options.segmentSize) {
    draft = {};
    try {
      // With a successor, the full segment can be trimmed even if no other tick ever comes.
      state.beginSegment();
    } catch (const std::system_error&) {
      // The tick stands. The next append tries again, and reports the failure.
    }
  }
  return tick;
}

void Log::abandonTick() {
  state_->abandonDraft();
}

void Log::advance(Lsn position) {
  if (!state_->draft.frames.empty()) throw std::logic_error("the TLog cannot advance past an open tick");
  std::lock_guard lock(state_->mutex);
  state_->end = state_->tail.end = std::max(state_->tail.end, position);
}

}  // namespace domino::tlog
