// When a running stream makes a checkpoint, and when it frees its cache.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>

#include "runtime/catalog/record.h"

namespace domino::stream {

/// The stream tells it what it does, and another thread has it review that now and then.
class CheckpointPolicy {
 public:
  using Clock = std::chrono::steady_clock;

  /// Streams that began together should not all write their checkpoints together, so the id shifts the
  /// interval.
  explicit CheckpointPolicy(catalog::StreamId id) : interval_(std::chrono::seconds(15 + id % 8)) {}

  /// The state has been stored or opened at that position.
  void noteCheckpoint(catalog::Position position, Clock::time_point now) {
    const std::lock_guard lock(mutex_);
    position_ = std::move(position);
    due_ = now + interval_;
    isDirty_ = wantsCheckpoint_ = false;
  }
  void noteClosed() {
    const std::lock_guard lock(mutex_);
    due_ = Clock::time_point::max();
    wantsCheckpoint_ = wantsRelease_ = false;
    cachedBytes_ = 0;
  }
  void noteChanges() { isDirty_ = true; }
  void noteCache(size_t bytes) { cachedBytes_ = bytes; }
  void requestCheckpoint() { wantsCheckpoint_ = true; }

  bool wantsCheckpoint() const { return wantsCheckpoint_; }
  size_t cachedBytes() const { return cachedBytes_; }
  bool takeWishToRelease() { return wantsRelease_.exchange(false); }
  catalog::Position position() const {
    const std::lock_guard lock(mutex_);
    return position_;
  }

  struct Pressure {
    bool keepsLog = false;  ///< A checkpoint past position() would let the TLog shrink.
    bool isDiskTight = false;
    bool isMemoryTight = false;
  };
  struct Review {
    bool wakesStream;
    bool needsAnother;  ///< Even if nothing happens meanwhile.
  };
  Review review(Pressure pressure, Clock::time_point now) {
    const std::lock_guard lock(mutex_);
    if (due_ == Clock::time_point::max()) return {false, false};
    const bool needsCheckpoint = isDirty_ || pressure.keepsLog;
    // Only checkpoints let the TLog shrink, and they need room.
    if ((needsCheckpoint && now > due_) || (pressure.keepsLog && pressure.isDiskTight))
      wantsCheckpoint_ = true;
    if (cachedBytes_ > kSmallCache && pressure.isMemoryTight) wantsRelease_ = true;
    return {wantsCheckpoint_ || wantsRelease_, needsCheckpoint};
  }

 private:
  static constexpr size_t kSmallCache = 256 << 10;

  /// A restart replays about this much.
  const Clock::duration interval_;
  mutable std::mutex mutex_;
  catalog::Position position_;
  Clock::time_point due_ = Clock::time_point::max();
  std::atomic<bool> isDirty_ = false;
  std::atomic<size_t> cachedBytes_ = 0;
  std::atomic<bool> wantsCheckpoint_ = false;
  std::atomic<bool> wantsRelease_ = false;
};

}  // namespace domino::stream
