// A stream group: streams that are written in one transaction, and stop together.
//
// Each member keeps its own plan, state and record, so it joins and leaves with its history. What members
// have in common runs once, as a shared part, whose changes stand in for that much of their plans.
#pragma once

#include "runtime/stream/group/opening.h"
#include "runtime/stream/lifecycle/mailbox.h"

namespace domino::stream {

/// Any thread may use it. A command runs on its caller's thread, between two steps.
class Group {
 public:
  /// `wake` asks for a step, and may be called under a feed's lock. It knows `members` from the start.
  Group(Resources& resources, std::string name, const std::vector<StreamId>& members,
        const std::vector<feed::Feed*>& feeds, const std::function<void(bool isUrgent)>& wake);

  const std::string& name() const { return roster_.name(); }
  /// For its worker. It never throws.
  Next step();

  /// As in Stream, for one member.
  command::Reply execute(StreamId id, const command::Command& command);
  void unsuspend();
  /// Some member's record has changed.
  void reload();
  bool review();
  bool hasPassed(const Position& marker) const;
  server::Figures figures(StreamId id) const;
  /// For each operator of a member's plan, with whom it is shared.
  std::map<delta::OperatorId, std::string> sharing(StreamId id) const;

  bool has(StreamId id) const;
  /// For a stream that is to join, while its own is suspended.
  std::shared_ptr<Context> makeMember(StreamId id) const { return roster_.makeMember(id); }
  /// The stream goes on alone from where the group is.
  void dismiss(StreamId id);

 private:
  friend class Admission;

  /// The right to work on the group.
  class Turn {
   public:
    /// If it `interrupts`, it ends long work.
    Turn(Group& group, bool interrupts);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    Group& group_;
  };

  Next advance();
  /// Gives false if the group is empty, or held by a member other than `except`.
  bool load(StreamId except = 0);
  /// After load().
  void open(Opening opening = {});
  /// Keeps the state, if nothing is uncommitted.
  void close();
  void hold(const Member& holder);
  /// Commits all up to a position, and waits for as long as a table is locked.
  void commitUpTo(const Position& to);
  void afterCommit();
  Position present();
  void showWait(const std::string& what);
  /// Closes the group. Gives whether the same work is worth another try.
  bool recoverFrom(const std::exception& error);
  void storeFailure();
  /// Throws the error to the statement for one stream. That of another member shows none of its values.
  [[noreturn]] void rethrowFor(StreamId id, const std::exception& error);

  /// For a statement on that stream, tries `work` in a turn until it succeeds or fails for good.
  void persist(StreamId id, bool interrupts, const std::function<void()>& work);
  Member& loaded(StreamId id);
  /// Opens the group, or throws if a member other than `except` holds it.
  void requireRunning(StreamId except = 0, Opening opening = {});
  void pause(StreamId id);
  void resume(StreamId id, int64_t request);
  void refresh(StreamId id, const command::Refresh& refresh);
  void settle();
  void openSnapshots(StreamId id, const SnapshotConnections& connections);
  command::Reply operatorFigures(StreamId id, int plannedRevision);

  const std::function<void()> wakeAtOnce_;
  std::timed_mutex turn_;
  std::atomic<int> waiting_ = 0;
  std::atomic<int> interrupting_ = 0;
  std::atomic<int> suspensions_ = 0;
  std::atomic<bool> mustReload_ = false;
  std::atomic<bool> isHeld_ = false;
  std::atomic<bool> isOpen_ = false;
  /// One stream joins at a time. Meanwhile the stores of parts are left alone.
  std::mutex admitting_;
  std::atomic<bool> isAdmitting_ = false;
  mutable std::mutex notesMutex_;
  decltype(Wiring::notes) notes_;

  // The rest belongs to whoever has the turn.
  Roster roster_;
  StreamId culprit_ = 0;
  std::optional<JointRun> run_;
  /// The run has computed something that is not committed yet.
  bool isFresh_ = false;
  std::optional<FaultSearch> search_;
  std::optional<std::pair<StreamId, catalog::Failure>> failure_;  ///< Until the catalog has it.
  int failedAttempts_ = 0;
};

}  // namespace domino::stream
