#include "runtime/stream/group/opening.h"

#include <algorithm>

#include "runtime/stream/rebuild.h"
#include "runtime/stream/table_scan.h"
#include "runtime/system/retry.h"

namespace domino::stream {
namespace {

using Unit = JointRun::Unit;

class Opener {
 public:
  Opener(Roster& roster, const Wiring& wiring, Opening opening, StreamId& culprit)
      : roster_(roster), wiring_(wiring), opening_(opening), culprit_(culprit) {}

  bool open(JointRun& run) {
    listUnits();
    for (Unit& unit : units_) {
      if (unit.part == 0) resumeMember(unit);
    }
    for (Unit& unit : units_) {
      if (unit.part != 0) resumePart(unit);
    }
    while (closeMisfits()) continue;

    // Those that are computed read the tables as they are, so they must not get what is replayed.
    for (const Unit& unit : units_) {
      if (unit.runner) run.units().push_back({unit.context, unit.runner, unit.links, unit.part});
    }
    run.replay();
    const bool computes = run.units().size() < units_.size();
    for (Unit& unit : units_) {
      culprit_ = unit.context->entry.id();
      if (!unit.runner) compute(unit);
    }
    if (!std::ranges::all_of(units_, [](const Unit& unit) { return unit.runner != nullptr; }))
      throw TryAgain("a member that has failed");
    run.units() = std::move(units_);
    return computes;
  }

 private:
  void listUnits() {
    std::vector<Roster::Listed> listed;
    for (const auto& [digest, part] : wiring_.parts) {
      Unit& unit = units_.emplace_back(Unit{roster_.makePart(part), nullptr, part.links, digest});
      std::erase_if(unit.links, [&](const Wiring::Link& link) { return link.reader == opening_.omitted; });
      listed.push_back({unit.context});
      for (const Wiring::Link& link : part.links) listed.back().users.insert(link.reader);
    }
    roster_.setParts(std::move(listed));
    for (const StreamId id : wiring_.order) {
      if (id == opening_.omitted) continue;
      const std::shared_ptr<Context>& context = roster_.members().at(id).context;
      context->compiled().leaveOut(wiring_.rootsOf(id));
      context->relayed = wiring_.relayedOf(id);
      members_[id] = &units_.emplace_back(Unit{context, nullptr, wiring_.links.at(id)});
    }
    for (Unit& unit : units_)
      std::erase_if(unit.links, [&](const Wiring::Link& link) { return !members_.contains(link.reader); });
  }

  void resumeMember(Unit& unit) {
    const StreamId id = culprit_ = unit.context->entry.id();
    Member& member = roster_.members().at(id);
    if (!member.damage && id != opening_.refreshed) unit.runner = member.actions.resume();
    if (unit.runner && unit.runner->pipeline().isReplaying() && readsOmitted(id)) unit.runner.reset();
    if (unit.runner) unit.runner->noteStandstill();
  }

  bool readsOmitted(StreamId id) const {
    const auto links = wiring_.links.find(opening_.omitted);
    return links != wiring_.links.end() && std::ranges::count(links->second, id, &Wiring::Link::reader) > 0;
  }

  void resumePart(Unit& unit) {
    if (unit.links.empty()) return;
    const std::shared_ptr<Runner>& user = members_.at(unit.links.front().reader)->runner;
    if (!user) return;
    const Checkpoint::Joint joint = user->pipeline().joint();
    const auto generation = joint.parts.find(unit.part);
    if (generation == joint.parts.end()) return;
    unit.runner = std::make_shared<Runner>(*unit.context, generation->second);
    if (!unit.runner->pipeline().resume()) unit.runner.reset();
  }

  /// A reader goes on only from the same checkpoint as what it reads. And only while a part is computed does
  /// it give all its rows, which a reader that starts anew needs. Gives whether it closed any.
  bool closeMisfits() {
    bool closed = false;
    for (Unit& unit : units_) {
      for (const Wiring::Link& link : unit.links) {
        std::shared_ptr<Runner>& reader = members_.at(link.reader)->runner;
        const int64_t stamp = unit.runner ? unit.runner->pipeline().joint().stamp : 0;
        if (reader && stamp != 0 && reader->pipeline().joint().stamp == stamp) continue;
        closed |= std::exchange(reader, nullptr) != nullptr;
        if (unit.part != 0) closed |= std::exchange(unit.runner, nullptr) != nullptr;
      }
    }
    return closed;
  }

  void compute(Unit& unit) {
    if (unit.part != 0) {
      unit.runner = computePart(unit.context, unit.part, /*withOutput=*/true).runner;
      return;
    }
    Member& member = roster_.members().at(unit.context->entry.id());
    const catalog::StreamRecord& record = member.record();
    // A REFRESH that came while the group was held has left it a position, and no generation.
    const bool awaitsRefresh =
        record.generation == 0 && feed::placeIn(record.position(), catalog::kLocalSource) != 0;
    unit.runner = record.id == opening_.refreshed || awaitsRefresh ? member.actions.refreshed(member.caller)
                  : record.generation == 0                         ? member.actions.backfilled(member.caller)
                                           : member.actions.repaired(member.damage, member.caller);
  }

  Roster& roster_;
  const Wiring& wiring_;
  const Opening opening_;
  StreamId& culprit_;
  std::list<Unit> units_;
  std::map<StreamId, Unit*> members_;
};

}  // namespace

bool openGroup(Roster& roster, const Wiring& wiring, Opening opening, JointRun& run, StreamId& culprit) {
  return Opener(roster, wiring, opening, culprit).open(run);
}

Unit computePart(std::shared_ptr<Context> context, uint64_t digest, bool withOutput) {
  TableScan scan(*context, {});
  auto runner = std::make_shared<Runner>(*context, uniqueNumber());
  Pipeline& pipeline = runner->pipeline();
  pipeline.output().discard(!withOutput);
  followSnapshots(*context, *runner, scan.read(pipeline.dataflow(), {.withStreamedRows = true}));
  pipeline.output().discard(false);
  return {std::move(context), std::move(runner), {}, digest};
}

std::optional<Unit> copyPart(std::shared_ptr<Context> context, uint64_t digest, const std::string& store) {
  const int64_t generation = uniqueNumber();
  context->resources.state.copy(store, context->generations.open(generation),
                                [&] { context->activity.poll(); });
  // The tables are now no earlier than the copy.
  if (!context->entry.read()) return std::nullopt;
  auto runner = std::make_shared<Runner>(*context, generation);
  Pipeline& pipeline = runner->pipeline();
  if (!pipeline.resume()) return std::nullopt;
  context->awaitPresent();
  pipeline.apply(context->record().position());
  pipeline.dataflow().giveResult();
  return Unit{std::move(context), std::move(runner), {}, digest};
}

std::string storeOf(const Unit& unit) {
  return unit.context->generations.open(unit.runner->pipeline().generation());
}

void dropUnusedState(Roster& roster, JointRun& run) {
  const std::string prefix = partsPrefix(roster.resources(), roster.name());
  std::set<std::string> used;
  for (Unit& unit : run.units()) {
    Pipeline& pipeline = unit.runner->pipeline();
    if (unit.part != 0) used.insert(storeOf(unit));
    for (const delta::StateId id : unit.context->compiled().idleStateIds()) pipeline.store().discard(id);
  }
  state::Database& state = roster.resources().state;
  for (const std::string& store : state.stores()) {
    if (store.starts_with(prefix) && !used.contains(store)) state.drop(store);
  }
}

}  // namespace domino::stream
