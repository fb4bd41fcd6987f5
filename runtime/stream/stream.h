// The life cycle of one stream. Workers step it, and statements command it, each in turn.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "runtime/stream/pace.h"
#include "runtime/stream/repair.h"

namespace domino::stream {

/// Any thread may call it.
class Stream {
 public:
  using Clock = std::chrono::steady_clock;

  /// `wake` asks for a call of step(), and may be called under the feed's lock.
  Stream(Facilities& facilities, Feed& feed, catalog::StreamId id,
         const std::function<void(bool isUrgent)>& wake);

  struct Next {
    bool again = false;  ///< Without being woken.
    Clock::duration rest{};
  };
  /// Does a share of whatever is to be done. It never throws.
  Next step();
  /// Wakes the stream if it is due for a checkpoint, or should free its cache. Call it every second or so.
  /// If it gives false, that can wait until some stream works, the TLog grows or memory is tight.
  bool tend();
  /// Takes what it may from the TLog, and makes a checkpoint, before the TLog is emptied.
  void settle();

  /// Whether domino.sync need not wait for it any longer.
  bool hasPassed(Lsn position) const { return parked_ || job_.subscription.reached() >= position; }
  Figures figures() const;
  /// The plan, with each operator's rows and state if the stream has a moment to tell them.
  std::string explain();
  /// Its record in the catalog has changed.
  void reload();

  // These wait for their turn, and try until they succeed or fail for good. `request` gets the notices.
  // Each throws Interrupted if the service stops.

  /// The first backfill.
  void build(int64_t request);
  void pause();
  void resume(int64_t request);
  void refresh(int64_t request);

  /// Leaves a transaction open on each connection. The stream's table, as `table` sees it, has taken exactly
  /// the changes that `sources` sees. Gives the settings that its query runs under.
  kernel::Settings align(pg::Connection& sources, pg::Connection& table);

  /// Keeps everyone else from the stream.
  class Turn {
   public:
    /// With `interrupts`, long work of whoever has the turn is abandoned.
    Turn(Stream& stream, bool interrupts);
    Turn(const Turn&) = delete;
    ~Turn();
    /// The stream was dropped: lets it do nothing more.
    void retire();
    /// Of a retired stream. It may be called again after a failure.
    void dropState();

   private:
    Stream& stream_;
  };

 private:
  template <typename Work>
  void command(int64_t request, bool interrupts, Work work);
  bool load();
  void discard();
  void open();
  void park();
  void checkpoint();
  void checkpointIfIntact();
  Next work();
  Next advance();
  bool isFull() const;
  bool mayDeferCommit(Clock::time_point now, bool isBehind);
  bool absorb(const std::exception& error);
  void narrowDown(const std::exception& error, const Intake::Tally& failed);
  bool isExplained(const std::optional<std::string>& drift);
  void fail();
  void poll() const;

  const std::function<void()> wake_;
  Pace pace_;
  std::timed_mutex turn_;
  std::atomic<int> claims_ = 0;
  std::atomic<int> interruptions_ = 0;
  std::atomic<bool> stale_ = false;
  /// It is paused, failed or gone.
  std::atomic<bool> parked_ = false;
  std::atomic<Clock::time_point> checkpointDue_ = Clock::time_point::max();
  std::atomic<Lsn> checkpointed_ = 0;
  std::atomic<bool> dirty_ = false;
  std::atomic<bool> holdsCache_ = false;
  std::atomic<bool> shouldRelease_ = false;
  std::atomic<bool> shouldCheckpoint_ = false;

  // The rest belongs to whoever has the turn.
  Job job_;
  bool loaded_ = false;
  bool retired_ = false;
  std::unique_ptr<Run> run_;
  std::optional<Damage> damage_;
  std::optional<Clock::time_point> uncommittedSince_;
  bool isAhead_ = false;  ///< The last step applied more while it was written.
  int failedAttempts_ = 0;
  /// A step up to `ceiling` has failed, so the next goes only up to `limit`.
  struct Search {
    Lsn limit;
    Lsn ceiling;
  };
  std::optional<Search> search_;
  /// The error that the catalog is yet to be told.
  struct Verdict {
    catalog::Failure failure;
    bool isDrift;
  };
  std::optional<Verdict> verdict_;
};

}  // namespace domino::stream
