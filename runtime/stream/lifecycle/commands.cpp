// The transitions that commands ask for.
#include <fmt/core.h>

#include <utility>

#include "runtime/server/errors.h"
#include "runtime/stream/lifecycle/lifecycle.h"

namespace domino::stream {

using namespace command;
using namespace phase;
using catalog::State;

Caller resumerOf(const catalog::StreamRecord& record, int64_t request) {
  if (record.failure && record.isSevered() && record.hasHistory && record.generation != 0) {
    throw pg::Error(fmt::format("stream {} cannot go on: {}", record.name, record.failure->summary), "55000",
                    "", "REFRESH STREAM ... DISCARD HISTORY computes it anew from the present rows.");
  }
  const auto failedFor = [&](catalog::FailureReason reason) {
    return record.failure && record.failure->reason == reason;
  };
  return {request, failedFor(catalog::FailureReason::LatePartition), failedFor(catalog::FailureReason::Gap)};
}

// A command is tried until it succeeds or fails for good. In between, the stream goes on with its own work.
void Lifecycle::deliver(Mailbox::Message message, Clock::time_point now) {
  try {
    Reply reply = std::visit([this](const auto& command) { return this->handle(command); }, message.command);
    if (!std::holds_alternative<Explain>(message.command)) actions_.showWait("");
    message.reply.set_value(std::move(reply));
  } catch (const std::exception& error) {
    const Remedy remedy = recoverFrom(error);
    if (remedy == Remedy::None) return message.reply.set_exception(std::current_exception());
    // A step in between would take a paused stream from Repairing back to Stopped, and forget the damage.
    message.due = remedy == Remedy::Repair ? now : std::max(now, Clock::now()) + delayAfter(message.attempts);
    ++message.attempts;
    message.wasHanging = server::is<server::Overdue>(error);
    mailbox_.putBack(std::move(message));
  }
}

void Lifecycle::refreshRecord() {
  if (std::holds_alternative<Running>(phase_) && actions_.isCurrent()) return;
  if (auto* drifted = std::get_if<Drifted>(&phase_)) advance(*drifted);
  if (!std::holds_alternative<Repairing>(phase_) && !std::holds_alternative<Dropped>(phase_)) enterClosed();
  if (!std::holds_alternative<Dropped>(phase_) && load()) return;
  if (std::holds_alternative<Dropped>(phase_)) throw server::StreamDropped();
  throw pg::Error("the stream has just joined a group", "55000", "", "Try again.");
}

std::unique_ptr<Run> Lifecycle::reopenOrBuild(const Caller& caller) {
  if (actions_.record().generation == 0) {
    enterStoredState(actions_.backfill(caller));
    return nullptr;
  }
  const auto* repairing = std::get_if<Repairing>(&phase_);
  const std::optional<Damage> damage = repairing ? repairing->damage : std::nullopt;
  std::unique_ptr<Run> run = damage ? nullptr : actions_.reopen();
  if (!run) enterAfterRepair(actions_.repair(damage, caller));
  return run;
}

Reply Lifecycle::handle(const Backfill& backfill) {
  refreshRecord();
  if (actions_.record().state != State::Running || actions_.record().generation != 0) return {};
  if (backfill.group && actions_.fillInGroup(backfill.group, {backfill.request})) {
    enterClosed();
    load();
  } else {
    enterStoredState(actions_.backfill({backfill.request}));
  }
  return {};
}

Reply Lifecycle::handle(const Pause&) {
  refreshRecord();
  if (actions_.record().state != State::Running) return {};
  enterClosed();
  actions_.setState(State::Paused, std::nullopt);
  actions_.checkpointAtTable();
  enterStoredState(nullptr);
  return {};
}

Reply Lifecycle::handle(const Resume& resume) {
  refreshRecord();
  const catalog::StreamRecord before = actions_.record();
  if (before.state == State::Running) return {};
  const Caller caller = resumerOf(before, resume.request);
  if (caller.acceptsLatePartitions) actions_.publishSources(caller);
  std::unique_ptr<Run> run;
  try {
    run = reopenOrBuild(caller);
    if (run) {
      run->catchUp(caller);
      enterStoredState(std::exchange(run, nullptr));
    }
  } catch (const pg::Error& error) {
    if (server::isTransient(error) || (server::is<server::Drift>(error) && !before.hasHistory)) throw;
    if (before.state != State::Paused || !run) {
      actions_.setState(State::Failed, server::asFailure(error));
      throw;
    }
    // A paused stream goes on as far as it would have come without the pause.
    run.reset();
    actions_.setState(State::Running, std::nullopt);
    enterClosed();
    isAtRest_ = false;
  }
  if (const auto& failure = actions_.record().failure)
    throw pg::Error(fmt::format("stream {} has failed: {}", before.name, failure->summary), "55000");
  return {};
}

Reply Lifecycle::handle(const Refresh& refresh) {
  if (std::holds_alternative<Running>(phase_)) enterClosed();
  refreshRecord();
  enterStoredState(
      actions_.refresh({.request = refresh.request, .discardsHistory = refresh.discardsHistory}));
  return {};
}

Reply Lifecycle::handle(const Replace& replace) {
  refreshRecord();
  if (!actions_.record().replaces) return {};
  if (const auto& failure = actions_.record().failure) throw pg::Error(failure->summary, "55000");
  actions_.replace(replace.replacement);
  enterClosed();
  load();
  return {};
}

Reply Lifecycle::handle(const Settle&) {
  Run& run = requireRunning();
  run.catchUp({});
  run.checkpoint();
  enterClosed();
  return {};
}

Reply Lifecycle::handle(const Audit& audit) {
  handle(Settle{});
  return actions_.audit({audit.request});
}

Run& Lifecycle::requireRunning() {
  refreshRecord();
  if (actions_.record().state == State::Running && !std::holds_alternative<Running>(phase_)) {
    if (std::unique_ptr<Run> run = reopenOrBuild({})) enterStoredState(std::move(run));
  }
  auto* running = std::get_if<Running>(&phase_);
  if (!running)
    throw pg::Error("it is not running", "55000", "",
                    "See domino.streams, and go on with ALTER STREAM ... RESUME.");
  return *running->run;
}

Reply Lifecycle::handle(const OpenSnapshots& open) {
  requireRunning().openSnapshots(open.connections);
  return {};
}

Reply Lifecycle::handle(const Explain& explain) {
  auto* running = std::get_if<Running>(&phase_);
  if (!running || actions_.record().plannedRevision != explain.plannedRevision) return {};
  return running->run->operatorFigures();
}

Reply Lifecycle::handle(const Reload&) {
  try {
    refreshRecord();
  } catch (const pg::Error&) {
    if (!std::holds_alternative<Grouped>(phase_)) throw;
  }
  return {};
}

Reply Lifecycle::handle(const Suspend&) {
  return {};
}

Reply Lifecycle::handle(const Retire&) {
  enterDropped();
  return {};
}

Reply Lifecycle::handle(const DropState&) {
  actions_.dropState();
  return {};
}

}  // namespace domino::stream
