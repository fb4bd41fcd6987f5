// What the commands for a member do to its group.
#include <fmt/core.h>

#include <thread>

#include "ir/one_of.h"
#include "ir/walk.h"
#include "runtime/catalog/clocks.h"
#include "runtime/catalog/membership.h"
#include "runtime/server/errors.h"
#include "runtime/stream/group/group.h"
#include "runtime/stream/planning.h"

namespace domino::stream {

using namespace command;
using catalog::State;

Reply Group::execute(StreamId id, const Command& command) {
  Reply reply;
  std::visit(
      ir::Overloaded{[&](const Pause&) { persist(id, true, [&] { pause(id); }); },
                     [&](const Resume& one) { persist(id, false, [&] { resume(id, one.request); }); },
                     [&](const Refresh& one) { persist(id, false, [&] { refresh(id, one); }); },
                     [&](const Settle&) { persist(id, false, [&] { settle(); }); },
                     [&](const Audit& audit) {
                       persist(id, false, [&] {
                         settle();
                         reply = loaded(id).actions.audit({audit.request});
                       });
                     },
                     [&](const OpenSnapshots& open) {
                       persist(id, false, [&] { openSnapshots(id, open.connections); });
                     },
                     [&](const Explain& explain) { reply = operatorFigures(id, explain.plannedRevision); },
                     [&](const Suspend&) {
                       const Turn turn(*this, /*interrupts=*/true);
                       ++suspensions_;
                     },
                     [&](const ir::OneOf<Retire, DropState> auto&) { persist(id, true, [&] { load(); }); },
                     [&](const ir::OneOf<Backfill, Replace, Reload> auto&) { reload(); }},
      command);
  return reply;
}

void Group::persist(StreamId id, bool interrupts, const std::function<void()>& work) {
  for (int attempt = 0;; ++attempt) {
    {
      const Turn turn(*this, interrupts);
      try {
        storeFailure();
        search_.reset();
        return work();
      } catch (const std::exception& error) {
        if (!recoverFrom(error)) rethrowFor(id, error);
      }
    }
    if (roster_.resources().stopping.stop_requested()) throw Interrupted();
    std::this_thread::sleep_for(delayAfter(attempt));
  }
}

Member& Group::loaded(StreamId id) {
  load(id);
  const auto found = roster_.members().find(id);
  if (found == roster_.members().end())
    throw pg::Error("the stream was dropped, or has left its group", "42P01");
  return found->second;
}

void Group::requireRunning(StreamId except, Opening opening) {
  if (mustReload_.exchange(false)) close();
  if (run_) return;
  load(except);
  if (const Member* holder = roster_.holder(except)) {
    culprit_ = 0;
    throw pg::Error(fmt::format("group {} is held by stream {}, which is {}", name(), holder->record().name,
                                catalog::nameOf(holder->record().state)),
                    "55000", "", "RESUME that stream, or take it out with SET (stream_group = none).");
  }
  open(opening);
}

void Group::pause(StreamId id) {
  Member& member = loaded(id);
  if (member.record().state == State::Running) member.actions.setState(State::Paused, std::nullopt);
  load();
}

void Group::resume(StreamId id, int64_t request) {
  Member& member = loaded(id);
  const catalog::StreamRecord before = member.record();
  if (before.state == State::Running) return;
  member.caller = resumerOf(before, request);
  if (member.caller.acceptsLatePartitions) member.actions.publishSources(member.caller);
  const auto goOn = [&] {
    member.actions.setState(State::Running, std::nullopt);
    load();
  };
  if (roster_.holder(id) != nullptr && !before.isSevered()) return goOn();
  try {
    requireRunning(id);
    run_->find(id)->runner->endAs({State::Running}, member.caller);
    isFresh_ = true;
    catalog::moveClocks(*roster_.resources().catalog.acquire(), {id});
    commitUpTo(present());
  } catch (const pg::Error& error) {
    if (server::isTransient(error) || (server::is<server::Drift>(error) && !before.hasHistory)) throw;
    run_.reset();
    // The group goes on as far as it can, and then the member that is at fault fails.
    if ((before.state == State::Paused || culprit_ != id) && !before.isSevered()) return goOn();
    member.actions.setState(State::Failed, server::asFailure(error));
    throw;
  }
  if (const auto& failure = member.record().failure)
    throw pg::Error(fmt::format("stream {} has failed: {}", before.name, failure->summary), "55000");
}

void Group::refresh(StreamId id, const Refresh& refresh) {
  // Only the old state knows what a dropped partition held.
  if (const Member& member = loaded(id);
      member.record().hasHistory && !refresh.discardsHistory && roster_.holder() == nullptr)
    settle();
  Member& member = loaded(id);
  // Members that only a REFRESH can mend would otherwise each wait for the other.
  if (member.record().isSevered() && roster_.holder(id) != nullptr &&
      (refresh.discardsHistory || !member.record().hasHistory)) {
    replan(*member.context, /*discardsHistory=*/true);
    catalog::awaitRefresh(*roster_.resources().catalog.acquire(), id, refresh.request);
    return static_cast<void>(load());
  }
  member.caller = {.request = refresh.request, .discardsHistory = refresh.discardsHistory};
  requireRunning(id, {.refreshed = id});
  commitUpTo(present());
}

void Group::settle() {
  requireRunning();
  commitUpTo(present());
  close();
}

void Group::dismiss(StreamId id) {
  persist(id, true, [&] {
    close();
    catalog::setGroup(*roster_.resources().catalog.acquire(), id, "");
    load();
  });
}

// The sources' snapshot must see just the transactions that the member has taken. One that reads a member is
// compared with that one's table, so its snapshot must also be later than the commit.
void Group::openSnapshots(StreamId id, const SnapshotConnections& connections) {
  constexpr int kAttempts = 200;
  requireRunning();
  commitUpTo(present());
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    requireRunning();
    const JointRun::Unit* member = run_->find(id);
    if (member == nullptr) throw pg::Error("the stream was dropped, or has left its group", "42P01");
    const bool readsMember = !member->context->relayed.empty();
    const Position from = run_->position();
    Position frontier;
    for (const auto& [source, connection] : connections.sources) {
      const pg::Visibility visibility = beginSnapshot(*connection);
      feed::Intake::Frontier all{from.at(source), present().at(source)};
      for (JointRun::Unit& unit : run_->units()) {
        const bool feedsIt = unit.part != 0 && std::ranges::count(unit.links, id, &Wiring::Link::reader) > 0;
        if (&unit != member && !feedsIt) continue;
        unit.runner->pipeline().cursors().at(source).intake().narrow(all, visibility, from.at(source),
                                                                     present().at(source));
      }
      if (all.afterSeen <= all.firstUnseen) frontier[source] = all.afterSeen;
    }
    if (frontier.size() < connections.sources.size()) continue;
    if (frontier != from) commitUpTo(frontier);
    if (frontier != from && readsMember) continue;
    beginSnapshot(*connections.table);
    return;
  }
  throw pg::Error("it reads both a member of its group and a table that never holds still", "55000");
}

Reply Group::operatorFigures(StreamId id, int plannedRevision) {
  ++waiting_;
  std::unique_lock turn(turn_, std::chrono::seconds(2));
  --waiting_;
  Reply reply;
  const JointRun::Unit* member = turn && run_ ? run_->find(id) : nullptr;
  if (member != nullptr && member->context->record().plannedRevision == plannedRevision) {
    std::vector<OperatorFigures> figures = member->runner->operatorFigures();
    const std::set<delta::OperatorId> needed = delta::neededWithout(member->context->plan(), {});
    for (delta::OperatorId op = 0; op + 1 < figures.size(); ++op) {
      if (!needed.contains(op)) figures[op] = {};
    }
    for (const JointRun::Unit& unit : run_->units()) {
      for (const Wiring::Link& link : unit.links) {
        if (unit.part == 0 || link.reader != id) continue;
        figures[link.source].stateBytes = unit.runner->pipeline().store().approximateBytes();
        for (const OperatorFigures& shared : unit.runner->operatorFigures())
          figures[link.source].seconds += shared.seconds;
      }
    }
    reply = std::move(figures);
  }
  if (turn) turn.unlock();
  wakeAtOnce_();
  return reply;
}

}  // namespace domino::stream
