// When a running stream commits, and how.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace domino::step {

struct CommitOptions {
  /// The commit waits for the flush of the WAL.
  bool isDurable;
  /// It may be one transaction with small steps of other streams.
  bool mayShare;
};

class CommitPolicy {
 public:
  using Clock = std::chrono::steady_clock;
  /// A stream that is behind lets the others have the worker after this long.
  static constexpr Clock::duration kTimeSlice = std::chrono::milliseconds(100);
  static constexpr Clock::duration kRestWhenDeferred = std::chrono::milliseconds(40);

  /// What is true of the stream, whatever the step.
  struct Stream {
    bool isDedicated = false;
    /// Its slots are confirmed past its commits, and no table could give its rows again.
    bool isRestoredFromTable = false;
  };
  explicit CommitPolicy(Stream stream) : stream_(stream) {}

  /// Of the changes that are applied and not yet sealed.
  struct Situation {
    Clock::time_point now;
    uint64_t rowsIn = 0;
    uint64_t bytesOut = 0;
    bool logHasMore = false;
    bool serverHasMore = false;
    /// A search for a fault needs the step to end exactly here.
    bool mustEndHere = false;
    bool checkpointWaits = false;
  };
  enum class Decision {
    Defer,  ///< The longer the step, the more of it cancels.
    Commit,
    CommitWhileApplying,  ///< The next step is computed while the server writes this one.
  };
  Decision decide(const Situation& situation);
  /// Whether a step of this size should take no more.
  static bool isFull(uint64_t bytesOut);
  /// Whether changes have been applied that no commit has ended.
  bool isStepOpen() const { return openedAt_.has_value(); }

  /// `isRead` tells whether another stream reads its table.
  CommitOptions optionsFor(bool isMandatory, bool isRead) const;

 private:
  const Stream stream_;
  std::optional<Clock::time_point> openedAt_;
};

}  // namespace domino::step
