#include "runtime/tlog/recovery.h"

#include <fcntl.h>

#include <algorithm>

namespace domino::tlog {

namespace {

/// The two copies share no page.
constexpr uint64_t kCopyDistance = 4096;
/// Bounds the time that opening a log of few, large transactions takes.
constexpr uint64_t kMaxBytesSearched = uint64_t{1} << 30;

struct TailCopy {
  uint64_t expectedChecksum() const {
    return tlog::checksum(bytesOf(*this).substr(0, offsetof(TailCopy, checksum)));
  }

  Signature signature;
  uint64_t writes;
  Tail tail;
  uint64_t checksum;
};

std::vector<uint64_t> listSegments(const std::filesystem::path& directory) {
  std::vector<uint64_t> numbers;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (std::optional<uint64_t> number = segmentNumber(entry.path())) numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

/// Moves the tail over each whole tick from `offset` on, and cuts off the rest.
void keepWholeTicks(File& file, uint64_t number, uint64_t offset, Tail& tail) {
  Scanner scanner(file, number, offset, file.size());
  try {
    while (std::optional<Tick> tick = scanner.next()) {
      scanner.verify(*tick);
      offset = scanner.offset();
      tail = {std::max(tail.end, tick->end), tick->end, number, offset, tail.firstSegment};
    }
  } catch (const Gap&) {
    file.truncate(offset);
  }
  file.sync();
}

/// None if the log has no use for the file.
std::optional<Segment> recoverSegment(File& file, uint64_t number, const Tail& durable, Tail& tail) {
  std::optional<SegmentHeader> header = SegmentHeader::read(file);
  if (!header || header->number != number || number < durable.firstSegment) return std::nullopt;
  if (number == durable.segment) keepWholeTicks(file, number, durable.offset, tail);
  if (number > durable.segment) {
    if (tail.end == 0) tail.end = tail.lastTickEnd = header->begin;
    if (header->begin != tail.lastTickEnd) return std::nullopt;
    keepWholeTicks(file, number, sizeof(SegmentHeader), tail);
  }
  return Segment{number, header->begin, file.size()};
}

/// It passes over damage, which is reported to whoever reads those ticks.
std::vector<Commit> readIntactCommits(const File& file, const Segment& segment) {
  Scanner scanner(file, segment.number, sizeof(SegmentHeader), segment.size);
  std::vector<Commit> found;
  for (uint64_t before = 0; before != scanner.offset();) {
    before = scanner.offset();
    try {
      if (const std::optional<Tick> tick = scanner.nextNeededAfter(~Lsn{0})) {
        for (const TimedCommit& one : readCommits(file, *tick)) found.push_back(one.commit);
      }
    } catch (const Gap&) {
      // The scanner has moved on, if any tick follows.
    }
  }
  return found;
}

}  // namespace

TailFile::TailFile(const std::filesystem::path& directory) : file_(directory / "position", O_RDWR | O_CREAT) {
  if (!file_.tryLock()) throw std::runtime_error("another Domino service is using " + directory.string());
  for (uint64_t offset : {uint64_t{0}, kCopyDistance}) {
    TailCopy copy{};
    file_.read(offset, roomOf(copy));
    copy.signature.refuseNewer(file_.path());
    if (copy.checksum != copy.expectedChecksum() || copy.writes < writes_) continue;
    tail_ = copy.tail;
    writes_ = copy.writes + 1;
  }
  while (file_.size() < kCopyDistance + sizeof(TailCopy)) write(tail_);
}

void TailFile::write(const Tail& tail) {
  TailCopy copy{.writes = writes_, .tail = tail};
  copy.checksum = copy.expectedChecksum();
  file_.write(writes_ % 2 * kCopyDistance, bytesOf(copy));
  file_.sync();
  tail_ = tail;
  ++writes_;
}

Recovered recover(const std::filesystem::path& directory, const Tail& durable) {
  Recovered recovered{.tail = durable, .nextSegment = durable.segment + 1};
  for (uint64_t number : listSegments(directory)) {
    recovered.nextSegment = std::max(recovered.nextSegment, number + 1);
    File file(segmentPath(directory, number), O_RDWR);
    if (std::optional<Segment> segment = recoverSegment(file, number, durable, recovered.tail)) {
      recovered.segments.push_back(std::move(*segment));
    } else {
      std::filesystem::remove(file.path());
    }
  }
  recovered.lostSegment = recovered.segments.empty()
                              ? durable.segment >= durable.firstSegment
                              : recovered.segments.front().number > durable.firstSegment;
  return recovered;
}

std::deque<Commit> readRecentCommits(const std::filesystem::path& directory,
                                     const std::deque<Segment>& segments, size_t count) {
  std::deque<Commit> recent;
  uint64_t searched = 0;
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    if (recent.size() >= count || searched >= kMaxBytesSearched) break;
    searched += segment->size;
    const std::vector<Commit> found =
        readIntactCommits(File(segmentPath(directory, segment->number), O_RDONLY), *segment);
    recent.insert(recent.begin(), found.begin(), found.end());
  }
  while (recent.size() > count) recent.pop_front();
  return recent;
}

}  // namespace domino::tlog
