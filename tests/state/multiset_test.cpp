// Multisets and their fillers against std::map.
#include <map>

#include "runtime/state/multiset/filler.h"
#include "tests/state/fixture.h"

namespace domino::state {
namespace {

using kernel::Bytes;
using kernel::Record;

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

}  // namespace
}  // namespace domino::state
