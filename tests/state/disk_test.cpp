// The files under the state: those of other layouts open, failed writes do no harm, and the space of
// discarded keys comes back.
#include "runtime/state/disk.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rocksdb/db.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>

#include "runtime/state/database.h"
#include "tests/support/full_disk.h"
#include "tests/support/temporary_folder.h"
#include "tests/support/wait.h"

namespace domino::state {
namespace {

constexpr size_t kMegabyte = 1 << 20;

class DiskTest : public ::testing::Test {
 protected:
  /// Does not compress.
  std::string noise(size_t bytes) {
    std::string text(bytes, 0);
    std::ranges::generate(text, [&] { return static_cast<char>(random_()); });
    return text;
  }

  void fill(Disk& disk, std::string_view prefix, size_t megabytes) {
    constexpr size_t kValueBytes = 32 << 10;
    const std::string value = noise(kValueBytes);
    Disk::Batch batch;
    for (size_t bytes = 0; bytes < megabytes * kMegabyte; bytes += kValueBytes) {
      batch.put(fmt::format("{}{}", prefix, random_()), value);
      disk.write(batch);
    }
  }

  size_t tableBytes() const {
    size_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(directory_)) {
      std::error_code vanished;
      const size_t size = file.file_size(vanished);
      if (!vanished && file.path().extension() == ".sst") bytes += size;
    }
    return bytes;
  }

  const testing::TemporaryFolder folder_;
  const std::string directory_ = folder_.path() / "state";
  std::mt19937_64 random_{1};
};

TEST_F(DiskTest, FindsAscendingKeysHoweverFarApart) {
  Disk disk(directory_, 8 * kMegabyte);
  const auto keyOf = [](int number) { return fmt::format("k{:06}", number); };
  // Every third key is absent, and a long stretch is erased.
  const auto isPresent = [](int number) { return number % 3 > 0 && (number < 9000 || number >= 15'000); };
  Disk::Batch batch;
  for (int number = 0; number < 30'000; ++number) batch.put(keyOf(number), std::to_string(number));
  for (int number = 0; number < 30'000; ++number) {
    if (!isPresent(number)) batch.erase(keyOf(number));
  }
  disk.write(batch);

  for (const int distance : {1, 2, 7, 40, 250}) {
    std::vector<std::string> keys;
    std::map<std::string, std::string> expected;
    for (int number = 0; number < 31'000; number += distance) {
      keys.push_back(keyOf(number));
      if (number < 30'000 && isPresent(number)) expected[keys.back()] = std::to_string(number);
    }
    std::map<std::string, std::string> found;
    disk.getMany(std::vector<std::string_view>(keys.begin(), keys.end()),
                 [&](size_t i, std::string_view value) { found[keys[i]] += value; });
    EXPECT_TRUE(found == expected) << distance;
  }
}

TEST_F(DiskTest, OpensFilesInLevelsAndGoesOn) {
  std::map<std::string, std::string> model;
  const auto change = [&](const auto& put, const auto& erase) {
    for (int i = 0; i < 20'000; ++i) {
      const std::string key = fmt::format("k{}", random_() % 10'000);
      if (i % 5 == 0) {
        model.erase(key);
        erase(key);
      } else {
        put(key, model[key] = noise(16) + std::string(1000, 'x'));
      }
    }
  };
  {
    rocksdb::Options options;
    options.create_if_missing = options.level_compaction_dynamic_level_bytes = true;
    options.compression = rocksdb::kNoCompression;
    options.write_buffer_size = options.target_file_size_base = kMegabyte / 4;
    options.max_bytes_for_level_base = kMegabyte / 2;
    rocksdb::DB* opened = nullptr;
    ASSERT_TRUE(rocksdb::DB::Open(options, directory_, &opened).ok());
    const std::unique_ptr<rocksdb::DB> db(opened);
    change([&](const auto& key, const auto& value) { ASSERT_TRUE(db->Put({}, key, value).ok()); },
           [&](const auto& key) { ASSERT_TRUE(db->Delete({}, key).ok()); });
    ASSERT_TRUE(testing::waitUntil([&] {
      rocksdb::ColumnFamilyMetaData family;
      db->GetColumnFamilyMetaData(&family);
      return std::ranges::count_if(family.levels, [](const auto& level) { return level.size > 0; }) > 1;
    }));
  }
  for (int opening = 0; opening < 3; ++opening) {
    Disk disk(directory_, 4 * kMegabyte);
    std::map<std::string, std::string> found;
    disk.scan("k", {}, [&](auto key, auto value) { return found.emplace(key, value).second; });
    ASSERT_TRUE(found == model) << "at opening " << opening;
    Disk::Batch batch;
    change([&](const auto& key, const auto& value) { batch.put(key, value), disk.write(batch); },
           [&](const auto& key) { batch.erase(key), disk.write(batch); });
  }
}

TEST_F(DiskTest, AFailedLogIsLikeACrash) {
  const std::string value = noise(10'000);
  int synced = 0;
  {
    Disk disk(directory_, 4 * kMegabyte);
    const testing::FullDisk full(100'000);
    const auto put = [&] {
      Disk::Batch batch;
      batch.put(fmt::format("k{}", synced), value);
      disk.write(batch);
      disk.sync();
    };
    EXPECT_THROW(for (; synced < 100; ++synced) put(), NoRoom);
    EXPECT_TRUE(disk.isStuck());
    EXPECT_THROW(disk.sync(), NoRoom);
    EXPECT_THROW(put(), NoRoom);
  }
  ASSERT_GT(synced, 0);
  Disk disk(directory_, 4 * kMegabyte);
  for (int i = 0; i < synced; ++i) EXPECT_EQ(disk.get(fmt::format("k{}", i)), value);
  EXPECT_FALSE(disk.get(fmt::format("k{}", synced)));
}

TEST_F(DiskTest, WritesGoOnWhileMergesFail) {
  Disk disk(directory_, 4 * kMegabyte);
  {
    // The log and a flush fit, even one of several write buffers, but no large merge does.
    const testing::FullDisk full(4 * kMegabyte);
    fill(disk, "a", 50);
    EXPECT_FALSE(disk.isStuck());
  }
  fill(disk, "b", 1);
  disk.discard("a");
  EXPECT_TRUE(testing::waitUntil([&] { return tableBytes() < 8 * kMegabyte; })) << tableBytes();
  EXPECT_TRUE(disk.hasPrefix("b"));
}

class DiscardTest : public DiskTest, public ::testing::WithParamInterface<size_t> {};

TEST_P(DiscardTest, GivesTheSpaceBackWithNoFurtherWrites) {
  Disk disk(directory_, GetParam() * kMegabyte);
  fill(disk, "a", 2);
  fill(disk, "b", 80);
  disk.discard("b");
  EXPECT_TRUE(testing::waitUntil([&] { return tableBytes() < 8 * kMegabyte; })) << tableBytes();
  EXPECT_TRUE(disk.hasPrefix("a"));
  EXPECT_FALSE(disk.hasPrefix("b"));
}

// With little memory the keys lie in merged runs, and with much they have only been flushed.
INSTANTIATE_TEST_SUITE_P(Megabytes, DiscardTest, ::testing::Values(16, 128));

}  // namespace
}  // namespace domino::state
