#include "runtime/stream/lifecycle/lifecycle.h"

#include <fmt/core.h>

#include "ir/one_of.h"
#include "ir/walk.h"
#include "runtime/server/errors.h"
#include "runtime/state/database.h"
#include "runtime/system/logging.h"
#include "runtime/tlog/log.h"

namespace domino::stream {
namespace {

using namespace phase;
using catalog::State;
using server::is;

constexpr Next kAtOnce{true};
constexpr auto kRestWhileLocked = std::chrono::milliseconds(100);

void logFailure(const catalog::StreamRecord& record, const catalog::Failure& failure) {
  logging::error(fmt::format("stream {} failed: {}", record.name, failure.summary));
}

}  // namespace

Next Lifecycle::step(Clock::time_point now) {
  if (std::optional<Mailbox::Message> message = mailbox_.take(now)) {
    deliver(std::move(*message), now);
    return kAtOnce;
  }
  Next next = mailbox_.isSuspended() ? Next{} : advancePhase();
  if (const std::optional<Clock::time_point> due = mailbox_.nextDue()) {
    const Clock::duration wait = std::max(*due - now, Clock::duration::zero());
    next = {true, next.again ? std::min(next.rest, wait) : wait};
  }
  return next;
}

Next Lifecycle::advancePhase() {
  try {
    return std::visit(
        ir::Overloaded{[](ir::OneOf<AwaitingBackfill, Stopped, Grouped, Dropped> auto&) { return Next{}; },
                       [this](ir::OneOf<Closed, Running, Repairing, Drifted, Failing> auto& phase) {
                         return this->advance(phase);
                       }},
        phase_);
  } catch (const std::exception& error) {
    const auto* running = std::get_if<Running>(&phase_);
    // Each attempt of a runaway would fill the disk again.
    const feed::Spans failed =
        running && !is<state::Runaway>(error) ? running->run->uncommitted() : feed::Spans{};
    if (recoverFrom(error) == Remedy::None) {
      if (std::optional<FaultSearch> search = FaultSearch::halve(failed)) {
        enterClosed(std::move(search));
        return kAtOnce;
      }
      phase_ = Failing{server::asFailure(error)};
    }
    return {true, delayAfter(failedAttempts_++)};
  }
}

Lifecycle::Remedy Lifecycle::recoverFrom(const std::exception& error) {
  if (auto* running = std::get_if<Running>(&phase_)) {
    enterClosed(std::move(running->search));
  } else if (std::holds_alternative<AwaitingBackfill>(phase_) || std::holds_alternative<Stopped>(phase_)) {
    enterClosed();
  }
  actions_.noteFault(error);
  if (std::holds_alternative<Dropped>(phase_)) return Remedy::None;
  if (is<server::Drift>(error) && !actions_.record().hasHistory) {
    phase_ = Drifted{error.what()};
    return Remedy::Retry;
  }
  if (is<server::Diverged>(error) || is<tlog::Gap>(error)) {
    const bool isNew = !std::holds_alternative<Repairing>(phase_);
    phase_ = Repairing{Damage{error.what(), is<server::Diverged>(error)}};
    return isNew ? Remedy::Repair : Remedy::Retry;
  }
  if (!server::isTransient(error)) return Remedy::None;
  if (!is<Interrupted>(error)) actions_.showWait(server::asFailure(error).summary);
  return Remedy::Retry;
}

bool Lifecycle::load() {
  if (!actions_.load()) {
    enterDropped();
    return false;
  }
  if (!actions_.record().group.empty()) {
    phase_ = Grouped{};
    isAtRest_ = true;
    actions_.releaseFeeds();
    return false;
  }
  if (actions_.record().state == State::Running) isAtRest_ = actions_.record().replaces.has_value();
  return true;
}

Next Lifecycle::advance(Closed& closed) {
  if (!load()) return {};
  const catalog::StreamRecord& record = actions_.record();
  if (record.state != State::Running) {
    enterStoredState(nullptr);
  } else if (record.replaces || (record.generation == 0 && record.hasCreator && record.isBuilding)) {
    phase_ = AwaitingBackfill{};
  } else if (record.generation == 0) {
    enterStoredState(actions_.backfill({}));
  } else if (std::unique_ptr<Run> run = actions_.reopen()) {
    enterStoredState(std::move(run), closed.search);
  } else {
    phase_ = Repairing{};
  }
  return kAtOnce;
}

Next Lifecycle::advance(Running& running) {
  const std::optional<Next> next = running.run->step(running.search);
  if (!next) {
    actions_.showWait("a lock on its table");
    return {true, kRestWhileLocked};
  }
  noteProgress();
  return *next;
}

void Lifecycle::noteProgress() {
  failedAttempts_ = 0;
  // What a command waits for stays on show.
  if (!mailbox_.hasRetries()) actions_.showWait("");
}

Next Lifecycle::advance(Repairing& repairing) {
  if (!load()) return {};
  if (actions_.record().state == State::Running && actions_.record().generation != 0) {
    enterAfterRepair(actions_.repair(repairing.damage, {}));
  } else {
    enterClosed();
  }
  return kAtOnce;
}

Next Lifecycle::advance(Drifted& drifted) {
  // DDL that was not followed yet may be all that is wrong.
  if (!actions_.isOutdated()) actions_.noteDrift(drifted.evidence);
  phase_ = Repairing{Damage{drifted.evidence, true}};
  return kAtOnce;
}

Next Lifecycle::advance(Failing& failing) {
  if (actions_.isOutdated()) {
    enterClosed();
    return kAtOnce;
  }
  if (failing.failure.reason == catalog::FailureReason::Drift) actions_.noteDrift(failing.failure.summary);
  actions_.setState(State::Failed, failing.failure);
  logFailure(actions_.record(), failing.failure);
  enterClosed();
  try {
    if (!load()) return {};
    actions_.checkpointAtTable();
    enterStoredState(nullptr);
  } catch (const std::exception& error) {
    if (server::isTransient(error)) throw;
    // What cannot even be loaded stays as it is, for a release that can.
    actions_.releaseFeeds();
    phase_ = Stopped{};
    isAtRest_ = true;
  }
  return {};
}

void Lifecycle::enterClosed(std::optional<FaultSearch> search) {
  phase_ = Closed{std::move(search)};
}

void Lifecycle::enterStoredState(std::unique_ptr<Run> run, std::optional<FaultSearch> search) {
  if (actions_.record().isBuilding) actions_.endBuilding();
  if (actions_.record().state == State::Running) {
    phase_ = Running{std::move(run), std::move(search)};
    isAtRest_ = false;
    return;
  }
  run.reset();
  actions_.stopFollowing();
  noteProgress();
  phase_ = Stopped{};
  isAtRest_ = true;
}

void Lifecycle::enterAfterRepair(std::unique_ptr<Run> run) {
  if (const auto& failure = actions_.record().failure) logFailure(actions_.record(), *failure);
  enterStoredState(std::move(run));
}

void Lifecycle::enterDropped() {
  phase_ = Dropped{};
  isAtRest_ = true;
  actions_.releaseFeeds();
}

}  // namespace domino::stream
