// Moves a stream from phase to phase. phase.h lists them.
#pragma once

#include "runtime/stream/lifecycle/mailbox.h"
#include "runtime/stream/lifecycle/phase.h"

namespace domino::stream {

/// One thread steps it at a time. lifecycle.cpp has what a stream does by itself, and every change of phase.
/// commands.cpp has what each command asks for.
class Lifecycle {
 public:
  Lifecycle(Actions& actions, Mailbox& mailbox) : actions_(actions), mailbox_(mailbox) {}

  /// Carries out one command, or else does a share of what the phase calls for. It never throws.
  Next step(Clock::time_point now = Clock::now());

  const phase::Phase& phase() const { return phase_; }
  /// Whether it is paused, failed, gone or a draft. Any thread may ask.
  bool isAtRest() const { return isAtRest_; }

 private:
  // What each phase does in a step. Any of them may replace its own argument.
  Next advance(phase::Closed& closed);
  Next advance(phase::Running& running);
  Next advance(phase::Repairing& repairing);
  Next advance(phase::Drifted& drifted);
  Next advance(phase::Failing& failing);
  Next advancePhase();
  void noteProgress();

  /// Gives false if the stream is gone, and so Dropped.
  bool load();
  /// Drops the run, if there is one.
  void enterClosed(std::optional<FaultSearch> search = std::nullopt);
  /// To Running with that run, or to Stopped, as the record says.
  void enterStoredState(std::unique_ptr<Run> run, std::optional<FaultSearch> search = std::nullopt);
  void enterAfterRepair(std::unique_ptr<Run> run);
  void enterDropped();

  enum class Remedy { Repair, Retry, None };
  /// Closes the run after an exception. With Remedy::None the same work would fail again.
  Remedy recoverFrom(const std::exception& error);

  void deliver(Mailbox::Message message, Clock::time_point now);
  /// Makes the record current for a command, and keeps the run if it was. Throws if the stream is gone.
  void refreshRecord();
  command::Reply handle(const command::Backfill& backfill);
  command::Reply handle(const command::Pause& pause);
  command::Reply handle(const command::Resume& resume);
  command::Reply handle(const command::Refresh& refresh);
  command::Reply handle(const command::Replace& replace);
  command::Reply handle(const command::Settle& settle);
  command::Reply handle(const command::Audit& audit);
  command::Reply handle(const command::OpenSnapshots& open);
  command::Reply handle(const command::Explain& explain);
  command::Reply handle(const command::Reload& reload);
  static command::Reply handle(const command::Suspend& suspend);
  command::Reply handle(const command::Retire& retire);
  command::Reply handle(const command::DropState& drop);
  /// Enters Running, or throws.
  Run& requireRunning();
  /// Gives the run from the checkpoint. If there is none, it builds the stream, enters a phase, and gives
  /// null.
  std::unique_ptr<Run> reopenOrBuild(const Caller& caller);

  Actions& actions_;
  Mailbox& mailbox_;
  phase::Phase phase_;
  int failedAttempts_ = 0;
  std::atomic<bool> isAtRest_ = false;
};

}  // namespace domino::stream
