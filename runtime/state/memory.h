// The one memory budget that all caches and buffers share.
#pragma once

#include <atomic>
#include <cstddef>

namespace domino::state {

/// Nothing here refuses or takes away memory: each holder asks whether it should shrink. One that holds less
/// than half of an equal share never has to, so the total stays under 1.5 times the limit.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_.load(std::memory_order_relaxed); }
  bool isTight() const { return used() > limit_ - limit_ / 4; }
  /// Whether an idle stream that holds so many bytes should release them, so that busy ones have room.
  bool isWanted(size_t bytes) const { return isTight() && used() > bytes + limit_ / 16; }

 private:
  friend class Reservation;

  size_t limit_;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> holders_ = 0;
};

/// One holder's part of the budget.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  ~Reservation() { set(0); }

  void set(size_t bytes) {
    if (bytes == bytes_) return;
    if (bytes_ == 0) ++budget_.holders_;
    if (bytes == 0) --budget_.holders_;
    budget_.used_ += bytes - bytes_;
    bytes_ = bytes;
  }
  size_t bytes() const { return bytes_; }
  bool shouldShrink() const {
    return budget_.used() > budget_.limit_ && bytes_ * 2 * budget_.holders_ > budget_.limit_;
  }

 private:
  MemoryBudget& budget_;
  size_t bytes_ = 0;
};

}  // namespace domino::state
