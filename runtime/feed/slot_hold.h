// Lets an insert-only stream know, after the data directory is lost, that it has missed nothing.
//
// While the catalog says that the stream is not behind, its slots are confirmed no further than the stream
// has come. A stream that stalls is marked as behind and lets go, so that it pins no WAL.
#pragma once

#include <chrono>
#include <mutex>

#include "runtime/catalog/entry.h"
#include "runtime/feed/inputs.h"

namespace domino::feed {

/// Any thread may use it. It holds the slots until it is told what the catalog says.
class SlotHold {
 public:
  SlotHold(const catalog::Entry& entry, Inputs& inputs) : entry_(entry), inputs_(inputs) {}

  /// Only the first call's `isBehind` counts: from then on, this object alone changes it.
  void configure(bool isNeeded, bool isBehind);
  /// Lets go, as when a group takes over. The next configure() counts as the first.
  void resign();
  /// Holds the slots, if that is needed. Call it before choosing the position to catch up with.
  void acquire();
  /// The stream has committed up to a position that was chosen after acquire().
  void noteCaughtUp();
  /// Call it now and then; if it gives false, only after the stream is woken.
  bool releaseIfStalled();

 private:
  /// What the catalog says. It is unknown after an update that has failed.
  enum class Stored { Behind, NotBehind, Unknown };

  void hold(bool holds);
  void store(Stored wanted);

  const catalog::Entry& entry_;
  Inputs& inputs_;
  /// Held over an update of the catalog. acquire() does not take it while the slots are held.
  std::mutex mutex_;
  bool isConfigured_ = false;
  std::atomic<bool> isNeeded_ = false;
  std::atomic<bool> holds_ = true;
  std::atomic<Stored> stored_ = Stored::Unknown;
  /// The feeds' end at some time, which the stream must reach soon after.
  Position goal_;
  std::chrono::steady_clock::time_point goalSetAt_;
};

}  // namespace domino::feed
