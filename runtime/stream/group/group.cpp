#include "runtime/stream/group/group.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/server/errors.h"
#include "runtime/stream/planning.h"
#include "runtime/system/logging.h"

namespace domino::stream {
namespace {

using catalog::State;
using server::is;

constexpr auto kMostServerTime = std::chrono::milliseconds(4);
constexpr const char* kLocked = "a lock on a table of its group";

}  // namespace

Group::Group(Resources& resources, std::string name, const std::vector<StreamId>& members,
             const std::vector<feed::Feed*>& feeds, const std::function<void(bool isUrgent)>& wake)
    : wakeAtOnce_(std::bind_front(wake, true)),
      roster_(std::move(name),
              {resources, feeds, std::bind_front(wake, false), [this] { return interrupting_ > 0; }}) {
  for (const StreamId id : members) roster_.enrol(id);
}

Group::Turn::Turn(Group& group, bool interrupts) : group_(group) {
  ++group.waiting_;
  if (!group.turn_.try_lock_for(Mailbox::kPatience)) {
    group.interrupting_ += interrupts;
    group.turn_.lock();
    group.interrupting_ -= interrupts;
  }
  --group.waiting_;
}

Group::Turn::~Turn() {
  group_.turn_.unlock();
  group_.wakeAtOnce_();
}

Next Group::step() {
  // The end of a turn, or of a suspension, wakes it again.
  if (waiting_ > 0) return {};
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn || suspensions_ > 0) return {};
  try {
    return advance();
  } catch (const std::exception& error) {
    const feed::Spans failed =
        run_ && !isFresh_ && !is<state::Runaway>(error) ? run_->uncommitted() : feed::Spans{};
    if (!recoverFrom(error)) {
      search_ = FaultSearch::halve(failed);
      if (search_) return {true};
      failure_ = {culprit_, server::asFailure(error)};
    }
    return {true, delayAfter(failedAttempts_++)};
  }
}

Next Group::advance() {
  storeFailure();
  if (mustReload_.exchange(false)) close();
  if (!run_) {
    if (!load()) return {};
    open();
  }
  const Clock::time_point started = Clock::now();
  if (!run_->isSealed()) {
    const Position end = run_->nextStop(run_->units().front().context->inputs.end());
    run_->seal(search_ ? feed::earliest(end, search_->limit) : end);
  }
  if (!run_->commit()) {
    showWait(kLocked);
    return {true, std::chrono::milliseconds(100)};
  }
  const bool isSearched = search_ && feed::reaches(run_->position(), search_->limit);
  if (isSearched) {
    search_ = search_->widen();
    run_->checkpoint();
  }
  afterCommit();
  if (!run_) return {true};
  // The whole step stands for the server's part of it.
  const Clock::time_point now = Clock::now();
  return {search_ || !run_->isCaughtUp(),
          roster_.resources().pace.restAfter(std::min<Clock::duration>(now - started, kMostServerTime), now)};
}

bool Group::load(StreamId except) {
  close();
  roster_.load(culprit_);
  const Member* holder = roster_.holder(except);
  if (holder != nullptr) hold(*holder);
  if (roster_.members().empty()) {
    roster_.setParts({});
    JointRun none(culprit_);
    if (!isAdmitting_) dropUnusedState(roster_, none);
  }
  isHeld_ = holder != nullptr || roster_.members().empty();
  return !isHeld_;
}

void Group::hold(const Member& holder) {
  roster_.setParts({});
  for (auto& [id, member] : roster_.members()) {
    if (!member.context->isLoaded()) continue;
    if (member.record().isBuilding) member.actions.endBuilding();
    if (!isHeld_ && member.record().hasHistory) member.actions.checkpointAtTable();
    member.actions.stopFollowing();
    member.actions.showWait(member.record().state != State::Running
                                ? ""
                                : fmt::format("stream {}, which is {} and holds group {}",
                                              holder.record().name, catalog::nameOf(holder.record().state),
                                              name()));
  }
}

void Group::open(Opening opening) {
  for (auto& [id, member] : roster_.members()) {
    culprit_ = id;
    if (id == opening.omitted) continue;
    // DDL that was not followed yet may be all that is wrong.
    if (std::exchange(member.hasDrifted, false) && member.damage && !member.actions.isOutdated())
      member.actions.noteDrift(member.damage->reason);
    if ((member.damage || !member.context->isLoaded()) && !member.actions.load()) throw Interrupted();
    if (member.record().needsPlanning()) replan(*member.context, member.caller.discardsHistory);
  }
  const Wiring wiring = wire(roster_.planned());
  {
    const std::lock_guard lock(notesMutex_);
    notes_ = wiring.notes;
  }
  isFresh_ = true;
  isFresh_ = openGroup(roster_, wiring, opening, run_.emplace(culprit_), culprit_);
  if (!isFresh_ && !isAdmitting_) {
    run_->checkpoint();
    dropUnusedState(roster_, *run_);
  }
  isOpen_ = !isFresh_;
}

void Group::close() {
  isOpen_ = false;
  try {
    if (run_ && !isFresh_ && !run_->isSealed()) run_->checkpoint();
  } catch (const std::exception&) {
    run_.reset();
    throw;
  }
  run_.reset();
}

void Group::commitUpTo(const Position& to) {
  const auto commit = [&] {
    for (int attempt = 0; !run_->commit(); ++attempt) {
      showWait(kLocked);
      run_->units().front().context->activity.backOff(attempt);
    }
  };
  if (run_->isSealed()) commit();
  run_->seal(to);
  commit();
  afterCommit();
}

void Group::afterCommit() {
  const auto wantsCheckpoint = [](const JointRun::Unit& unit) {
    return unit.context->checkpoints.wantsCheckpoint();
  };
  if (isFresh_ || std::ranges::any_of(run_->units(), wantsCheckpoint)) run_->checkpoint();
  if (std::exchange(isFresh_, false)) {
    roster_.resources().state.sync();
    for (auto& [id, member] : roster_.members())
      member.context->generations.keepOnly(member.record().generation);
    if (!isAdmitting_) dropUnusedState(roster_, *run_);
  }
  for (auto& [id, member] : roster_.members()) {
    member.damage.reset();
    member.caller = {};
  }
  isOpen_ = true;
  failedAttempts_ = 0;
  showWait("");
  if (roster_.holder() != nullptr) close();
}

Position Group::present() {
  return run_->units().front().context->awaitPresent();
}

void Group::showWait(const std::string& what) {
  for (auto& [id, member] : roster_.members()) member.actions.showWait(what);
}

bool Group::recoverFrom(const std::exception& error) {
  isOpen_ = false;
  run_.reset();
  if (const auto* unfit = dynamic_cast<const UnfitReader*>(&error)) culprit_ = unfit->reader;
  if (const auto* corruption = dynamic_cast<const state::Corruption*>(&error))
    roster_.resources().onCorruption(*corruption);
  const auto culprit = roster_.members().find(culprit_);
  if (culprit != roster_.members().end()) {
    Member& member = culprit->second;
    const bool isDrift = is<server::Drift>(error) && !member.record().hasHistory;
    if (isDrift || is<server::Diverged>(error) || is<tlog::Gap>(error)) {
      member.damage = {error.what(), !is<tlog::Gap>(error)};
      member.hasDrifted = isDrift;
      return true;
    }
  }
  if (!server::isTransient(error)) return false;
  if (!is<Interrupted>(error)) showWait(server::asFailure(error).summary);
  return true;
}

void Group::rethrowFor(StreamId id, const std::exception& error) {
  const auto culprit = roster_.members().find(culprit_);
  const bool isOwn = culprit_ == id || culprit == roster_.members().end();
  if (isOwn || server::isTransient(error) || !is<pg::Error>(error) || is<UnfitReader>(error))
    std::rethrow_exception(std::current_exception());
  throw pg::Error(fmt::format("group {} is held by stream {}: {}", name(), culprit->second.record().name,
                              server::asFailure(error).summary),
                  "55000");
}

void Group::storeFailure() {
  if (!failure_) return;
  const auto& [id, failure] = *failure_;
  const auto culprit = roster_.members().find(id);
  if (culprit != roster_.members().end() && !culprit->second.actions.isOutdated()) {
    Member& member = culprit->second;
    if (failure.reason == catalog::FailureReason::Drift) member.actions.noteDrift(failure.summary);
    member.actions.setState(State::Failed, failure);
    logging::error(fmt::format("stream {} failed: {}", member.record().name, failure.summary));
  }
  failure_.reset();
}

void Group::unsuspend() {
  --suspensions_;
  wakeAtOnce_();
}

void Group::reload() {
  mustReload_ = true;
  wakeAtOnce_();
}

bool Group::review() {
  bool needsAnother = false;
  for (const Roster::Listed& listed : roster_.contexts())
    needsAnother |= listed.context->review(isHeld_, wakeAtOnce_);
  return needsAnother;
}

bool Group::hasPassed(const Position& marker) const {
  const auto hasReached = [&](const Roster::Listed& listed) {
    return feed::reaches(listed.context->inputs.reached(), marker);
  };
  return isHeld_ || (isOpen_ && std::ranges::all_of(roster_.contexts(), hasReached) && isOpen_);
}

// A part's state is shared out among its users, so that the members' figures add up.
server::Figures Group::figures(StreamId id) const {
  server::Figures figures;
  std::optional<Position> behindAt;
  uint64_t sharedBytes = 0;
  for (const auto& [context, users] : roster_.contexts()) {
    if (users.empty() && context->entry.id() == id) figures = context->activity.figures();
    if (users.contains(id)) sharedBytes += context->activity.figures().stateBytes / users.size();
    if (context->inputs.isCaughtUp()) continue;
    const Position reached = context->inputs.reached();
    behindAt = behindAt ? feed::earliest(*behindAt, reached) : reached;
  }
  figures.stateBytes += sharedBytes;
  if (behindAt) figures.behindAt = *behindAt;
  return figures;
}

std::map<delta::OperatorId, std::string> Group::sharing(StreamId id) const {
  const std::lock_guard lock(notesMutex_);
  const auto found = notes_.find(id);
  return found == notes_.end() ? std::map<delta::OperatorId, std::string>{} : found->second;
}

bool Group::has(StreamId id) const {
  return std::ranges::any_of(roster_.contexts(), [&](const Roster::Listed& listed) {
    return listed.users.empty() && listed.context->entry.id() == id;
  });
}

}  // namespace domino::stream
