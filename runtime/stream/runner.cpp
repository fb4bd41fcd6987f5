#include "runtime/stream/runner.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/catalog/clocks.h"
#include "runtime/system/retry.h"

namespace domino::stream {
namespace {

using feed::earliest;
using feed::reaches;
using step::CommitPolicy;
using Decision = CommitPolicy::Decision;
using Outcome = step::Writer::Outcome;

constexpr const char* kLocked = "a lock on its table";

}  // namespace

pg::Visibility beginSnapshot(pg::Connection& connection) {
  if (connection.inTransaction()) connection.execute("ROLLBACK");
  return pg::Visibility(
      connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT pg_current_snapshot()")
          .view(0, 0));
}

Runner::Runner(Context& context, int64_t generation)
    : context_(context),
      pipeline_(context, generation),
      writer_({context.resources.target, context.resources.groupCommit, context.commitMember}, context.entry,
              context.plan(), context.activity),
      policy_({.isDedicated = context.record().isDedicated,
               .isRestoredFromTable = context.compiled().recovery().livesInServer()}) {}

Runner::~Runner() {
  context_.checkpoints.noteClosed();
  if (watchesClock_) context_.resources.timekeeper.watch(context_.entry.id(), {});
}

std::optional<Next> Runner::step(std::optional<FaultSearch>& search) {
  const Clock::time_point started = Clock::now();
  const Clock::time_point deadline = started + CommitPolicy::kTimeSlice;
  context_.activity.setRequest(0);
  if (sealed_ && !commitSealed()) return std::nullopt;
  // The TLog has been trimmed past an idle stream's checkpoint.
  if (!policy_.isStepOpen() && !reaches(pipeline_.position(), context_.inputs.logBegin()) &&
      !context_.inputs.isCaughtUp())
    checkpoint();
  context_.slotHold.acquire();
  const Position end = context_.inputs.end();
  if (search && pipeline_.isReplaying()) {
    // Each attempt of the search starts from the checkpoint, so move that up first.
    pipeline_.apply(earliest(end, context_.record().position()), deadline);
    checkpoint();
    return Next{true};
  }

  const Position to = search ? earliest(end, search->limit) : end;
  const step::Changes& output = pipeline_.output().changes();
  pipeline_.place().beginStep(pipeline_.store().diskReads());
  if (!CommitPolicy::isFull(output.bytes())) pipeline_.apply(to, deadline);
  const bool isBehind = !reaches(pipeline_.position(), to);
  const uint64_t rows = pipeline_.unsealedRows();
  const Decision decision = policy_.decide({.now = started,
                                            .rowsIn = rows,
                                            .bytesOut = output.bytes(),
                                            .logHasMore = isBehind,
                                            .serverHasMore = context_.inputs.isBacklogged(),
                                            .mustEndHere = search.has_value(),
                                            .checkpointWaits = context_.checkpoints.wantsCheckpoint()});
  if (decision != Decision::Defer && !pipeline_.isReplaying()) sealed_ = pipeline_.seal({});
  makesWay_ |= pipeline_.place().endStep();
  if (sealed_) {
    const std::function<void()> applyNext = [&] {
      pipeline_.apply(to, Clock::now() + CommitPolicy::kTimeSlice);
    };
    if (!commitSealed(decision == Decision::CommitWhileApplying ? applyNext : nullptr)) return std::nullopt;
  }

  const Clock::duration took = Clock::now() - started;
  if (rows > 0) countStep(took, decision != Decision::Defer);
  if (decision == Decision::Defer)
    return Next{true, isBehind ? Clock::duration() : CommitPolicy::kRestWhenDeferred};
  if (decision == Decision::Commit) afterCommit(end, search, rows > 0);
  return Next{policy_.isStepOpen() || !context_.inputs.isCaughtUp(),
              isBehind || rows == 0
                  ? Clock::duration()
                  : context_.resources.pace.restAfter(context_.commitMember.takeServerTime(), Clock::now())};
}

void Runner::countStep(Clock::duration took, bool isEnded) {
  context_.activity.gauges().update([&](server::Figures& figures) {
    figures.steps += isEnded;
    figures.stepSeconds += std::chrono::duration<double>(took).count();
  });
}

void Runner::afterCommit(const Position& end, std::optional<FaultSearch>& search, bool tookRows) {
  if (reaches(pipeline_.position(), end)) context_.slotHold.noteCaughtUp();
  if (search && reaches(pipeline_.position(), search->limit)) {
    search = search->widen();
    context_.checkpoints.requestCheckpoint();
  }
  const bool makesWay = std::exchange(makesWay_, false) && context_.resources.state.memory().isTight();
  if (makesWay || context_.checkpoints.wantsCheckpoint()) checkpoint();
  if (makesWay) pipeline_.store().release();
  tendCache(tookRows);
  watchClock();
}

void Runner::tendCache(bool tookRows) {
  if (context_.checkpoints.takeWishToRelease() && !tookRows) pipeline_.store().release();
  context_.checkpoints.noteCache(pipeline_.store().cachedBytes());
}

step::CommitOptions Runner::optionsFor(const step::Step& step) const {
  return policy_.optionsFor(step.isMandatory, context_.resources.isRead(context_.record().table));
}

void Runner::endAs(catalog::Advance::Outcome outcome, const Caller& caller) {
  if (!ending_.outcome) ending_ = {std::move(outcome), caller.acceptsLatePartitions};
}

void Runner::acknowledgeJointly(const step::Step& step, bool wasWritten, Clock::duration took) {
  writer_.finishStep();
  const bool tookRows = pipeline_.acknowledge(step, wasWritten) > 0;
  if (tookRows) context_.checkpoints.noteChanges();
  if (tookRows) countStep(took, /*isEnded=*/true);
  if (context_.inputs.isCaughtUp()) context_.slotHold.noteCaughtUp();
  tendCache(tookRows);
  watchClock();
}

void Runner::checkpointJointly(const Checkpoint::Joint& joint) {
  pipeline_.checkpoint(joint);
  context_.checkpoints.noteCheckpoint(pipeline_.position(), Clock::now());
}

void Runner::watchClock() {
  const ir::ClockPace pace = context_.compiled().clockPace();
  if (pace == ir::ClockPace::None || pipeline_.isReplaying()) return;
  if (std::exchange(hasStood_, false))
    catalog::moveClocks(*context_.resources.catalog.acquire(), {context_.entry.id()});
  const int64_t clock = pipeline_.dataflow().clock().value();
  const int64_t earliest = clock + (pace == ir::ClockPace::Periodic ? context_.record().clockPeriod : 1);
  dataflow::DueTest isDue = pipeline_.dataflow().dueTest();
  if (isDue && pace == ir::ClockPace::Periodic) isDue = [](int64_t) { return true; };
  if (isDue)
    isDue = [earliest, test = std::move(isDue)](int64_t time) { return time >= earliest && test(time); };
  watchesClock_ = true;
  context_.resources.timekeeper.watch(context_.entry.id(), std::move(isDue));
}

bool Runner::commitSealed(const std::function<void()>& meanwhile) {
  if (!sealed_) return true;
  step::Step& step = *sealed_;
  Outcome outcome = Outcome::Empty;
  const auto write = [&] {
    if (step.advanceRequests.empty()) return;
    outcome = writer_.commit(step, optionsFor(step));
  };
  meanwhile ? context_.resources.share(2, [&](size_t i) { i == 0 ? write() : meanwhile(); }) : write();
  if (outcome == Outcome::Locked) return false;
  if (pipeline_.acknowledge(step, outcome == Outcome::Written) > 0) context_.checkpoints.noteChanges();
  sealed_.reset();
  return true;
}

bool Runner::commitApplied() {
  if (!commitSealed()) return false;
  if (!pipeline_.isReplaying()) sealed_ = pipeline_.seal({});
  return commitSealed();
}

void Runner::checkpoint() {
  if (!ending_.outcome) checkpointJointly({});
}

void Runner::applyToPresent() {
  context_.slotHold.acquire();
  pipeline_.apply(context_.awaitPresent());
  for (auto& [source, cursor] : pipeline_.cursors()) cursor.intake().stopSkipping();
  pipeline_.flush();
}

void Runner::commitAs(catalog::Advance::Outcome outcome, const Caller& caller) {
  const bool isNewGeneration = outcome.replacesAll;
  if (context_.isJoint) {
    if (isNewGeneration) pipeline_.checkpointAhead();
    return endAs(std::move(outcome), caller);
  }
  const auto commitWhenFree = [&] {
    for (int attempt = 0; !commitSealed(); ++attempt) {
      context_.activity.showWait(kLocked);
      context_.activity.backOff(attempt);
    }
  };
  // An earlier step may have found the table locked.
  commitWhenFree();
  sealed_ = pipeline_.seal({std::move(outcome), caller.acceptsLatePartitions});
  if (isNewGeneration)
    sealed_->stateStored = std::async(std::launch::async, [this] { pipeline_.checkpointAhead(); });
  // The checkpoint reads the pipeline, which the caller may drop after an exception.
  const absl::Cleanup awaitState = [stored = sealed_->stateStored] {
    if (stored.valid()) stored.wait();
  };
  commitWhenFree();
  context_.slotHold.noteCaughtUp();
}

void Runner::catchUp(const Caller& caller) {
  context_.activity.setRequest(caller.request);
  if (context_.compiled().clockPace() != ir::ClockPace::None)
    catalog::moveClocks(*context_.resources.catalog.acquire(), {context_.entry.id()});
  hasStood_ = false;
  applyToPresent();
  commitAs({catalog::State::Running}, caller);
}

void Runner::openSnapshots(const SnapshotConnections& connections) {
  const Position taken = feed::latest(context_.record().position(), context_.inputs.reached());
  pipeline_.apply(earliest(taken, context_.awaitPresent()));
  Position frontier;
  for (auto& [source, cursor] : pipeline_.cursors()) {
    while (!frontier.contains(source)) {
      const pg::Visibility visibility = beginSnapshot(*connections.sources.at(source));
      feed::Intake::Frontier found{cursor.position(), context_.awaitPresent().at(source)};
      cursor.intake().narrow(found, visibility, found.afterSeen, found.firstUnseen);
      if (found.afterSeen <= found.firstUnseen) frontier[source] = found.afterSeen;
    }
  }
  pipeline_.apply(frontier);
  if (!commitApplied()) throw TryAgain(kLocked);
  beginSnapshot(*connections.table);
}

std::vector<OperatorFigures> Runner::operatorFigures() {
  std::vector<OperatorFigures> figures;
  const dataflow::Dataflow& dataflow = pipeline_.dataflow();
  const delta::OperatorId sink = context_.plan().operators.size();
  for (delta::OperatorId id = 0; id < sink; ++id)
    figures.push_back({dataflow.rowsOut(id), dataflow.stateBytes(id), dataflow.seconds(id)});
  figures.push_back({writer_.rowsWritten(), 0, dataflow.seconds(sink) + writer_.seconds()});
  return figures;
}

}  // namespace domino::stream
