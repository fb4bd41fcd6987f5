// Tables, multisets and net buffers against std::map, under budgets so small that they evict and spill.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "runtime/state/disk.h"
#include "runtime/state/multiset/filler.h"
#include "runtime/state/net_buffer.h"
#include "runtime/state/store.h"
#include "tests/support/temporary_folder.h"

namespace domino::state {
namespace {

using kernel::Bytes;
using kernel::Record;
using Contents = std::map<std::string, std::string>;

constexpr size_t kTinyBudget = 256 << 10;
constexpr size_t kAmpleBudget = 256 << 20;

class StateTest : public ::testing::Test {
 protected:
  void close() {
    store_.reset();
    database_.reset();
  }
  void open(size_t budget = kTinyBudget) {
    close();
    database_.emplace(directory_, budget);
    reopenStore();
  }
  void reopenStore() { store_.emplace(*database_, "stream"); }

  size_t below(size_t limit) { return random_() % limit; }
  /// The same for the same number, and of all sizes from none up.
  static std::string keyFor(size_t number) {
    if (number == 0) return {};
    return std::to_string(number) + std::string(number % 997 == 0 ? 100'000 : number % 23, '\xff');
  }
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

  testing::TemporaryFolder folder_;
  std::string directory_ = folder_.path();
  std::optional<Database> database_;
  std::optional<Store> store_;
  std::mt19937_64 random_{7};
};

TEST_F(StateTest, TablesGoBackToTheirLastCheckpoint) {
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

TEST_F(StateTest, LargeWritesGoBackToTheirLastCheckpointToo) {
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

TEST_F(StateTest, CacheStaysWithinTheBudget) {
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

TEST_F(StateTest, NewKeysOfALargeTableSeldomAskTheDisk) {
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

TEST_F(StateTest, ScanAllowsChangesAndTakesAPrefix) {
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

TEST_F(StateTest, AnInterruptedAdoptionIsFinishedOnOpening) {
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

TEST_F(StateTest, StoresAreListedAndDroppedApart) {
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

TEST_F(StateTest, RefusesANewerFormat) {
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

TEST_F(StateTest, ReportsDamageAndStartsAfresh) {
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

/// Shorter rows first, so that it differs from the order of bytes and has ties.
int bySize(std::string_view a, std::string_view b) {
  return static_cast<int>(a.size()) - static_cast<int>(b.size());
}
struct BySize {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};
using Rows = std::map<std::string, int64_t, BySize>;

void expectAt(const Multiset::Cursor& cursor, const Rows& rows, Rows::const_iterator at) {
  ASSERT_EQ(cursor.valid(), at != rows.end());
  if (!cursor.valid()) return;
  ASSERT_EQ(cursor.row(), at->first);
  ASSERT_EQ(cursor.weight(), at->second);
}

Rows::const_iterator before(const Rows& rows, const std::string& row) {
  const auto at = rows.lower_bound(row);
  return at == rows.begin() ? rows.end() : std::prev(at);
}

TEST_F(StateTest, MultisetMatchesAModelWhileACursorMoves) {
  open();
  std::map<std::string, Rows> model;
  std::map<std::string, Rows> saved;
  const auto someRow = [&] {
    const size_t number = below(4000);
    return std::to_string(number) + std::string(number % 101 == 0 ? 5000 : number % 200, 'r');
  };
  for (int round = 0; round < 24; ++round) {
    Multiset& set = store_->multiset(1, 0, bySize);
    std::optional<Multiset::Cursor> cursor(std::in_place, set);
    const bool shrinking = round % 8 >= 5;
    for (int step = 0; step < 2500; ++step) {
      const std::string key = below(4) == 0 ? std::to_string(below(50)) : "hot";
      Rows& rows = model[key];
      std::string row = someRow();
      int64_t weight = static_cast<int64_t>(below(5)) - 2;
      if (const auto victim = rows.lower_bound(row); shrinking && victim != rows.end()) {
        row = victim->first;
        weight = -victim->second;
      }
      ASSERT_EQ(set.add(key, row, weight), rows[row] += weight);
      if (rows[row] == 0) rows.erase(row);
      if (step % 50 == 0) store_->relieve();

      const Rows& hot = model["hot"];
      const bool forward = below(2) == 0;
      const bool jump = !cursor->valid() || below(20) == 0;
      const std::string from = jump ? someRow() : std::string(cursor->row());
      if (forward) {
        jump ? cursor->seek("hot", from) : cursor->next();
        ASSERT_NO_FATAL_FAILURE(expectAt(*cursor, hot, jump ? hot.lower_bound(from) : hot.upper_bound(from)));
      } else {
        jump ? cursor->seekBefore("hot", from) : cursor->previous();
        ASSERT_NO_FATAL_FAILURE(expectAt(*cursor, hot, before(hot, from)));
      }
    }
    for (const auto& [key, rows] : model) {
      cursor->first(key);
      for (auto at = rows.begin(); at != rows.end(); ++at, cursor->next()) {
        ASSERT_NO_FATAL_FAILURE(expectAt(*cursor, rows, at));
      }
      ASSERT_FALSE(cursor->valid());
      cursor->last(key);
      ASSERT_NO_FATAL_FAILURE(expectAt(*cursor, rows, rows.empty() ? rows.end() : std::prev(rows.end())));
    }
    cursor.reset();
    if (round % 5 == 3) {
      reopenStore();
      model = saved;
    } else {
      store_->checkpoint("");
      saved = model;
    }
  }
}

TEST_F(StateTest, AFillerLeavesWhatSingleAdditionsWould) {
  // Rows of one size that differ in a few bits, or in many; rows that begin others; rows larger than a node.
  const std::function<std::string(uint64_t)> shapes[] = {
      [](uint64_t n) { return "same" + std::string(reinterpret_cast<const char*>(&n), sizeof n); },
      [](uint64_t n) { return std::to_string(10'000'000 + n * 977); },
      [](uint64_t n) {
        return std::string(n % 13, '\0') + std::string(n / 13 % 150, static_cast<char>(n % 3));
      },
      [](uint64_t n) {
        return std::to_string(n % 2) + std::string(n % 211 == 0 ? 5000 : 9, 'r') + std::to_string(n);
      }};
  for (const size_t budget : {kTinyBudget, kAmpleBudget}) {
    open(budget);
    Filler filler(store_->multiset(budget == kTinyBudget), *database_, [&] { store_->relieve(); });
    std::map<std::string, std::map<std::string, int64_t>> model;
    const auto add = [&](const std::string& key, const std::string& row, int64_t weight) {
      const Record record{weight, Bytes::of(key), Bytes::of(row)};
      filler.add({&record, 1});
      if ((model[key][row] += weight) == 0) model[key].erase(row);
    };
    for (const int additions : {20'000, 300, 8000, 0, 5000}) {
      for (int i = 0; i < additions; ++i) {
        const size_t key = below(10) == 0 ? below(40) : below(4);
        add(key == 1 ? "" : std::to_string(key), shapes[key % 4](below(3000)),
            static_cast<int64_t>(below(4)) - 1);
      }
      for (const auto& [key, rows] : additions == 0 ? model : decltype(model)()) {
        for (const auto& [row, weight] : rows) add(key, row, -weight);
      }
      Multiset::Cursor cursor(filler.finish());
      for (const auto& [key, rows] : model) {
        std::vector<std::pair<std::string, int64_t>> found;
        for (cursor.first(key); cursor.valid(); cursor.next())
          found.emplace_back(cursor.row(), cursor.weight());
        ASSERT_TRUE(found == decltype(found)(rows.begin(), rows.end())) << key << " after " << additions;
        for (const auto& [row, weight] : rows) ASSERT_TRUE(cursor.seek(key, row) && cursor.row() == row);
      }
    }
  }
}

TEST_F(StateTest, AHotKeyIsAQueueInBoundedMemory) {
  open(1 << 20);
  Multiset& set = store_->multiset(0);
  constexpr int kRows = 200'000;
  const auto rowFor = [](int i) { return std::to_string(1'000'000 + i); };
  for (int i = 0; i < kRows; ++i) {
    const std::string row = rowFor(i);
    const Record record{1, Bytes::of("key"), Bytes::of(row)};
    set.add({&record, 1});
    store_->relieve();
    ASSERT_LE(store_->cachedBytes(), database_->memory().limit());
  }
  EXPECT_EQ(set.scanKeys().next().size(), 1U);

  Multiset::Cursor cursor(set);
  int seen = 0;
  for (cursor.first("key"); cursor.valid(); cursor.next(), ++seen) {
    ASSERT_EQ(cursor.row(), rowFor(seen));
    set.add("key", cursor.row(), -1);
    store_->relieve();
  }
  EXPECT_EQ(seen, kRows);
  EXPECT_TRUE(set.scanKeys().next().empty());

  store_->checkpoint("");
  size_t keysOnDisk = 0;
  database_->disk().scan("s", {}, [&](std::string_view, std::string_view) { return ++keysOnDisk > 0; });
  EXPECT_EQ(keysOnDisk, 2U) << "only the checkpoint and the counter of nodes remain";
}

TEST_F(StateTest, NetBufferKeepsTheOrderOfAdditions) {
  open();
  NetBuffer buffer(*database_);
  EXPECT_TRUE(buffer.empty());
  for (int i = 0; i < 50'000; ++i) buffer.add({2, {}, Bytes::of(std::to_string(i / 2))});
  EXPECT_LE(database_->memory().used(), kTinyBudget);
  EXPECT_TRUE(std::filesystem::is_empty(database_->spillDirectory()));
  int seen = 0;
  buffer.drain([&](std::span<const Record> records) {
    for (const Record& record : records) ASSERT_EQ(record.row.view(), std::to_string(seen++ / 2));
  });
  EXPECT_EQ(seen, 50'000);
  buffer.clear();
  EXPECT_EQ(database_->memory().used(), 0U);
}

TEST_F(StateTest, NetBufferNetsAndKeepsKeysTogether) {
  using Net = std::map<std::pair<std::string, std::string>, int64_t>;
  for (const size_t budget : {kTinyBudget, kAmpleBudget}) {
    open(budget);
    NetBuffer buffer(*database_);
    Net model;
    const auto add = [&](const std::string& key, const std::string& row, int64_t weight) {
      buffer.add({weight, Bytes::of(key), Bytes::of(row)});
      if ((model[{key, row}] += weight) == 0) model.erase({key, row});
    };
    add("huge", std::string(3 << 20, 'a'), 1);
    add("huge", std::string(3 << 20, 'b'), 1);
    for (int round = 0; round < 2; ++round) {
      for (int i = 0; i < 30'000; ++i) {
        const int64_t weight = round == 0 && i < 10'000 ? 1 : static_cast<int64_t>(below(3)) - 1;
        if (i % 4 == 0) add("hot", std::to_string(below(20'000)), weight);
        if (i % 4 == 1) add("", keyFor(below(900)), weight);
        add(std::to_string(below(8000)), std::to_string(below(3)), weight);
      }
      Net drained;
      std::set<std::string> endedKeys;
      buffer.drain([&](std::span<const Record> records) {
        ASSERT_LE(records.size(), 2048U);
        for (const Record& record : records) {
          const std::string key(record.key.view());
          ASSERT_TRUE(key.empty() || key == "hot" || !endedKeys.contains(key)) << key;
          ASSERT_TRUE(drained.insert({{key, std::string(record.row.view())}, record.weight}).second);
        }
        for (const Record& record : records) endedKeys.emplace(record.key.view());
      });
      ASSERT_TRUE(drained == model);
    }
  }
}

}  // namespace
}  // namespace domino::state
