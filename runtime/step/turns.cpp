#include "runtime/step/turns.h"

#include <absl/cleanup/cleanup.h>

#include <chrono>

namespace domino::step {
namespace {

constexpr uint64_t kFreeReads = 10'000;
constexpr auto kPollInterval = std::chrono::milliseconds(20);
/// A step that goes on for minutes must not stop the others for as long.
constexpr auto kLongestWait = std::chrono::seconds(30);

}  // namespace

void Turns::Place::beginStep(uint64_t reads) {
  freeReads_ = reads + kFreeReads;
}

void Turns::Place::awaitTurn(uint64_t reads, const std::function<void()>& poll) {
  if (reads <= freeReads_ || hasTurn_) return;
  const std::lock_guard lock(mutex_);
  ++turns_.waiting_;
  const absl::Cleanup stopWaiting = [&] { --turns_.waiting_; };
  const auto patience = std::chrono::steady_clock::now() + kLongestWait;
  while (reads > freeReads_ && !hasTurn_) {
    poll();
    hasTurn_ = turns_.free_.try_acquire_for(kPollInterval);
    if (std::chrono::steady_clock::now() > patience) freeReads_ = UINT64_MAX;
  }
}

void Turns::Place::leave() {
  if (hasTurn_.exchange(false)) turns_.free_.release();
}

bool Turns::Place::endStep() {
  const bool isAwaited = hasTurn_ && turns_.waiting_ > 0;
  freeReads_ = UINT64_MAX;
  leave();
  return isAwaited;
}

}  // namespace domino::step
