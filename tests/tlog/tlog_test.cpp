#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <random>
#include <thread>

#include "runtime/tlog/log.h"
#include "runtime/tlog/rows_builder.h"
#include "runtime/tlog/segment.h"
#include "tests/support/full_disk.h"
#include "tests/support/temporary_folder.h"

namespace domino::tlog {
namespace {

using testing::readFile;
using testing::writeFile;
using Numbers = std::vector<uint64_t>;

constexpr Oid kTable = 16384;
constexpr LogOptions kSmall{.segmentSize = 2048, .cacheSize = 0};

/// Tick n ends at this position, and holds one transaction of one row, which starts with n.
Lsn endOf(uint64_t tick) {
  return 1000 + tick * 100;
}

Commit commitOf(uint64_t tick) {
  return {endOf(tick) - 10, static_cast<uint32_t>(tick)};
}

Numbers range(uint64_t first, uint64_t last) {
  Numbers numbers(last + 1 - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

void appendRow(Log& log, uint64_t tick, size_t padding = 0) {
  RowsBuilder rows({{"note", kernel::oid::Text, kernel::Rep::Bytes}});
  rows.beginRow(kernel::Change::Insert, commitOf(tick));
  rows.column(0).append(std::to_string(tick) + std::string(padding, ' '));
  log.appendRows(kTable, rows);
}

void writeTicks(Log& log, uint64_t first, uint64_t last, size_t padding = 0) {
  for (uint64_t tick = first; tick <= last; ++tick) {
    appendRow(log, tick, padding);
    log.commitTick(endOf(tick), 0, {{commitOf(tick)}});
  }
}

uint64_t numberIn(const Log& log, const Tick& tick) {
  std::shared_ptr<const Rows> rows = log.load(tick.frames.at(0));
  kernel::Datum value{};
  EXPECT_TRUE(kernel::readColumn(rows->batch.columns.at(0), kernel::Rep::Bytes, 0, value));
  uint64_t number = std::stoull(std::string(value.bytes.view()));
  EXPECT_EQ(tick.end, endOf(number));
  EXPECT_EQ(tick.frames.size(), 1);
  return number;
}

void readInto(Numbers& numbers, const Log& log, Lsn position) {
  Log::Reader reader(log, position);
  while (std::shared_ptr<const Tick> tick = reader.next()) numbers.push_back(numberIn(log, *tick));
}

Numbers readAfter(const Log& log, uint64_t tick) {
  Numbers numbers;
  readInto(numbers, log, endOf(tick));
  return numbers;
}

class TLog : public ::testing::Test {
 protected:
  Log& reopen(const LogOptions& options = kSmall) {
    log_.reset();
    return log_.emplace(directory_, options);
  }
  Log& start(const LogOptions& options = kSmall) {
    log_.reset();
    std::filesystem::remove_all(directory_);
    reopen(options).reset(endOf(0));
    return *log_;
  }
  std::vector<std::filesystem::path> segments() const {
    std::vector<std::filesystem::path> paths;
    for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
      if (segmentNumber(entry.path())) paths.push_back(entry.path());
    }
    std::sort(paths.begin(), paths.end());
    return paths;
  }

  testing::TemporaryFolder folder_;
  std::filesystem::path directory_ = folder_.path() / "tlog";
  std::optional<Log> log_;
};

TEST_F(TLog, ReadsFromAnyPositionFromMemoryAndFromFiles) {
  for (const LogOptions& options : {kSmall, LogOptions{}, LogOptions{.cacheSize = 8192}}) {
    writeTicks(start(options), 1, 60, 5000);
    for (int round = 0; round < 2; ++round, reopen(options)) {
      for (uint64_t after : {59, 0, 31, 60, 7}) EXPECT_EQ(readAfter(*log_, after), range(after + 1, 60));
      EXPECT_EQ(Log::Reader(*log_, endOf(5) - 1).next()->end, endOf(5));
      EXPECT_EQ(log_->recentCommits().size(), 60);
      EXPECT_EQ(log_->recentCommits().back().xid, 60);
    }
  }
}

TEST_F(TLog, ShowsNothingOfAnOpenOrAbandonedTick) {
  Log& log = start({});
  appendRow(log, 99, 100'000);
  EXPECT_EQ(readAfter(log, 0), Numbers{});
  log.abandonTick();
  writeTicks(log, 1, 2);
  appendRow(log, 98, 100'000);
  EXPECT_EQ(readAfter(log, 0), range(1, 2));
  writeTicks(reopen(), 3, 3);
  EXPECT_EQ(readAfter(*log_, 0), range(1, 3));
}

TEST_F(TLog, RemembersAnAdvanceOnlyOnceSynced) {
  Log& log = start();
  writeTicks(log, 1, 1);
  log.advance(endOf(5));
  EXPECT_EQ(log.durable(), endOf(0));
  log.sync();
  EXPECT_EQ(log.durable(), endOf(5));
  log.advance(endOf(9));

  Log::Reader reader(reopen(), endOf(1));
  EXPECT_EQ(reader.next(), nullptr);
  EXPECT_EQ(reader.position(), endOf(5));
}

TEST_F(TLog, CutsATornTailBackToAWholeTick) {
  Log& log = start({});
  writeTicks(log, 1, 2);
  log.sync();
  Numbers sizes = {file_size(segments()[0])};
  for (uint64_t tick : {3, 4}) {
    writeTicks(log, tick, tick);
    sizes.push_back(file_size(segments()[0]));
  }
  std::filesystem::path path = segments()[0];
  std::string whole = readFile(path);
  std::string position = readFile(directory_ / "position");

  for (size_t size = sizes[0]; size < sizes[2]; size += 37) {
    for (bool zeroed : {false, true}) {
      std::string torn = whole.substr(0, size) + std::string(zeroed ? whole.size() - size : 0, '\0');
      if (torn == whole) continue;
      log_.reset();
      for (const auto& segment : segments()) remove(segment);
      writeFile(directory_ / "position", position);
      writeFile(path, torn);
      uint64_t kept = torn.starts_with(whole.substr(0, sizes[1])) ? 3 : 2;
      ASSERT_EQ(reopen().end(), endOf(kept)) << size;
      writeTicks(*log_, kept + 1, 6);
      ASSERT_EQ(readAfter(*log_, 0), range(1, 6)) << size;
    }
  }
}

TEST_F(TLog, DropsWhatFollowsAHoleInTheUnsyncedPart) {
  writeTicks(start(), 1, 40);
  std::filesystem::path second = segments().at(1);
  log_.reset();
  resize_file(second, file_size(second) / 2);
  Numbers kept = readAfter(reopen(), 0);
  ASSERT_LT(kept.size(), 20);
  EXPECT_EQ(kept, range(1, kept.size()));
  EXPECT_EQ(log_->end(), endOf(kept.size()));
}

TEST_F(TLog, NeverGivesAWrongOrMissingTickAfterDamage) {
  const char* seed = std::getenv("DOMINO_SEED");
  std::mt19937_64 random(seed ? std::stoull(seed) : 1);
  int gaps = 0;
  for (int round = 0; round < 60; ++round) {
    writeTicks(start(), 1, 30);
    log_->sync();
    log_.reset();
    std::filesystem::path victim = segments()[random() % segments().size()];
    std::string bytes = readFile(victim);
    size_t at = random() % bytes.size();
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
    writeFile(victim, round % 3 == 0 ? bytes.substr(0, at) : bytes);
    if (round % 10 == 0) remove(victim);

    Log& log = reopen();
    ASSERT_EQ(log.end(), endOf(30));
    writeTicks(log, 31, 32);
    EXPECT_EQ(readAfter(log, 30), range(31, 32)) << "round " << round;
    Numbers numbers;
    try {
      readInto(numbers, log, endOf(0));
      EXPECT_EQ(numbers.size(), 32) << "round " << round;
    } catch (const Gap&) {
      ++gaps;
    }
    EXPECT_EQ(numbers, range(1, numbers.size())) << "round " << round;
  }
  EXPECT_GT(gaps, 30);
}

TEST_F(TLog, DamageIsAGapOnlyForReadersThatNeedIt) {
  writeTicks(start(), 1, 5);
  log_->sync();
  log_.reset();
  ASSERT_EQ(segments().size(), 1);
  std::string bytes = readFile(segments()[0]);
  bytes.replace(bytes.size() * 3 / 10, bytes.size() / 5, bytes.size() / 5, 'x');
  writeFile(segments()[0], bytes);

  Log& log = reopen();
  EXPECT_THROW(readAfter(log, 1), Gap);
  EXPECT_EQ(readAfter(log, 3), range(4, 5));
  EXPECT_THROW(readAfter(log, 1), Gap);
}

// Without them, the server's history would seem to have forked from the log's.
TEST_F(TLog, RemembersTheCommitsThatFollowDamage) {
  writeTicks(start(), 1, 2);
  log_->sync();
  log_.reset();
  const std::filesystem::path segment = segments().at(0);
  const std::string whole = readFile(segment);
  int remembered = 0;
  for (size_t at = sizeof(SegmentHeader); at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(~bytes[at]);
    writeFile(segment, bytes);
    const Log& log = reopen();
    if (!log.isIntact(endOf(1), endOf(2))) continue;
    ASSERT_FALSE(log.recentCommits().empty()) << "byte " << at;
    EXPECT_EQ(log.recentCommits().back().xid, 2) << "byte " << at;
    ++remembered;
  }
  EXPECT_GT(remembered, 50);
}

TEST_F(TLog, FindsItsEndWhenThePositionFileIsDamaged) {
  for (size_t damaged : {100, 8192}) {
    writeTicks(start(), 1, 20);
    log_->sync();
    log_.reset();
    std::string position = readFile(directory_ / "position");
    std::fill_n(position.begin(), std::min(damaged, position.size()), 'x');
    writeFile(directory_ / "position", position);
    EXPECT_EQ(readAfter(reopen(), 0), range(1, 20));
  }
}

TEST_F(TLog, StaysWholeOnAFullDisk) {
  Log& log = start({});
  writeTicks(log, 1, 3, 4000);
  {
    testing::FullDisk full(log.size() + 500);
    for (size_t padding : {1000, 1'000'000}) EXPECT_THROW(writeTicks(log, 4, 4, padding), std::system_error);
    log.sync();
    EXPECT_EQ(log.durable(), endOf(3));
    EXPECT_EQ(readAfter(log, 0), range(1, 3));
  }
  writeTicks(log, 4, 5);
  EXPECT_EQ(readAfter(reopen(), 0), range(1, 5));
}

TEST_F(TLog, TrimsOnlyWhatNoReaderNeeds) {
  Log& log = start();
  writeTicks(log, 1, 100);
  uint64_t before = log.size();
  Log::Reader late(log, endOf(3));
  log.trim(endOf(50));
  EXPECT_LT(log.size(), before * 6 / 10);
  EXPECT_EQ(readAfter(log, 50), range(51, 100));
  EXPECT_THROW(late.next(), Gap);

  log.trim(log.positionKeeping(5000));
  uint64_t onDisk = 0;
  for (const auto& path : segments()) onDisk += file_size(path);
  EXPECT_EQ(log.size(), onDisk);
  EXPECT_LE(onDisk, 5000);
  log.sync();
  log.trim(log.end());
  EXPECT_EQ(segments().size(), 1);
  EXPECT_EQ(reopen().end(), endOf(100));
}

TEST_F(TLog, TellsATrimmedSegmentFromALostOne) {
  Log& log = start();
  writeTicks(log, 1, 100);
  log.sync();
  log.trim(endOf(50));
  EXPECT_TRUE(reopen().isIntact(endOf(0), endOf(100)));
  remove(segments().front());
  EXPECT_FALSE(reopen().isIntact(endOf(0), endOf(100)));
  EXPECT_TRUE(reopen().isIntact(endOf(90), endOf(100)));
}

TEST_F(TLog, ResetVoidsReadersAndMayGoBack) {
  Log& log = start();
  writeTicks(log, 1, 30);
  Log::Reader reader(log, endOf(10));
  ASSERT_NE(reader.next(), nullptr);
  log.reset(endOf(5));
  writeTicks(log, 6, 12);
  EXPECT_THROW(reader.next(), Gap);
  EXPECT_EQ(reopen().begin(), endOf(5));
  EXPECT_EQ(readAfter(*log_, 5), range(6, 12));
}

TEST_F(TLog, RefusesANewerFormatAndASecondOwner) {
  writeTicks(start(), 1, 1);
  EXPECT_THROW(Log{directory_}, std::runtime_error);
  log_.reset();
  std::string bytes = readFile(segments()[0]);
  bytes.replace(0, 2, "\x02\xFD");
  writeFile(segments()[0], bytes);
  try {
    reopen();
    FAIL() << "it opened";
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find("format version 2"), std::string::npos) << error.what();
  }
  EXPECT_EQ(readFile(segments()[0]), bytes);
}

TEST_F(TLog, ReadersKeepUpWithAWriterThatSyncsAndTrims) {
  constexpr uint64_t kTicks = 3000;
  Log& log = start({.segmentSize = 32768, .cacheSize = 16384});
  std::atomic<Lsn> reached[2] = {endOf(0), endOf(0)};
  auto follow = [&](std::atomic<Lsn>& position) {
    Log::Reader reader(log, position);
    for (uint64_t expected = 1; expected <= kTicks; std::this_thread::yield()) {
      while (std::shared_ptr<const Tick> tick = reader.next()) {
        EXPECT_EQ(numberIn(log, *tick), expected++);
        position = tick->end;
      }
    }
  };
  std::jthread first(follow, std::ref(reached[0]));
  std::jthread second(follow, std::ref(reached[1]));
  std::jthread keeper([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) {
      log.sync();
      log.trim(std::min<Lsn>(reached[0], reached[1]));
    }
  });
  writeTicks(log, 1, kTicks);
}

TEST_F(TLog, PrintsASegment) {
  Log& log = start();
  appendRow(log, 1);
  log.appendTruncate(kTable, commitOf(1));
  log.appendEvent(kTable, commitOf(1), {"attach", "\x01"});
  log.commitTick(endOf(1), 0, {{commitOf(1)}});
  std::string text;
  printSegment(segments()[0], [&](std::string_view line) { text.append(line) += '\n'; });
  for (const char* part :
       {"tick to 0/44C", "table 16384 (note)", "insert (", "truncated, xid 1 at 0/442", "attach"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
  }
}

}  // namespace
}  // namespace domino::tlog
