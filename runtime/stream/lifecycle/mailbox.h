// The commands that statements send to a stream. It carries them out between its steps, on its worker.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <variant>

#include "runtime/stream/lifecycle/actions.h"

namespace domino::stream {

namespace command {

/// Gives a new stream its first rows.
struct Backfill {
  int64_t request;
  std::shared_ptr<Group> group;  ///< The one that it is to join, if any. It may be in it afterwards.
};
/// It cancels an earlier Resume that has not ended, and a Refresh that hangs.
struct Pause {};
struct Resume {
  int64_t request;
};
struct Refresh {
  int64_t request;
  bool discardsHistory = false;
};
/// In place of Backfill, for a draft.
struct Replace {
  Replacement replacement;
};
/// It commits all up to the present, stores its state, and closes that.
struct Settle {};
/// For `domino verify`, as is the next.
struct Audit {
  int64_t request;
};
struct OpenSnapshots {
  SnapshotConnections connections;
};
/// The reply is each operator's figures, if the stream is running that plan.
struct Explain {
  int plannedRevision;
};
/// Its record in the catalog has changed.
struct Reload {};
/// Until Mailbox::unsuspend(), it does no work, and takes only Suspend, Settle, Retire, DropState and
/// Explain.
struct Suspend {};
/// It has been dropped.
struct Retire {};
struct DropState {};

using Command = std::variant<Backfill, Pause, Resume, Refresh, Replace, Settle, Audit, OpenSnapshots, Explain,
                             Reload, Suspend, Retire, DropState>;
using Reply = std::variant<std::monostate, std::vector<OperatorFigures>, Findings>;

}  // namespace command

/// Any thread may use it.
class Mailbox {
 public:
  /// Work that would end within this time is not worth interrupting.
  static constexpr Clock::duration kPatience = std::chrono::milliseconds(500);

  struct Message {
    command::Command command;
    std::promise<command::Reply> reply;
    int attempts = 0;
    Clock::time_point due;
    uint64_t sequence = 0;
    /// Its last attempt ended in a query that was cut off for taking long.
    bool wasHanging = false;
  };

  /// `wake` asks for a step at once.
  explicit Mailbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  std::future<command::Reply> send(command::Command command);
  /// Ends one Suspend that has had its reply.
  void unsuspend();
  /// All that wait, and all that come, get Interrupted.
  void close();

  /// Whether a command has waited long enough to cut the present work short. Pause, Suspend and Retire do.
  bool shouldInterrupt() const;
  bool isSuspended() const;
  /// Whether a command waits for another attempt.
  bool hasRetries() const;
  /// The first that is due, those that interrupt before the others.
  std::optional<Message> take(Clock::time_point now);
  /// For another attempt, when it is due.
  void putBack(Message message);
  /// When take() will next give one.
  std::optional<Clock::time_point> nextDue() const;

 private:
  bool mayTake(const Message& message) const;
  void cancelBefore(const Message& pause);
  void noteInterrupters();

  const std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::list<Message> messages_;
  std::atomic<uint64_t> sent_ = 0;
  int suspensions_ = 0;
  bool isClosed_ = false;
  std::atomic<Clock::time_point> interruptAt_ = Clock::time_point::max();
};

}  // namespace domino::stream
