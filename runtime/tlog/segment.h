// The format of a segment file: a header, then ticks. A tick is its frames' records, then a record that
// closes it.
//
// Numbers are little-endian, and everything starts at a multiple of 8 bytes. A record's checksum is seeded
// with its place, so that stale or misplaced bytes never pass. A tick never spans two segments.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/endian.h"
#include "runtime/system/file.h"
#include "runtime/tlog/tick.h"

namespace domino::tlog {

static_assert(std::endian::native == std::endian::little);

using kernel::bytesOf;

template <class T>
std::span<char> roomOf(T& value) {
  return {reinterpret_cast<char*>(&value), sizeof value};
}

constexpr uint64_t padded(uint64_t size) {
  return (size + 7) & ~uint64_t{7};
}

uint64_t checksum(std::string_view bytes, uint64_t seed = 0);

/// The first bytes of every file of the log, in every version.
struct Signature {
  static constexpr uint8_t kVersion = 1;

  /// Throws std::runtime_error if a newer version wrote the file.
  void refuseNewer(const std::filesystem::path& path) const;

  uint8_t version = kVersion;
  uint8_t complement = static_cast<uint8_t>(~kVersion);  ///< Tells a newer version from a damaged byte.
  char magic[6] = {'D', 'O', 'M', 'L', 'O', 'G'};
};

struct SegmentHeader {
  static SegmentHeader make(uint64_t number, Lsn begin);
  /// None if it is damaged.
  static std::optional<SegmentHeader> read(const File& file);

  Signature signature;
  uint64_t number;
  Lsn begin;  ///< The end of the last tick before this segment.
  uint64_t checksum;
};

std::filesystem::path segmentPath(const std::filesystem::path& directory, uint64_t number);
/// None if the name is not a segment's.
std::optional<uint64_t> segmentNumber(const std::filesystem::path& path);

struct Record {
  /// Any other kind is a Frame::Kind.
  static constexpr uint64_t kTickEnd = 255;

  struct FrameFields {
    Lsn firstCommit;
    Lsn lastCommit;
    uint32_t firstXid;
    Oid table;
    uint64_t rows;
  };
  /// Its body lists the tick's commits, and then their times. A reader may ignore those, and they may be
  /// absent.
  struct TickFields {
    Lsn end;
    int64_t firstCommitTime;
    uint64_t frameChecksums;  ///< Their sum.
    uint64_t commits;
  };

  /// Fills in the size and the checksums.
  void seal(std::string_view body, uint64_t segment, uint64_t offset);
  bool isIntact(uint64_t segment, uint64_t offset) const;
  Frame toFrame(uint64_t segment, uint64_t offset) const;

  uint64_t checksum;  ///< Of the fields below.
  uint64_t bodyChecksum;
  uint64_t bodySize;
  uint64_t kind;
  union {
    FrameFields frame;
    TickFields tick;
  };
};
static_assert(sizeof(Record) == 64);

/// Bytes that start at a multiple of 8, and that many may share.
class Body {
 public:
  explicit Body(size_t size);

  char* data() const { return reinterpret_cast<char*>(words_.get()); }
  std::string_view view() const { return {data(), size_}; }
  std::shared_ptr<const void> owner() const { return {words_, words_.get()}; }

 private:
  std::shared_ptr<uint64_t[]> words_;
  size_t size_;
};

std::string encodeCommits(const std::vector<TimedCommit>& commits);
/// Those of a tick in this file. Throws Gap.
std::vector<TimedCommit> readCommits(const File& file, const Tick& tick);
/// The verified body of a frame. Throws Gap.
Body readBody(const File& file, const Frame& frame);

/// Walks the ticks of a segment file, between two offsets. Safe on any bytes.
class Scanner {
 public:
  Scanner(const File& file, uint64_t segment, uint64_t offset, uint64_t limit)
      : file_(file), segment_(segment), offset_(offset), limit_(limit) {}

  /// None at the limit. It verifies no frame's body. Throws Gap.
  std::optional<Tick> next();
  /// The same, but it passes over damage to ticks that provably end at or before `position`.
  std::optional<Tick> nextNeededAfter(Lsn position);
  /// Verifies all bodies of the last tick. Throws Gap.
  void verify(const Tick& tick);
  /// Just after the last tick.
  uint64_t offset() const { return offset_; }

 private:
  /// Moves past the next intact end of a tick, unless that is after `position`.
  bool skipDamage(Lsn position);
  std::string_view view(uint64_t offset, uint64_t size);
  Record recordAt(uint64_t offset);
  std::string_view bodyAt(uint64_t offset);

  const File& file_;
  uint64_t segment_;
  uint64_t offset_;
  uint64_t limit_;
  uint64_t closingOffset_ = 0;
  std::string window_;
  uint64_t windowOffset_ = 0;
};

}  // namespace domino::tlog
