// A store in a folder of its own, by default under a budget so small that it evicts and spills.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <string>

#include "runtime/state/disk.h"
#include "runtime/state/store.h"
#include "tests/support/temporary_folder.h"

namespace domino::state {

inline constexpr size_t kTinyBudget = 256 << 10;
inline constexpr size_t kAmpleBudget = 256 << 20;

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

  testing::TemporaryFolder folder_;
  std::string directory_ = folder_.path();
  std::optional<Database> database_;
  std::optional<Store> store_;
  std::mt19937_64 random_{7};
};

}  // namespace domino::state
