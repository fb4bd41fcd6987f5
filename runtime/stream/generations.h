// The stores of one stream. Each rebuild fills a new one, which replaces the old at its commit.
#pragma once

#include <set>
#include <string>

#include "runtime/catalog/record.h"
#include "runtime/state/database.h"
#include "runtime/system/unique_number.h"

namespace domino::stream {

inline std::string storeId(const std::string& prefix, catalog::StreamId stream, int64_t generation) {
  return prefix + std::to_string(stream) + "/" + std::to_string(generation);
}

class Generations {
 public:
  Generations(state::Database& state, std::string prefix, catalog::StreamId stream)
      : state_(state), prefix_(std::move(prefix)), stream_(stream) {}

  /// Gives the id of its store, which may exist from now on.
  std::string open(int64_t generation) {
    known_.insert(generation);
    return storeId(prefix_, stream_, generation);
  }
  /// Drops all the others, which must be closed. Generation 0 is none.
  void keepOnly(int64_t generation) {
    known_.insert(generation);
    std::erase_if(known_, [&](int64_t other) {
      if (other != generation && other != 0) state_.drop(storeId(prefix_, stream_, other));
      return other != generation;
    });
  }

 private:
  state::Database& state_;
  const std::string prefix_;
  const catalog::StreamId stream_;
  std::set<int64_t> known_;
};

}  // namespace domino::stream
