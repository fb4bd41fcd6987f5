// A store's tables against std::map, through evictions, checkpoints and damage.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "tests/state/fixture.h"

namespace domino::state {
namespace {

using kernel::Bytes;
using kernel::Record;
using Contents = std::map<std::string, std::string>;

class StoreTest : public StateTest {
 protected:
  std::string someValue() {
    return std::string(below(20) == 0 ? below(2000) : below(40), static_cast<char>(random_()));
  }

  Contents scan(Table& table, std::string_view prefix = {}) {
    Contents found;
    Table::Scan scan(table, prefix);
    for (auto cells = scan.next(); !cells.empty(); cells = scan.next()) {
      for (const Cell* cell : cells) EXPECT_TRUE(found.emplace(cell->key(), cell->value()).second);
      store_->relieve();
    }
    return found;
  }

  /// Checks and changes one batch of keys.
  void changeSome(Table& table, Contents& model) {
    std::vector<std::string> keys(1 + below(300));
    std::vector<Record> records;
    for (std::string& key : keys) {
      key = keyFor(below(5000));
      records.push_back({1, Bytes::of(key), {}});
    }
    std::vector<Cell*> cells(keys.size());
    table.find(records, cells.data());
    for (size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(cells[i] != nullptr, model.contains(keys[i]));
    table.lookup(records, cells.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      Cell& cell = *cells[i];
      std::string& value = model[keys[i]];
      ASSERT_EQ(cell.value(), value);
      ASSERT_EQ(reinterpret_cast<uintptr_t>(cell.data) % 8, 0U);
      const size_t choice = below(4);
      if (choice == 0) {
        value.resize(below(2) * below(400));
        table.resize(cell, value.size());
      } else if (choice == 1) {
        value = someValue();
        table.assign(cell, value);
      } else if (choice == 2 && cell.size > 0) {
        cell.data[0] = ++value[0];
        table.markDirty(cell);
      }
      if (value.empty()) model.erase(keys[i]);
    }
  }
};

TEST_F(StoreTest, TablesGoBackToTheirLastCheckpoint) {
  for (const size_t budget : {kTinyBudget, kAmpleBudget}) {
    open(budget);
    std::array<Contents, 2> model;
    std::array<Contents, 2> saved;
    std::optional<std::string> metadata;
    for (int step = 0; step < 400; ++step) {
      const auto index = static_cast<uint32_t>(below(2));
      ASSERT_NO_FATAL_FAILURE(changeSome(store_->table(3, index), model[index]));
      store_->relieve();
      const size_t choice = below(60);
      if (choice < 4 && step > 60) {
        metadata = std::to_string(step);
        store_->checkpoint(*metadata);
        saved = model;
      } else if (choice == 4 || choice == 5) {
        choice == 4 ? reopenStore() : open(budget);
        ASSERT_EQ(store_->metadata(), metadata);
        model = saved;
      } else if (choice == 6) {
        store_->release();
        ASSERT_EQ(database_->memory().used(), 0U);
      } else if (choice == 7) {
        ASSERT_TRUE(scan(store_->table(3, index)) == model[index]);
      }
    }
    close();
    Database::destroy(directory_);
  }
}

TEST_F(StoreTest, LargeWritesGoBackToTheirLastCheckpointToo) {
  const auto onTwoThreads = [](size_t count, const std::function<void(size_t)>& work) {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < count; ++i) threads.emplace_back(work, i);
  };
  open(kAmpleBudget);
  std::array<Contents, 2> stored;
  for (const bool checkpoints : {true, false, true}) {
    std::array<Contents, 2> models = stored;
    for (uint32_t id = 0; id < models.size(); ++id) {
      Table& table = store_->table(id);
      for (size_t number = 0; number < 4000; ++number) {
        // The keys agree in their first eight bytes.
        const std::string key = "a long prefix " + std::to_string(below(8000));
        std::string value(below(10) == 0 ? 0 : 4000, '\0');
        std::ranges::generate(value, [&] { return static_cast<char>(random_()); });
        table.assign(table.lookup(key), value);
        models[id][key] = value;
        if (value.empty()) models[id].erase(key);
      }
    }
    checkpoints ? store_->checkpoint("large", onTwoThreads) : store_->release();
    if (checkpoints) stored = models;
    open(kAmpleBudget);
    for (uint32_t id = 0; id < stored.size(); ++id) EXPECT_TRUE(scan(store_->table(id)) == stored[id]);
  }
}

TEST_F(StoreTest, CacheStaysWithinTheBudget) {
  open(1 << 20);
  Table& table = store_->table(0);
  EXPECT_LT(store_->cachedBytes(), 1024U);
  for (size_t i = 0; i < 50'000; ++i) {
    table.resize(table.lookup(std::to_string(i)), 100 + i % 300);
    if (i % 100 != 0) continue;
    store_->relieve();
    ASSERT_LE(store_->cachedBytes(), database_->memory().limit());
  }
  EXPECT_GT(store_->approximateBytes(0), database_->memory().limit() / 2);
  EXPECT_EQ(store_->approximateBytes(1), 0U);
  store_.reset();
  EXPECT_EQ(database_->memory().used(), 0U);
}

TEST_F(StoreTest, NewKeysOfALargeTableSeldomAskTheDisk) {
  constexpr size_t kKeys = 50'000;
  open(4 << 20);
  Table& table = store_->table(0);
  for (size_t i = 0; i < kKeys; ++i) {
    table.assign(table.lookup(std::to_string(i)), std::string(100, 'v'));
    store_->relieve();
  }
  ASSERT_FALSE(table.isWhollyCached());
  // What was read from the disk stays as a cell, absent or not.
  const size_t before = store_->cachedBytes();
  for (size_t i = kKeys; i < 2 * kKeys; ++i) ASSERT_EQ(table.find(std::to_string(i)), nullptr);
  EXPECT_LT(store_->cachedBytes() - before, kKeys * sizeof(Cell) / 2);
  for (size_t i = 0; i < kKeys; ++i) ASSERT_NE(table.find(std::to_string(i)), nullptr);
}

TEST_F(StoreTest, ScanAllowsChangesAndTakesAPrefix) {
  open();
  store_->checkpoint("");
  Table& table = store_->table(0);
  for (int i = 0; i < 9000; ++i) {
    table.assign(table.lookup((i % 3 == 0 ? "b" : "a\xff") + std::to_string(i)), "x");
    if (i == 4000) store_->checkpoint("");
  }
  size_t removed = 0;
  Table::Scan purge(table, "a\xff");
  for (auto cells = purge.next(); !cells.empty(); cells = purge.next()) {
    for (Cell* cell : cells) table.resize(*cell, 0);
    removed += cells.size();
    store_->relieve();
  }
  EXPECT_EQ(removed, 6000U);
  EXPECT_EQ(scan(table).size(), 3000U);
}

TEST_F(StoreTest, AnInterruptedAdoptionIsFinishedOnOpening) {
  open();
  Table& table = store_->table(0);
  table.assign(table.lookup("gone"), "old");
  store_->checkpoint("first");
  table.resize(table.lookup("gone"), 0);
  table.assign(table.lookup("kept"), "new");
  store_->release();

  Disk::Batch decision;
  decision.put("s\6streamc", "\1second");
  database_->disk().write(decision);
  open();
  EXPECT_EQ(store_->metadata(), "second");
  EXPECT_EQ(scan(store_->table(0)), (Contents{{"kept", "new"}}));
}

TEST_F(StoreTest, StoresAreListedAndDroppedApart) {
  open();
  const std::vector<std::string> ids = {"", "a", "\xff", "ab"};
  for (const std::string& id : ids) Store(*database_, id).checkpoint(id);
  database_->sync();
  EXPECT_EQ(database_->stores(), ids);
  database_->drop("a");
  EXPECT_EQ(database_->stores(), (std::vector<std::string>{"", "\xff", "ab"}));
  EXPECT_EQ(Store(*database_, "a").metadata(), std::nullopt);
  EXPECT_EQ(Store(*database_, "ab").metadata(), "ab");
}

TEST_F(StoreTest, RefusesANewerFormat) {
  open();
  Disk::Batch batch;
  batch.put("format", "\2");
  database_->disk().write(batch);
  try {
    open();
    FAIL();
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find("newer version"), std::string::npos);
  }
}

TEST_F(StoreTest, ReportsDamageAndStartsAfresh) {
  for (const std::string_view victim : {".sst", "MANIFEST", "CURRENT"}) {
    open();
    store_->table(0).assign(store_->table(0).lookup("key"), "value");
    store_->checkpoint("good");
    open();
    close();
    for (const auto& file : std::filesystem::recursive_directory_iterator(directory_)) {
      if (file.path().filename().string().find(victim) == std::string::npos) continue;
      std::fstream(file.path(), std::ios::in | std::ios::out) << std::string(24, 'x');
    }
    EXPECT_THROW(open(), Corruption) << victim;
    close();
    Database::destroy(directory_);
    open();
    EXPECT_EQ(store_->metadata(), std::nullopt);
  }
}

}  // namespace
}  // namespace domino::state
