#pragma once

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <vector>

namespace domino::pg {

/// Which transactions a snapshot sees. The order in which they become visible is not the order of their
/// commits, so no position can stand for it.
class Visibility {
 public:
  /// From the text of a pg_snapshot.
  explicit Visibility(std::string_view snapshot) {
    std::istringstream fields{std::string(snapshot)};
    uint64_t xid = 0;
    char separator = 0;
    fields >> xid >> separator >> end_;
    while (fields >> separator >> xid) running_.push_back(xid);
  }

  bool sees(uint32_t xid) const {
    const auto distance = static_cast<int32_t>(xid - static_cast<uint32_t>(end_));
    return distance < 0 && !std::binary_search(running_.begin(), running_.end(), end_ + distance);
  }

 private:
  uint64_t end_ = 0;
  std::vector<uint64_t> running_;
};

}  // namespace domino::pg
