#include "runtime/stream/stream.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "runtime/stream/logging.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/signals.h"

namespace domino::stream {

namespace {

using catalog::State;
using namespace std::chrono_literals;

/// A restart replays about this much.
constexpr auto kCheckpointInterval = 15s;

/// Streams that began together should not all write their checkpoints together.
Stream::Clock::time_point nextCheckpoint(catalog::StreamId id) {
  return Stream::Clock::now() + kCheckpointInterval + id % 8 * 1s;
}

}  // namespace

Stream::Stream(Facilities& facilities, Feed& feed, catalog::StreamId id,
               const std::function<void(bool isUrgent)>& wake)
    : wake_(std::bind_front(wake, true)),
      job_(
          facilities, feed, id, std::bind_front(wake, false), [this] { poll(); },
          [this] { return interruptions_ > 0; }) {}

void Stream::poll() const {
  if (interruptions_ > 0 || job_.facilities.stopping.stop_requested()) throw Interrupted();
}

void Stream::discard() {
  run_.reset();
  loaded_ = false;
  uncommittedSince_.reset();
  isAhead_ = false;
  holdsCache_ = false;
}

bool Stream::load() {
  discard();
  stale_ = false;
  loaded_ = !retired_ && job_.load();
  if (!loaded_) parked_ = true;
  return loaded_;
}

void Stream::reload() {
  stale_ = true;
  wake_();
}

void Stream::open() {
  if (!damage_) run_ = reopen(job_);
  if (!run_) {
    if (damage_ && damage_->drifted) {
      const bool isOutdated = isExplained(damage_->reason);
      damage_->drifted = false;
      if (isOutdated) throw TryAgain("a new plan");
    }
    if (job_.request == 0 && job_.survival.way != Survival::Way::Restore) job_.takeRepairPermit();
    const absl::Cleanup permit = [this] { job_.returnRepairPermit(); };
    run_ = repair(job_, damage_);
    search_.reset();
    if (job_.record.state == State::Failed) {
      logging::error(fmt::format("stream {} failed: {}", job_.record.name, job_.record.lastError));
    }
  }
  damage_.reset();
  checkpointed_ = run_ ? run_->position() : 0;
  checkpointDue_ = nextCheckpoint(job_.id);
}

/// Frees all that a stream needs only while it runs, and keeps the TLog for when it goes on.
void Stream::park() {
  run_.reset();
  holdsCache_ = false;
  checkpointDue_ = Clock::time_point::max();
  std::optional<Checkpoint> stored;
  if (job_.record.progress.generation != 0 && !job_.record.severed) {
    stored = parseCheckpoint(
        state::Store(job_.facilities.state, job_.storeId(job_.record.progress.generation)).metadata());
  }
  job_.subscription.pin(stored ? std::optional(stored->position) : std::nullopt);
  job_.subscription.stand(std::max(job_.record.progress.lsn, stored ? stored->position : 0));
  job_.waitFor("");
  parked_ = true;
}

void Stream::checkpoint() {
  run_->checkpoint();
  shouldCheckpoint_ = dirty_ = false;
  checkpointed_ = run_->position();
  checkpointDue_ = nextCheckpoint(job_.id);
}

/// Stores the state as the table has it, so that the stream can come through a gap that opens while it
/// stands.
void Stream::checkpointIfIntact() {
  job_.isImpatient = true;
  const absl::Cleanup patience = [this] { job_.isImpatient = false; };
  try {
    run_.reset();
    run_ = reopen(job_);
    if (!run_) return;
    run_->apply(std::min(job_.record.progress.lsn, job_.feed.end()));
    checkpoint();
  } catch (const std::exception& error) {
    logging::debug(
        fmt::format("stream {} keeps its older checkpoint: {}", job_.record.name, asFailure(error).summary));
    run_.reset();
  }
}

Stream::Next Stream::step() {
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn || claims_ > 0 || retired_ || job_.facilities.stopping.stop_requested()) return {};
  try {
    const Next next = work();
    failedAttempts_ = 0;
    return next;
  } catch (const std::exception& error) {
    const Intake::Tally failed = run_ && !run_->isReplaying() ? run_->pending() : Intake::Tally{};
    if (absorb(error)) return {true, delayAfter(failedAttempts_++)};
    narrowDown(error, failed);
    return {true, search_ ? 0ms : delayAfter(failedAttempts_++)};
  }
}

Stream::Next Stream::work() {
  if (verdict_ && !isExplained(verdict_->isDrift ? std::optional(verdict_->failure.summary) : std::nullopt)) {
    verdict_->isDrift = false;
    fail();
    return {};
  }
  verdict_.reset();
  if ((!loaded_ || stale_) && !load()) return {};
  // Its CREATE STREAM does the first build.
  if (job_.record.request != 0 && job_.record.building && job_.record.progress.generation == 0) return {};
  if (job_.record.state == State::Running && !run_) open();
  if (job_.record.building) {
    job_.facilities.connections.acquire()->query(
        "UPDATE domino_private.streams SET building = false WHERE id = $1", {job_.id});
    job_.record.building = false;
  }
  if (job_.record.state != State::Running) {
    replanWhileParked(job_);
    park();
    return {};
  }
  parked_ = false;
  return advance();
}

bool Stream::tend() {
  const bool mayStall = job_.slotHold.review();
  if (parked_) return mayStall;
  const bool needsCheckpoint = dirty_ || job_.feed.couldTrimPast(checkpointed_);
  if (needsCheckpoint && Clock::now() > checkpointDue_.load()) shouldCheckpoint_ = true;
  // Only checkpoints let the TLog shrink, and they need room.
  if (job_.feed.couldTrimPast(checkpointed_) &&
      job_.feed.log().size() > job_.facilities.state.freeBytes() / 4)
    shouldCheckpoint_ = true;
  if (holdsCache_ && job_.facilities.state.memory().isTight()) shouldRelease_ = true;
  if (shouldCheckpoint_ || shouldRelease_) wake_();
  return mayStall || needsCheckpoint;
}

/// Drops the run, and gives whether the same work should be tried again.
bool Stream::absorb(const std::exception& error) {
  discard();
  if (const auto* corruption = dynamic_cast<const state::Corruption*>(&error))
    job_.facilities.onCorruption(*corruption);
  if (dynamic_cast<const Drift*>(&error) && !job_.plan->hasHistory) {
    damage_ = {error.what(), true, true};
  } else if (dynamic_cast<const Diverged*>(&error)) {
    damage_ = {error.what(), true};
  } else if (dynamic_cast<const tlog::Gap*>(&error)) {
    damage_ = {error.what()};
  } else if (!isTransient(error)) {
    return false;
  } else if (!dynamic_cast<const Interrupted*>(&error) && !job_.facilities.stopping.stop_requested()) {
    job_.waitFor(asFailure(error).summary);
  }
  return true;
}

/// Halves the step that failed, until only the transaction at fault is left out.
void Stream::narrowDown(const std::exception& error, const Intake::Tally& failed) {
  // Each attempt of a runaway would fill the disk again.
  if (failed.firstCommit < failed.lastCommit && !dynamic_cast<const state::Runaway*>(&error)) {
    search_ = {failed.firstCommit + (failed.lastCommit - failed.firstCommit) / 2 + 1, failed.lastCommit + 1};
  } else {
    search_.reset();
    verdict_ = {asFailure(error), dynamic_cast<const Drift*>(&error) != nullptr};
  }
}

/// Whether DDL has outdated the plan since it was loaded, which may be all that is wrong. If not, a drift
/// counts.
bool Stream::isExplained(const std::optional<std::string>& drift) {
  const auto connection = job_.facilities.connections.acquire();
  catalog::followMissed(*connection);
  const auto present = catalog::readStream(*connection, job_.id);
  if (!present) return true;
  if (job_.record.id != 0 && !present->severed && present->revision != job_.record.revision) return true;
  if (drift && !present->needsPlanning()) {
    connection->query("UPDATE domino_private.streams SET drifts = drifts + 1 WHERE id = $1", {job_.id});
    logging::warning(fmt::format("stream {}: {}", job_.record.name, *drift));
  }
  return false;
}

void Stream::fail() {
  catalog::run(*job_.facilities.connections.acquire(),
               catalog::setState(job_.id, State::Failed, verdict_->failure));
  logging::error(fmt::format("stream {} failed: {}", job_.record.name, verdict_->failure.summary));
  verdict_.reset();
  job_.facilities.connections.renew();
  try {
    if (!load()) return;
    checkpointIfIntact();
    park();
  } catch (const std::exception& again) {
    // What cannot even be loaded stays as it is, for a release that can.
    if (isTransient(again)) throw;
    job_.subscription.pin(std::nullopt);
    job_.subscription.holdSlot(false);
    parked_ = true;
  }
}

void Stream::settle() {
  const Turn turn(*this, false);
  job_.isImpatient = true;
  try {
    if (!load() || !job_.plan->hasHistory || job_.record.state != State::Running) return;
    if (!job_.feed.isSound()) {
      checkpointIfIntact();
    } else if ((run_ = reopen(job_))) {
      run_->apply(job_.feed.end());
      if (run_->commit()) checkpoint();
    }
  } catch (const std::exception& error) {
    if (isTransient(error) && !dynamic_cast<const Overdue*>(&error)) throw;
    checkpointIfIntact();
  }
  discard();
  job_.subscription.stand(0);
}

Figures Stream::figures() const {
  Figures figures = job_.gauges.read();
  if (!job_.subscription.isCaughtUp()) figures.behindAt = job_.subscription.reached();
  return figures;
}

}  // namespace domino::stream
