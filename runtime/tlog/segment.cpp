#include "runtime/tlog/segment.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

namespace domino::tlog {

namespace {

constexpr uint64_t kWindowSize = 8192;
constexpr size_t kCommitSize = sizeof(Lsn) + sizeof(uint32_t);

[[noreturn]] void damaged(const File& file, uint64_t offset) {
  throw Gap(fmt::format("TLog file {} is damaged at byte {}", file.path().string(), offset));
}

uint64_t checksumOf(const SegmentHeader& header) {
  return checksum(bytesOf(header).substr(0, offsetof(SegmentHeader, checksum)));
}

uint64_t checksumOf(const Record& record, uint64_t segment, uint64_t offset) {
  return checksum(bytesOf(record).substr(sizeof record.checksum), std::rotl(segment, 40) ^ offset);
}

}  // namespace

uint64_t checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void Signature::refuseNewer(const std::filesystem::path& path) const {
  bool isOurs = std::memcmp(magic, Signature().magic, sizeof magic) == 0 && (version ^ complement) == 0xFF;
  if (isOurs && version > kVersion) {
    throw std::runtime_error(
        fmt::format("{} has format version {}, and this Domino reads up to {}: upgrade it", path.string(),
                    version, kVersion));
  }
}

SegmentHeader SegmentHeader::make(uint64_t number, Lsn begin) {
  SegmentHeader header{.number = number, .begin = begin};
  header.checksum = checksumOf(header);
  return header;
}

std::optional<SegmentHeader> SegmentHeader::read(const File& file) {
  SegmentHeader header{};
  size_t size = file.read(0, roomOf(header));
  header.signature.refuseNewer(file.path());
  if (size < sizeof header || header.checksum != checksumOf(header)) return std::nullopt;
  return header;
}

std::filesystem::path segmentPath(const std::filesystem::path& directory, uint64_t number) {
  return directory / fmt::format("{:012}.tlog", number);
}

std::optional<uint64_t> segmentNumber(const std::filesystem::path& path) {
  std::string name = path.filename();
  uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (segmentPath({}, number) != name) return std::nullopt;
  return number;
}

void Record::seal(std::string_view body, uint64_t segment, uint64_t offset) {
  bodySize = body.size();
  bodyChecksum = tlog::checksum(body);
  checksum = checksumOf(*this, segment, offset);
}

bool Record::isIntact(uint64_t segment, uint64_t offset) const {
  bool isKnown = kind == kTickEnd || kind <= static_cast<uint64_t>(Frame::Kind::Event);
  return isKnown && bodySize % 8 == 0 && checksum == checksumOf(*this, segment, offset);
}

Frame Record::toFrame(uint64_t segment, uint64_t offset) const {
  return {.kind = static_cast<Frame::Kind>(kind),
          .table = frame.table,
          .first = {frame.firstCommit, frame.firstXid},
          .lastCommit = frame.lastCommit,
          .rows = static_cast<uint32_t>(frame.rows),
          .size = sizeof(Record) + bodySize,
          .segment = segment,
          .offset = offset};
}

Body::Body(size_t size) : words_(std::make_unique_for_overwrite<uint64_t[]>(padded(size) / 8)), size_(size) {}

std::string encodeCommits(const std::vector<TimedCommit>& commits) {
  std::string body;
  for (const auto& [commit, time] : commits) body.append(bytesOf(commit.lsn)).append(bytesOf(commit.xid));
  for (const auto& [commit, time] : commits) body.append(bytesOf(time));
  body.resize(padded(body.size()));
  return body;
}

std::vector<TimedCommit> readCommits(const File& file, const Tick& tick) {
  const Frame& last = tick.frames.back();
  const uint64_t offset = last.offset + last.size;
  Record record{};
  if (file.read(offset, roomOf(record)) != sizeof record || !record.isIntact(last.segment, offset) ||
      record.bodySize > file.size() || record.tick.commits > record.bodySize / kCommitSize) {
    damaged(file, offset);
  }
  std::string body(record.bodySize, '\0');
  if (file.read(offset + sizeof record, body) != body.size() || checksum(body) != record.bodyChecksum)
    damaged(file, offset);

  std::vector<TimedCommit> commits(record.tick.commits);
  const char* next = body.data();
  const auto take = [&](auto& field) {
    std::memcpy(&field, std::exchange(next, next + sizeof field), sizeof field);
  };
  for (auto& [commit, time] : commits) take(commit.lsn), take(commit.xid);
  if (body.size() < commits.size() * (kCommitSize + sizeof(int64_t))) return commits;
  for (auto& [commit, time] : commits) take(time);
  return commits;
}

Body readBody(const File& file, const Frame& frame) {
  Record record{};
  if (file.read(frame.offset, roomOf(record)) != sizeof record ||
      !record.isIntact(frame.segment, frame.offset) || sizeof record + record.bodySize != frame.size) {
    damaged(file, frame.offset);
  }
  Body body(record.bodySize);
  if (file.read(frame.offset + sizeof record, {body.data(), record.bodySize}) != record.bodySize ||
      checksum(body.view()) != record.bodyChecksum) {
    damaged(file, frame.offset);
  }
  return body;
}

std::optional<Tick> Scanner::next() {
  if (offset_ >= limit_) return std::nullopt;
  Tick tick{};
  uint64_t frameChecksums = 0;
  uint64_t at = offset_;
  Record record = recordAt(at);
  for (; record.kind != Record::kTickEnd; record = recordAt(at)) {
    frameChecksums += record.checksum;
    at += tick.frames.emplace_back(record.toFrame(segment_, at)).size;
  }
  if (tick.frames.empty() || record.tick.frameChecksums != frameChecksums) damaged(file_, offset_);
  tick.end = record.tick.end;
  tick.firstCommitTime = record.tick.firstCommitTime;
  tick.size = at - offset_;
  closingOffset_ = at;
  offset_ = at + sizeof record + record.bodySize;
  return tick;
}

std::optional<Tick> Scanner::nextNeededAfter(Lsn position) {
  while (true) {
    try {
      return next();
    } catch (const Gap&) {
      if (!skipDamage(position)) throw;
    }
  }
}

bool Scanner::skipDamage(Lsn position) {
  Record record{};
  // A record's checksum covers its place, so none is found where it was not written.
  for (uint64_t at = offset_; at + sizeof record <= limit_; at += alignof(Record)) {
    std::memcpy(&record, view(at, sizeof record).data(), sizeof record);
    if (record.kind != Record::kTickEnd || !record.isIntact(segment_, at)) continue;
    if (record.tick.end > position) return false;
    offset_ = at + sizeof record + record.bodySize;
    return true;
  }
  return false;
}

void Scanner::verify(const Tick& tick) {
  for (const Frame& frame : tick.frames) bodyAt(frame.offset);
  bodyAt(closingOffset_);
}

std::string_view Scanner::view(uint64_t offset, uint64_t size) {
  if (size > limit_ - offset) damaged(file_, offset);
  if (offset < windowOffset_ || offset + size > windowOffset_ + window_.size()) {
    window_.resize(std::min(std::max(size, kWindowSize), limit_ - offset));
    window_.resize(file_.read(offset, window_));
    windowOffset_ = offset;
    if (window_.size() < size) damaged(file_, offset);
  }
  return std::string_view(window_).substr(offset - windowOffset_, size);
}

Record Scanner::recordAt(uint64_t offset) {
  Record record{};
  std::memcpy(&record, view(offset, sizeof record).data(), sizeof record);
  if (!record.isIntact(segment_, offset) || record.bodySize > limit_ - offset - sizeof record) {
    damaged(file_, offset);
  }
  return record;
}

std::string_view Scanner::bodyAt(uint64_t offset) {
  Record record = recordAt(offset);
  std::string_view body = view(offset + sizeof record, record.bodySize);
  if (checksum(body) != record.bodyChecksum) damaged(file_, offset);
  return body;
}

}  // namespace domino::tlog
