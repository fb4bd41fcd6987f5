// Reading a Log: from memory where it can, else from the files.
#include <fcntl.h>

#include <algorithm>

#include "runtime/tlog/frame_body.h"
#include "runtime/tlog/log_state.h"

namespace domino::tlog {

namespace {

constexpr size_t kMaxOpenFiles = 8;
/// A fetch stops at the first tick that brings it to this many frames.
constexpr size_t kFramesAhead = 64;

}  // namespace

std::shared_ptr<const File> Log::State::openForReading(uint64_t segment) {
  {
    std::lock_guard lock(mutex);
    for (const auto& [number, file] : openFiles) {
      if (number == segment) return file;
    }
  }
  std::shared_ptr<const File> file;
  try {
    file = std::make_shared<File>(segmentPath(directory, segment), O_RDONLY);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    throw Gap("TLog file " + segmentPath(directory, segment).string() + " has been removed");
  }
  std::shared_ptr<const File> closed;
  std::lock_guard lock(mutex);
  // A file that was trimmed meanwhile must not stay open, holding its space.
  if (segments.empty() || segment < segments.front().number) return file;
  openFiles.emplace_back(segment, file);
  if (openFiles.size() > kMaxOpenFiles) {
    closed = std::move(openFiles.front().second);
    openFiles.pop_front();
  }
  return file;
}

Log::Reader::Reader(const Log& log, Lsn position)
    : log_(&log), position_(position), resets_(log.state_->resets) {}

std::shared_ptr<const Tick> Log::Reader::next() {
  if (ahead_.empty() || resets_ != log_->state_->resets) {
    ahead_.clear();
    fetch();
    std::reverse(ahead_.begin(), ahead_.end());
  }
  if (ahead_.empty()) return nullptr;
  std::shared_ptr<const Tick> tick = std::move(ahead_.back());
  ahead_.pop_back();
  position_ = tick->end;
  return tick;
}

void Log::Reader::fetch() {
  State& state = *log_->state_;
  std::unique_lock lock(state.mutex);
  if (resets_ != state.resets) throw Gap("the TLog has been started afresh");
  if (position_ < state.begin()) throw Gap("the TLog no longer reaches back to the stream's position");
  if (position_ >= state.tail.lastTickEnd) {
    position_ = std::max(position_, state.tail.end);
    return;
  }
  if (position_ >= state.recentBegin) {
    auto tick = std::partition_point(state.recentTicks.begin(), state.recentTicks.end(),
                                     [&](const auto& recent) { return recent->end <= position_; });
    for (size_t frames = 0; tick != state.recentTicks.end() && frames < kFramesAhead; ++tick) {
      frames += ahead_.emplace_back(*tick)->frames.size();
    }
    return;
  }

  auto after = std::partition_point(state.segments.begin(), state.segments.end(),
                                    [&](const Segment& segment) { return segment.begin <= position_; });
  const Segment& segment = *std::prev(after);
  if (segment_ != segment.number) offset_ = sizeof(SegmentHeader);
  segment_ = segment.number;
  auto mark = std::partition_point(segment.marks.begin(), segment.marks.end(),
                                   [&](const Segment::Mark& known) { return known.position <= position_; });
  if (mark != segment.marks.begin()) offset_ = std::max(offset_, std::prev(mark)->offset);
  uint64_t limit = segment.size;
  Lsn until = after == state.segments.end() ? state.tail.lastTickEnd : after->begin;
  lock.unlock();
  fetchFromFile(limit, until);
}

void Log::Reader::fetchFromFile(uint64_t limit, Lsn until) {
  State& state = *log_->state_;
  std::shared_ptr<const File> file = state.openForReading(segment_);
  Scanner scanner(*file, segment_, offset_, limit);
  Lsn reached = 0;
  try {
    for (size_t frames = 0; reached < until && frames < kFramesAhead;) {
      std::optional<Tick> tick = scanner.nextNeededAfter(position_);
      if (!tick) throw Gap("ticks are missing at the end of TLog file " + file->path().string());
      reached = tick->end;
      offset_ = scanner.offset();
      if (reached > position_) {
        frames += ahead_.emplace_back(std::make_shared<const Tick>(std::move(*tick)))->frames.size();
      } else {
        std::lock_guard lock(state.mutex);
        state.mark(segment_, {reached, offset_});
      }
    }
  } catch (const std::runtime_error&) {
    // The ticks before the failure are good, and the next fetch meets it again.
    if (ahead_.empty()) throw;
  }
  std::lock_guard lock(state.mutex);
  state.mark(segment_, {reached, offset_});
}

std::shared_ptr<const Rows> Log::load(const Frame& frame) const {
  if (std::shared_ptr<const Rows> cached = state_->cache.find(frame)) return cached;
  auto rows =
      std::make_shared<const Rows>(parseRows(readBody(*state_->openForReading(frame.segment), frame)));
  state_->cache.put(frame, rows);
  return rows;
}

std::vector<TimedCommit> Log::loadCommits(const Tick& tick) const {
  return readCommits(*state_->openForReading(tick.frames.back().segment), tick);
}

Event Log::loadEvent(const Frame& frame) const {
  return parseEvent(readBody(*state_->openForReading(frame.segment), frame));
}

bool Log::isIntact(Lsn from, Lsn to) const try {
  if (from < begin() && state_->lostSegment) return false;
  for (Reader reader(*this, std::max(from, begin())); reader.position() < to;) {
    const std::shared_ptr<const Tick> tick = reader.next();
    if (!tick) break;
    const std::shared_ptr<const File> file = state_->openForReading(tick->frames.back().segment);
    for (const Frame& frame : tick->frames) readBody(*file, frame);
    readCommits(*file, *tick);
  }
  return true;
} catch (const Gap&) {
  return false;
}

}  // namespace domino::tlog
