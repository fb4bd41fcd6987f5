// One step of a running stream: how much it takes, and when it commits.
#include <utility>

#include "runtime/stream/stream.h"

namespace domino::stream {

namespace {

using namespace std::chrono_literals;

/// A stream that is behind lets the others have the worker after this long.
constexpr auto kShare = 100ms;
/// While more changes are waiting, a commit is put off for this long, or up to this much output: the longer
/// the step, the more of it cancels.
constexpr auto kLongestStep = 1s;
constexpr uint64_t kLargestStepBytes = 4 << 20;
constexpr size_t kSmallCache = 256 << 10;

}  // namespace

bool Stream::isFull() const {
  return run_->outbox().bytes() >= kLargestStepBytes;
}

bool Stream::mayDeferCommit(Clock::time_point now, bool isBehind) {
  if (!uncommittedSince_) uncommittedSince_ = now;
  return (isBehind || job_.feed.isBacklogged()) && !search_ && run_->pending().rows > 0 &&
         now - *uncommittedSince_ < kLongestStep && !isFull();
}

Stream::Next Stream::advance() {
  const auto started = Clock::now();
  if (!uncommittedSince_ && run_->position() < job_.feed.log().begin() && !job_.subscription.isCaughtUp()) {
    checkpoint();
  }
  job_.slotHold.grip();
  const Lsn end = job_.feed.end();
  if (search_ && run_->isReplaying()) {
    // Each attempt of the search starts from the checkpoint.
    run_->apply(std::min(end, job_.record.progress.lsn), started + kShare);
    checkpoint();
    return {true};
  }
  const Lsn to = search_ ? std::min(end, search_->limit) : end;
  if (!std::exchange(isAhead_, false) || !isFull()) run_->apply(to, started + kShare);
  const bool isBehind = run_->position() < to;
  const bool tookRows = run_->pending().rows > 0;
  const bool defers = mayDeferCommit(started, isBehind);
  std::function<void()> goAhead;
  if (isBehind && isFull() && !search_ && !shouldCheckpoint_ && job_.record.version != 1) {
    goAhead = [&] {
      isAhead_ = true;
      run_->apply(to, Clock::now() + kShare);
    };
  }
  if (!defers && !run_->commit({}, goAhead)) {
    isAhead_ = false;
    return {true, kShare};
  }

  const auto took = Clock::now() - started;
  if (tookRows) {
    dirty_ = true;
    job_.gauges.update([&](Figures& figures) {
      figures.steps += !defers;
      figures.stepSeconds += std::chrono::duration<double>(took).count();
    });
  }
  if (defers) return {true, isBehind ? 0ms : Pace::kLongestRest};
  if (isAhead_) {
    uncommittedSince_ = Clock::now();
    if (job_.commands == 0) job_.waitFor("");
    return {true};
  }

  uncommittedSince_.reset();
  if (run_->position() >= end) job_.slotHold.promise();
  if (search_ && run_->position() >= search_->limit) {
    search_ = search_->limit < search_->ceiling ? std::optional(Search{search_->ceiling, search_->ceiling})
                                                : std::nullopt;
    shouldCheckpoint_ = true;
  }
  if (shouldCheckpoint_) checkpoint();
  if (job_.commands == 0) job_.waitFor("");
  if (shouldRelease_.exchange(false) && !tookRows) run_->store().release();
  holdsCache_ = run_->store().cachedBytes() > kSmallCache;
  return {!job_.subscription.isCaughtUp(), isBehind || !tookRows ? 0ms : pace_.restAfter(took)};
}

}  // namespace domino::stream
