// The input is a list of edits to a sound segment file. A reader may throw Gap, and nothing else.
// Unless the first byte says otherwise the checksums are made good again, since they would stop nearly every
// input.
#include <cstring>

#include "runtime/tlog/rows_builder.h"
#include "runtime/tlog/segment.h"
#include "tests/fuzz/every_value.h"
#include "tests/support/temporary_folder.h"

namespace {

using namespace domino;
using namespace domino::tlog;
using namespace std::string_literals;
using kernel::Rep;

struct Sample {
  Sample() {
    testing::TemporaryFolder folder;
    Log log(folder.path());
    log.reset(10);
    namespace oid = kernel::oid;
    RowsBuilder rows({{"a", oid::Bool, Rep::Bool},
                      {"b", oid::Numeric, Rep::Numeric},
                      {"c", oid::Text, Rep::Bytes},
                      {"d", oid::Interval, Rep::Interval}});
    for (const std::string& number : {"\0\1\0\0\0\0\0\2\0\7"s, "\0\1\0\x20\0\0\0\0\0\7"s}) {
      rows.beginRow(kernel::Change::Insert, {11, 1});
      rows.column(0).append("\1");
      rows.column(1).append(number);
      rows.column(2).append("text");
      rows.column(3).append(std::string(16, '\1'));
    }
    log.appendRows(1, rows);
    log.commitTick(20, 0, {{{11, 1}}});
    log.sync();
    log.appendEvent(1, {21, 2}, {"kind", "payload"});
    log.appendTruncate(1, {21, 2});
    log.commitTick(30, 0, {{{21, 2}}});
    number = Log::Reader(log, 10).next()->frames[0].segment;
    segment = testing::readFile(segmentPath(folder.path(), number));
    position = testing::readFile(folder.path() / "position");
  }

  uint64_t number;
  std::string segment;
  std::string position;
};

void reseal(std::string& segment, uint64_t number) {
  uint64_t frameChecksums = 0;
  Record record{};
  for (size_t at = sizeof(SegmentHeader); at + sizeof record <= segment.size();
       at += sizeof record + record.bodySize) {
    std::memcpy(&record, &segment[at], sizeof record);
    if (record.kind == Record::kTickEnd) record.tick.frameChecksums = frameChecksums;
    record.seal(std::string_view(segment).substr(at + sizeof record, record.bodySize), number, at);
    frameChecksums = record.kind == Record::kTickEnd ? 0 : frameChecksums + record.checksum;
    std::memcpy(&segment[at], &record, sizeof record);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const Sample sample;
  if (size == 0) return 0;
  std::string segment = sample.segment;
  // The signature is spared: a newer version is refused with another error.
  for (size_t i = 1; i + 3 <= size; i += 3) {
    size_t at = (data[i] << 8 | data[i + 1]) % (segment.size() - sizeof(Signature));
    segment[sizeof(Signature) + at] = static_cast<char>(data[i + 2]);
  }
  if (data[0] & 1) segment.resize(segment.size() * data[0] / 256);
  if (!(data[0] & 2)) reseal(segment, sample.number);

  testing::TemporaryFolder folder;
  std::filesystem::path path = segmentPath(folder.path(), sample.number);
  testing::writeFile(path, segment);
  testing::writeFile(folder.path() / "position", sample.position);
  try {
    printSegment(path, [](std::string_view) {});
  } catch (const Gap&) {
    // Refused.
  }
  Log log(folder.path());
  try {
    fuzz::readEveryValue(log);
  } catch (const Gap&) {
    // Refused.
  }
  return 0;
}
