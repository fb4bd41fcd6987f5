// What the two ways of reading the slot share during one Decoder::run().
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/decoder/copy_channel.h"
#include "runtime/decoder/decoder.h"
#include "runtime/decoder/slot.h"
#include "runtime/decoder/waiter.h"
#include "runtime/system/periodic.h"

namespace domino::decoder {

struct Session {
  /// Confirming a position lets the server drop that WAL for good, so it never passes what fsync has covered.
  Lsn confirmable() const { return std::min(log.durable(), listener.confirmLimit()); }

  /// Shows the counters to other threads, and throws if the log could not be synced.
  void report() {
    counters.serverEnd = std::max(counters.serverEnd, log.end());
    showCounters();
    syncer.rethrowFailure();
  }

  void note(const SlotStatus& status) {
    counters.serverEnd = status.walEnd;
    if (std::exchange(isSynchronousStandby, status.isSynchronousStandby) != status.isSynchronousStandby) {
      listener.onSynchronousStandby(isSynchronousStandby);
    }
  }

  const Options& options;
  tlog::Log& log;
  Listener& listener;
  Counters& counters;
  bool& isSynchronousStandby;
  std::function<void()> showCounters;
  Waiter waiter;
  Periodic syncer;
  /// Cleared once the server has refused a bulk read.
  bool mayReadInBulk = true;
  /// Set while the changes have values that the server cannot send in binary.
  bool readsText = false;
};

}  // namespace domino::decoder
