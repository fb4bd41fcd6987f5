#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace domino::decoder {

using Clock = std::chrono::steady_clock;

/// Says when to cut a tick. It is asked only between transactions.
class Ticker {
 public:
  /// Ticks that came closer together would cost their readers more than the freshness is worth.
  static constexpr std::chrono::microseconds kLeastSpacing{1000};
  static constexpr std::chrono::microseconds kSpacingPerReader{20};

  Ticker(uint64_t size, std::chrono::microseconds interval) : size_(size), interval_(interval) {}

  /// Notes a commit, and gives whether the tick must end there although more input is at hand.
  bool isDueAtCommit(uint64_t bytesInTick, Clock::time_point now) {
    if (!isOpen_) opened_ = now;
    isOpen_ = true;
    return bytesInTick >= size_ || now - opened_ >= interval_;
  }
  /// When to end the tick if the input has run dry.
  Clock::time_point dueWhenDry() const { return lastCut_ + std::min(spacing_, interval_); }

  void cut(Clock::time_point now, size_t readers) {
    spacing_ = std::max(kLeastSpacing, kSpacingPerReader * static_cast<int64_t>(readers));
    isOpen_ = false;
    lastCut_ = now;
  }
  /// The commits so far had no frames. They put off no later tick.
  void passWithoutTick() { isOpen_ = false; }

 private:
  uint64_t size_;
  std::chrono::microseconds interval_;
  std::chrono::microseconds spacing_ = kLeastSpacing;
  bool isOpen_ = false;
  Clock::time_point opened_;
  Clock::time_point lastCut_;
};

}  // namespace domino::decoder
