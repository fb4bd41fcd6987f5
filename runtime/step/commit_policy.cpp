#include "runtime/step/commit_policy.h"

namespace domino::step {
namespace {

using namespace std::chrono_literals;
using Duration = CommitPolicy::Clock::duration;

constexpr Duration kLongestStep = 1s;
constexpr uint64_t kLargestStepBytes = 4 << 20;

}  // namespace

bool CommitPolicy::isFull(uint64_t bytesOut) {
  return bytesOut >= kLargestStepBytes;
}

CommitPolicy::Decision CommitPolicy::decide(const Situation& situation) {
  if (!openedAt_) openedAt_ = situation.now;
  if (!situation.mustEndHere) {
    if (isFull(situation.bytesOut)) {
      if (situation.logHasMore && !situation.checkpointWaits && !stream_.isDedicated) {
        openedAt_ = situation.now;
        return Decision::CommitWhileApplying;
      }
    } else if ((situation.logHasMore || situation.serverHasMore) && situation.rowsIn > 0 &&
               situation.now - *openedAt_ < kLongestStep) {
      return Decision::Defer;
    }
  }
  openedAt_.reset();
  return Decision::Commit;
}

// Only flushed WAL reaches a stream that reads this one. Any other commit that a crash of the server takes is
// made again from the TLog.
CommitOptions CommitPolicy::optionsFor(bool isMandatory, bool isRead) const {
  return {.isDurable = isMandatory || isRead || stream_.isRestoredFromTable || stream_.isDedicated,
          .mayShare = !isMandatory && !stream_.isDedicated};
}

}  // namespace domino::step
