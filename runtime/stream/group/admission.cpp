#include "runtime/stream/group/admission.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "runtime/catalog/membership.h"
#include "runtime/server/errors.h"

namespace domino::stream {
namespace {

using Unit = JointRun::Unit;

template <typename Object>
std::shared_ptr<Object> borrowed(Object& object) {
  return {std::shared_ptr<void>(), &object};
}

/// For as long as the result lives, the stream's steps are left to a JointRun.
auto makeJoint(Context& context) {
  return absl::Cleanup(
      [&context, before = std::exchange(context.isJoint, true)] { context.isJoint = before; });
}

}  // namespace

Admission::Admission(std::shared_ptr<Group> group, Context& entrant)
    : group_(std::move(group)),
      alone_(group_->admitting_),
      entrant_(entrant),
      id_(entrant.entry.id()),
      replaced_(entrant.record().replaces.value_or(0)) {
  group_->persist(id_, false, [&] {
    if (!group_->run_) group_->requireRunning(replaced_, {.omitted = replaced_});
    JointRun& run = *group_->run_;
    wiring_ = wiringWithEntrant();
    if (!group_->isFresh_ && !run.isSealed()) run.checkpoint();
    for (const Unit& unit : run.units()) {
      if (unit.part != 0) stores_[unit.part] = storeOf(unit);
    }
    // Such a run cannot step.
    if (run.units().empty() || (replaced_ != 0 && run.find(replaced_) == nullptr)) group_->run_.reset();
    group_->isAdmitting_ = true;
  });
}

Admission::~Admission() {
  parts_.clear();
  group_->isAdmitting_ = false;
  group_->reload();
}

Wiring Admission::wiringWithEntrant() {
  std::vector<Context*> members = group_->roster_.planned(replaced_);
  members.push_back(&entrant_);
  std::ranges::sort(members, {}, [](Context* member) { return member->entry.id(); });
  return wire(members);
}

Unit Admission::unitOf(std::shared_ptr<Runner> runner) {
  return {borrowed(entrant_), std::move(runner)};
}

// What ends the entrant's work ends this part's.
std::shared_ptr<Context> Admission::makePart(const Wiring::Part& part) {
  return group_->roster_.makePart(part, [this] { return entrant_.activity.isWanted(); });
}

void Admission::computeParts() {
  try {
    for (const auto& [digest, part] : wiring_.parts) {
      if (!stores_.contains(digest) &&
          !(isNew_ && std::ranges::count(part.links, id_, &Wiring::Link::reader) > 0))
        parts_.push_back(computePart(makePart(part), digest, /*withOutput=*/false));
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    // The group computes what is missing, and finds who is at fault.
    entrant_.activity.showWait(server::asFailure(error).summary);
  }
}

void Admission::admitNew(const Caller& caller) {
  isNew_ = true;
  computeParts();
  const auto joint = makeJoint(entrant_);
  entrant_.compiled().leaveOut(wiring_.rootsOf(id_));
  StreamId culprit = 0;
  JointRun filling(culprit);
  for (const auto& [digest, part] : wiring_.parts) {
    std::vector<Wiring::Link> links = part.links;
    std::erase_if(links, [&](const Wiring::Link& link) { return link.reader != id_; });
    if (links.empty()) continue;
    std::optional<Unit> unit;
    if (stores_.contains(digest)) unit = copyPart(makePart(part), digest, stores_.at(digest));
    if (!unit) unit = computePart(makePart(part), digest, /*withOutput=*/true);
    unit->links = std::move(links);
    filling.units().push_back(std::move(*unit));
  }
  filling.units().push_back(unitOf(ServerActions(entrant_).backfilled(caller)));
  // The second step has what came during the first, so that the group has little to wait for.
  for (int step = 0; step < 2; ++step) {
    filling.seal(entrant_.awaitPresent());
    for (int attempt = 0; !filling.commit(); ++attempt) entrant_.activity.backOff(attempt);
  }
  filling.checkpoint();
  Unit own = std::move(filling.units().back());
  filling.units().pop_back();
  parts_.splice(parts_.end(), filling.units());
  inTurn([&] {
    sealWith(std::move(own));
    commitEntry();
  });
}

void Admission::admit() {
  group_->persist(id_, false, [&] {
    if (!entrant_.load()) throw server::StreamDropped();
    // The outcome of an earlier commit may have been unknown.
    if (!entrant_.record().group.empty()) return static_cast<void>(group_->load());
    std::shared_ptr<Runner> runner = ServerActions(entrant_).resume();
    if (!runner || entrant_.record().state != catalog::State::Running)
      throw pg::Error("the stream has changed while it joined its group", "55000", "", "Try again.");
    runner->pipeline().replayWithOutput();
    sealWith(unitOf(std::move(runner)));
    commitEntry();
  });
}

void Admission::admitDraft(Runner& draft, const Switch& switchTo) {
  const auto joint = makeJoint(entrant_);
  inTurn([&] {
    group_->close();
    sealWith(unitOf(borrowed(draft)));
    JointRun& run = *group_->run_;
    switchTo(*run.find(id_)->step, [&](pg::Connection& connection) {
      run.write(connection, id_);
      catalog::setGroup(connection, id_, group_->name());
    });
    finish();
  });
}

void Admission::inTurn(const std::function<void()>& work) {
  const Group::Turn turn(*group_, /*interrupts=*/false);
  try {
    group_->storeFailure();
    work();
  } catch (const std::exception& error) {
    group_->recoverFrom(error);
    group_->rethrowFor(id_, error);
  }
}

void Admission::sealWith(Unit entrant) {
  Group& group = *group_;
  group.requireRunning(replaced_, {.omitted = replaced_});
  if (group.run_->isSealed()) group.commitUpTo(group.run_->position());
  group.requireRunning(replaced_, {.omitted = replaced_});
  JointRun& run = *group.run_;
  group.isFresh_ = true;
  if (replaced_ != 0) retractReplaced();
  const Wiring wiring = wiringWithEntrant();

  // Between the entrant and the members, the WAL has what was committed, and this step's changes are relayed.
  std::list<Unit>& units = run.units();
  units.push_back(std::move(entrant));
  for (const StreamId id : wiring.order) {
    const auto unit = std::ranges::find_if(units, [&](const Unit& one) { return &one == run.find(id); });
    unit->links = wiring.links.at(id);
    units.splice(units.end(), units, unit);
  }
  // Of two parts with one digest, the checkpoint names the later.
  units.splice(units.begin(), parts_);
  run.seal(group.present());
}

// The members that read it then get the draft's whole result.
void Admission::retractReplaced() {
  const Wiring wiring = wire(group_->roster_.planned());
  if (!wiring.links.contains(replaced_) || wiring.links.at(replaced_).empty()) return;
  Unit old{group_->roster_.members().at(replaced_).context, nullptr, wiring.links.at(replaced_)};
  state::NetBuffer rows(entrant_.resources.state);
  {
    const auto connection = entrant_.resources.target.acquire();
    sink::Sink(*connection, replaced_, old.context->plan()).readPresent(*connection, rows);
  }
  group_->run_->relay(old, rows);
}

void Admission::commitEntry() {
  const auto connection = entrant_.resources.target.acquire();
  pg::Transaction transaction(*connection);
  group_->run_->write(*connection, 0);
  catalog::setGroup(*connection, id_, group_->name());
  transaction.commit();
  finish();
}

void Admission::finish() {
  Group& group = *group_;
  group.roster_.enrol(id_);
  group.run_->acknowledge(/*wasWritten=*/true);
  group.run_->checkpoint();
  group.roster_.resources().state.sync();
  group.isOpen_ = false;
  group.isHeld_ = false;
  group.run_.reset();
}

}  // namespace domino::stream
