// Net buffers against std::map, in memory and spilled.
#include "runtime/state/net_buffer.h"

#include <filesystem>
#include <map>
#include <set>

#include "tests/state/fixture.h"

namespace domino::state {
namespace {

using kernel::Bytes;
using kernel::Record;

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
