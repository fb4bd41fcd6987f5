// Lets an insert-only stream know, after the data directory is lost, that it has missed nothing.
//
// While the catalog says that the stream is not `behind`, the slot is confirmed no further than the stream
// has come. A stream that stalls is marked as behind and lets go, so that it pins no WAL.
#pragma once

#include <chrono>
#include <mutex>

#include "runtime/catalog/streams.h"
#include "runtime/stream/connection_pool.h"
#include "runtime/stream/feed.h"

namespace domino::stream {

/// Any thread may use it. It holds the slot until it is told what the catalog says.
class SlotHold {
 public:
  SlotHold(catalog::StreamId stream, ConnectionPool& connections, Feed& feed,
           Feed::Subscription& subscription)
      : stream_(stream), connections_(connections), feed_(feed), subscription_(subscription) {}

  /// Only the first call's `behind` counts: from then on, this object alone changes it.
  void configure(bool needed, bool behind);
  /// Holds the slot, if that is needed. Call it before choosing the position to catch up with.
  void grip();
  /// The stream has committed up to a position that was chosen after grip().
  void promise();
  /// Lets go if the stream has stalled. Call it now and then; if it gives false, only after the stream is
  /// woken.
  bool review();

 private:
  void hold(bool holding);

  const catalog::StreamId stream_;
  ConnectionPool& connections_;
  Feed& feed_;
  Feed::Subscription& subscription_;
  std::mutex mutex_;
  bool configured_ = false;
  bool needed_ = false;
  bool holding_ = true;
  bool mayBePromised_ = true;
  bool promised_ = false;
  /// The feed's end at some time, which the stream must reach soon after.
  Lsn mark_ = 0;
  std::chrono::steady_clock::time_point markedAt_;
};

}  // namespace domino::stream
