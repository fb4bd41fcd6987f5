#include "runtime/feed/slot_hold.h"

#include <utility>

#include "runtime/feed/position.h"

namespace domino::feed {

namespace {
constexpr auto kLongestStall = std::chrono::seconds(3);
}  // namespace

void SlotHold::hold(bool holds) {
  holds_ = holds;
  goal_.clear();
  inputs_.holdSlots(holds);
}

void SlotHold::store(Stored wanted) {
  if (stored_ == wanted) return;
  stored_ = Stored::Unknown;
  entry_.setBehind(wanted == Stored::Behind);
  stored_ = wanted;
}

void SlotHold::configure(bool isNeeded, bool isBehind) {
  const std::lock_guard lock(mutex_);
  isNeeded_ = isNeeded;
  if (std::exchange(isConfigured_, true)) return;
  stored_ = isBehind ? Stored::Behind : Stored::NotBehind;
  hold(!isBehind);
}

void SlotHold::resign() {
  const std::lock_guard lock(mutex_);
  isConfigured_ = false;
  hold(false);
}

void SlotHold::acquire() {
  if (!isNeeded_ || holds_) return;
  const std::lock_guard lock(mutex_);
  hold(true);
}

void SlotHold::noteCaughtUp() {
  if (!isNeeded_ || stored_ == Stored::NotBehind) return;
  const std::lock_guard lock(mutex_);
  if (holds_) store(Stored::NotBehind);
}

bool SlotHold::releaseIfStalled() {
  const std::lock_guard lock(mutex_);
  if (!isConfigured_ || !holds_) return false;
  const auto now = std::chrono::steady_clock::now();
  if (reaches(inputs_.reached(), goal_)) {
    goal_ = inputs_.end();
    goalSetAt_ = now;
  } else if (now - goalSetAt_ > kLongestStall) {
    store(Stored::Behind);
    hold(false);
  }
  return holds_ && !inputs_.isCaughtUp();
}

}  // namespace domino::feed
