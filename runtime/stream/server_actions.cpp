#include "runtime/stream/server_actions.h"

#include <fmt/core.h>

#include "runtime/catalog/sources.h"
#include "runtime/server/errors.h"
#include "runtime/stream/group/admission.h"
#include "runtime/stream/history/purges.h"
#include "runtime/stream/history/replacement.h"
#include "runtime/stream/planning.h"
#include "runtime/stream/rebuild.h"
#include "runtime/stream/repair.h"
#include "runtime/system/logging.h"

namespace domino::stream {

using catalog::State;
using server::Activity;

bool ServerActions::isCurrent() {
  const bool isCurrent = context_.entry.isCurrent();
  context_.activity.setName(record().name);
  return isCurrent;
}

void ServerActions::setState(State state, const std::optional<catalog::Failure>& failure) {
  context_.entry.setState(state, failure);
  // RESUME should meet the mended function, and not what a backend has kept of the old one.
  if (failure) context_.resources.target.renew();
}

void ServerActions::noteDrift(const std::string& evidence) {
  if (context_.entry.noteDrift()) logging::warning(fmt::format("stream {}: {}", record().name, evidence));
}

std::unique_ptr<Runner> ServerActions::resume() {
  if (record().generation == 0 || record().needsPlanning()) return nullptr;
  catalog::requireRemoteRights(*context_.resources.catalog.acquire(), record().id);
  auto runner = std::make_unique<Runner>(context_, record().generation);
  if (!runner->pipeline().resume()) return nullptr;
  context_.checkpoints.noteCheckpoint(runner->pipeline().position(), Clock::now());
  return runner;
}

std::unique_ptr<Run> ServerActions::reopen() {
  std::unique_ptr<Runner> runner = resume();
  if (runner) runner->noteStandstill();
  return runner;
}

std::unique_ptr<Runner> ServerActions::build(const Caller& caller,
                                             const std::function<std::unique_ptr<Runner>()>& make) {
  const Activity::Scope scope(context_.activity, Activity::Patience::Abandon);
  context_.activity.setRequest(caller.request);
  // A restore reads no streamed table, and its slots wait for it.
  std::optional<Activity::Permit> permit;
  if (caller.request == 0 && context_.compiled().recovery().method != delta::Recovery::Method::Restore)
    permit.emplace(context_.activity, context_.resources.repairs);
  if (record().needsPlanning()) replan(context_, caller.discardsHistory);
  context_.entry.setBuilding(true);

  std::unique_ptr<Runner> runner = make();
  if (!runner || context_.isJoint) return runner;
  context_.generations.keepOnly(record().generation);
  context_.inputs.pin(runner->pipeline().position());
  context_.checkpoints.noteCheckpoint(runner->pipeline().position(), Clock::now());
  return runner;
}

std::unique_ptr<Runner> ServerActions::backfilled(const Caller& caller) {
  return build(caller, [&] { return recompute(context_, caller, context_.plan().withData, State::Running); });
}

std::unique_ptr<Runner> ServerActions::repaired(const std::optional<Damage>& damage, const Caller& caller) {
  const Damage found{reasonForRepair(context_, damage), damage && damage->diverged};
  return build(caller, [&] { return stream::repair(context_, caller, found); });
}

std::unique_ptr<Runner> ServerActions::refreshed(const Caller& caller) {
  const State after = record().state == State::Paused ? State::Paused : State::Running;
  if (!context_.plan().keepsPurged || caller.discardsHistory || record().generation == 0)
    return build(caller, [&] { return recompute(context_, caller, /*withData=*/true, after); });
  const bool isCurrent = catchUpIfPossible(caller);
  if (!isCurrent && !context_.isJoint && record().state == State::Running &&
      (record().isWidened || record().hasFormerPlan))
    throw TryAgain("its state to follow the new types of its tables");
  return build(caller, [&] { return refoldOnRequest(context_, caller, after, isCurrent); });
}

// Only the old state knows what a dropped partition held.
bool ServerActions::catchUpIfPossible(const Caller& caller) {
  try {
    const std::unique_ptr<Runner> runner = resume();
    // A group has done that.
    if (!runner || context_.isJoint) return runner != nullptr;
    runner->applyToPresent();
    runner->commitAs({record().state, record().failure}, caller);
    runner->checkpoint();
    return true;
  } catch (const std::exception& error) {
    if (server::isTransient(error) || !load()) throw;
    return false;
  }
}

bool ServerActions::fillInGroup(const std::shared_ptr<Group>& group, const Caller& caller) {
  bool isFilled = false;
  build(caller, [&] {
    Admission admission(group, context_);
    isFilled = admission.sharesWork();
    if (isFilled) againIfDiverged([&] { admission.admitNew(caller); });
    return nullptr;
  });
  return isFilled;
}

void ServerActions::replace(const Replacement& replacement) {
  build(replacement.caller, [&] {
    replaceStream(context_, replacement);
    return nullptr;
  });
}

Findings ServerActions::audit(const Caller& caller) {
  const Activity::Scope scope(context_.activity, Activity::Patience::Abandon);
  const std::unique_ptr<Runner> running = resume();
  if (!running) throw TryAgain("its state");
  return auditPurged(context_, caller, *running);
}

void ServerActions::publishSources(const Caller& caller) {
  stream::publishSources(context_, caller.request);
}

void ServerActions::checkpointAtTable() {
  const Activity::Scope scope(context_.activity, Activity::Patience::None);
  try {
    const std::unique_ptr<Runner> runner = resume();
    if (!runner) return;
    runner->pipeline().apply(feed::earliest(record().position(), context_.inputs.end()));
    runner->checkpoint();
  } catch (const std::exception& error) {
    logging::debug(fmt::format("stream {} keeps its older checkpoint: {}", record().name,
                               server::asFailure(error).summary));
  }
}

void ServerActions::stopFollowing() {
  replanIfPossible(context_);
  std::optional<Checkpoint> stored;
  if (record().generation != 0 && !record().isSevered()) {
    state::Database account = context_.resources.state.account();
    stored =
        parseCheckpoint(state::Store(account, context_.generations.open(record().generation)).metadata());
  }
  const Position position = stored ? stored->position() : Position{};
  context_.inputs.pin(position);
  context_.inputs.stand(feed::latest(record().position(), position));
}

void ServerActions::releaseFeeds() {
  context_.inputs.stand();
  context_.inputs.pin();
  context_.slotHold.resign();
}

void ServerActions::showWait(const std::string& what) {
  if (!context_.resources.stopping.stop_requested()) context_.activity.showWait(what);
}

void ServerActions::noteFault(const std::exception& error) {
  if (const auto* corruption = dynamic_cast<const state::Corruption*>(&error))
    context_.resources.onCorruption(*corruption);
}

void ServerActions::saveBeforeGap() {
  const Activity::Scope scope(context_.activity, Activity::Patience::None);
  try {
    if (!load() || !record().hasHistory || record().state != State::Running) return;
    context_.isJoint = !record().group.empty();
    if (context_.isJoint && !load()) return;
    if (context_.isJoint || !std::ranges::all_of(context_.inputs.all(), [](const feed::Input& input) {
          return input.feed.isSound();
        }))
      return checkpointAtTable();
    if (const std::unique_ptr<Runner> runner = resume()) {
      runner->pipeline().apply(context_.inputs.end());
      if (runner->commitApplied()) runner->checkpoint();
    }
  } catch (const std::exception& error) {
    if (server::isTransient(error) && !server::is<server::Overdue>(error)) throw;
    if (context_.isLoaded()) checkpointAtTable();
  }
}

}  // namespace domino::stream
