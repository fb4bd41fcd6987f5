#include "runtime/stream/slot_hold.h"

#include <utility>

namespace domino::stream {

namespace {
constexpr auto kLongestStall = std::chrono::seconds(3);
constexpr const char* kSetBehind =
    "UPDATE domino_private.streams SET behind = $2 WHERE id = $1 AND behind <> $2";
}  // namespace

void SlotHold::hold(bool holding) {
  holding_ = holding;
  mark_ = 0;
  subscription_.holdSlot(holding);
}

void SlotHold::configure(bool needed, bool behind) {
  std::lock_guard lock(mutex_);
  needed_ = needed;
  if (std::exchange(configured_, true)) return;
  promised_ = mayBePromised_ = !behind;
  if (behind) hold(false);
}

void SlotHold::grip() {
  std::lock_guard lock(mutex_);
  if (needed_ && !holding_) hold(true);
}

void SlotHold::promise() {
  std::lock_guard lock(mutex_);
  if (!needed_ || !holding_ || promised_) return;
  mayBePromised_ = true;
  connections_.acquire()->prepared(kSetBehind, {stream_, "f"});
  promised_ = true;
}

bool SlotHold::review() {
  std::lock_guard lock(mutex_);
  if (!configured_ || !holding_) return false;
  const auto now = std::chrono::steady_clock::now();
  if (subscription_.reached() >= mark_) {
    mark_ = feed_.end();
    markedAt_ = now;
  } else if (now - markedAt_ > kLongestStall) {
    promised_ = false;
    if (mayBePromised_) connections_.acquire()->prepared(kSetBehind, {stream_, "t"});
    mayBePromised_ = false;
    hold(false);
  }
  return holding_ && !subscription_.isCaughtUp();
}

}  // namespace domino::stream
