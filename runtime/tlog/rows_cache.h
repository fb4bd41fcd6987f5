#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "runtime/tlog/tick.h"

namespace domino::tlog {

/// The Rows that were written or loaded last. Streams read forwards, so the first in is the first out.
/// Any thread may use it.
class RowsCache {
 public:
  explicit RowsCache(uint64_t capacity) : capacity_(capacity) {}

  std::shared_ptr<const Rows> find(const Frame& frame) const {
    std::lock_guard lock(mutex_);
    auto found = rows_.find({frame.segment, frame.offset});
    return found == rows_.end() ? nullptr : found->second;
  }

  /// Replaces what an abandoned tick may have left at the frame's place.
  void put(const Frame& frame, std::shared_ptr<const Rows> rows) {
    constexpr uint64_t kOverhead = 384;
    uint64_t cost = kOverhead + frame.size + rows->runs.size() * sizeof(Rows::Run) +
                    rows->header.size() * (sizeof(ColumnHeader) + sizeof(kernel::Column));
    Place place{frame.segment, frame.offset};
    std::lock_guard lock(mutex_);
    if (cost > capacity_) {
      rows_.erase(place);
      return;
    }
    for (size_ += cost; size_ > capacity_; arrivals_.pop_front()) {
      rows_.erase(arrivals_.front().place);
      size_ -= arrivals_.front().cost;
    }
    rows_[place] = std::move(rows);
    arrivals_.push_back({place, cost});
  }

  void clear() {
    std::lock_guard lock(mutex_);
    rows_.clear();
    arrivals_.clear();
    size_ = 0;
  }

 private:
  using Place = std::pair<uint64_t, uint64_t>;
  struct Arrival {
    Place place;
    uint64_t cost;
  };

  const uint64_t capacity_;
  mutable std::mutex mutex_;
  std::map<Place, std::shared_ptr<const Rows>> rows_;
  std::deque<Arrival> arrivals_;
  uint64_t size_ = 0;
};

}  // namespace domino::tlog
