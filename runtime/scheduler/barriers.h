// The markers that callers of domino.sync wait at.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "runtime/catalog/record.h"
#include "runtime/system/alarm.h"

namespace domino::scheduler {

/// Any thread may use it.
class Barriers {
 public:
  static constexpr catalog::StreamId kAllStreams = 0;

  /// Takes note of a logical message, if it is a marker.
  void onMessage(std::string_view content, pg::Lsn commitEnd);
  /// A stream or a feed has moved.
  void onProgress() {
    if (awaited_) alarm_.ring();
  }
  /// Rings when a marker may have been passed.
  Alarm& alarm() { return alarm_; }

  /// Says nothing for a stream that does not run.
  using Test = std::function<std::optional<bool>(catalog::StreamId target, pg::Lsn marker)>;
  /// Removes the markers that are passed, and gives each target's last.
  std::map<catalog::StreamId, pg::Lsn> takePassed(const Test& hasPassed);

 private:
  struct Marker {
    pg::Lsn position;
    std::chrono::steady_clock::time_point read;
  };

  std::mutex mutex_;
  std::map<catalog::StreamId, std::deque<Marker>> markers_;
  std::atomic<bool> awaited_ = false;
  Alarm alarm_;
};

}  // namespace domino::scheduler
