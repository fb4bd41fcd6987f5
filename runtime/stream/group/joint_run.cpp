#include "runtime/stream/group/joint_run.h"

#include <algorithm>
#include <map>

#include "runtime/server/errors.h"
#include "runtime/stream/group/relay.h"

namespace domino::stream {
namespace {

/// A step takes about this much of a TLog at most.
constexpr uint64_t kMostBytes = 64 << 20;
/// From this many rows on, a batch repays waking other workers for its readers.
constexpr uint32_t kLeastSharedRows = 500;

}  // namespace

JointRun::Unit* JointRun::find(StreamId id) {
  const auto found = std::ranges::find_if(
      units_, [&](const Unit& unit) { return unit.part == 0 && unit.context->entry.id() == id; });
  return found == units_.end() ? nullptr : &*found;
}

void JointRun::relay(Unit& unit, state::NetBuffer& rows) {
  if (unit.links.empty() || rows.empty()) return;
  std::map<Unit*, std::vector<const Wiring::Link*>> linksByReader;
  for (const Wiring::Link& link : unit.links) {
    if (Unit* reader = find(link.reader)) linksByReader[reader].push_back(&link);
  }
  const std::vector readers(linksByReader.begin(), linksByReader.end());
  forEachBatch(unit.context->plan(), rows, [&](const kernel::Batch& batch) {
    std::vector<std::exception_ptr> failures(readers.size());
    const auto give = [&](size_t i) {
      try {
        for (const Wiring::Link* link : readers[i].second)
          readers[i].first->runner->pipeline().take(link->source, selectColumns(batch, link->places));
      } catch (...) {
        failures[i] = std::current_exception();
      }
    };
    if (batch.rows >= kLeastSharedRows) {
      unit.context->resources.share(readers.size(), give);
    } else {
      for (size_t i = 0; i < readers.size(); ++i) give(i);
    }
    for (size_t i = 0; i < readers.size(); ++i) {
      if (!failures[i]) continue;
      culprit_ = readers[i].first->context->entry.id();
      std::rethrow_exception(failures[i]);
    }
  });
}

void JointRun::replay() {
  forEachUnit([&](Unit& unit) {
    step::Changes replayed = unit.runner->pipeline().replayWithOutput();
    relay(unit, replayed.rows);
  });
}

Position JointRun::nextStop(const Position& end) const {
  Position stop = end;
  const Position from = position();
  for (feed::Input& input : units_.front().context->inputs.all()) {
    const tlog::Log& log = input.feed.log();
    pg::Lsn& place = stop.at(input.feed.source());
    tlog::Log::Reader reader(log, std::max(from.at(input.feed.source()), log.begin()));
    uint64_t bytes = 0;
    for (auto tick = reader.next(); tick && tick->end < place; tick = reader.next()) {
      for (const tlog::Frame& frame : tick->frames) bytes += frame.size;
      if (bytes > kMostBytes) place = tick->end;
    }
  }
  return feed::latest(stop, from);
}

void JointRun::levelClocks() {
  std::optional<int64_t> latest;
  for (Unit& unit : units_) latest = std::max(latest, unit.runner->pipeline().dataflow().clock());
  if (latest) forEachUnit([&](Unit& unit) { unit.runner->pipeline().dataflow().moveClock(*latest); });
}

void JointRun::seal(const Position& to) {
  // A unit that was just built may be further on.
  const Position common = feed::latest(to, position());
  forEachUnit([&](Unit& unit) {
    unit.context->slotHold.acquire();
    unit.runner->pipeline().apply(common);
  });
  levelClocks();
  int64_t lastCommit = 0;
  for (const Unit& unit : units_) lastCommit = std::max(lastCommit, unit.runner->pipeline().lastCommit());
  for (const Unit& unit : units_) unit.runner->pipeline().noteCommit(lastCommit);
  forEachUnit([&](Unit& unit) { relay(unit, unit.step.emplace(unit.runner->sealEnding()).changes.rows); });
  isSealed_ = true;
}

bool JointRun::commit() {
  const auto isDue = [](const Unit& unit) { return unit.part == 0 && !unit.step->advanceRequests.empty(); };
  const bool writes = std::ranges::any_of(units_, isDue);
  while (writes) try {
      const auto connection = units_.front().context->resources.target.acquire();
      pg::Transaction transaction(*connection);
      write(*connection, 0);
      if (std::ranges::none_of(
              units_, [](const Unit& unit) { return unit.part == 0 && unit.runner->needsFlush(*unit.step); }))
        connection->execute("SET LOCAL synchronous_commit = off");
      transaction.commit();
      break;
    } catch (const pg::Error& error) {
      if (server::isLockWait(error)) return false;
      Unit* failed = find(culprit_);
      if (failed == nullptr) throw;
      failed->runner->writer().adaptTo(error);
    }
  acknowledge(writes);
  return true;
}

void JointRun::write(pg::Connection& connection, StreamId except) {
  forEachUnit([&](Unit& unit) {
    if (unit.part != 0 || unit.context->entry.id() == except) return;
    unit.step->advanceRequests = unit.context->entry.requestsFor(unit.step->advance);
    unit.runner->writer().writeIn(connection, *unit.step);
  });
}

void JointRun::acknowledge(bool wasWritten) {
  forEachUnit([&](Unit& unit) {
    unit.runner->acknowledgeJointly(*unit.step, wasWritten, std::exchange(unit.spent, {}));
    unit.step.reset();
  });
  isSealed_ = false;
}

void JointRun::checkpoint() {
  Checkpoint::Joint joint{uniqueNumber()};
  for (const Unit& unit : units_) {
    if (unit.part != 0) joint.parts[unit.part] = unit.runner->pipeline().generation();
  }
  forEachUnit([&](Unit& unit) { unit.runner->checkpointJointly(joint); });
}

Position JointRun::position() const {
  Position latest;
  for (const Unit& unit : units_) {
    const Position own = unit.runner->pipeline().position();
    latest = latest.empty() ? own : feed::latest(latest, own);
  }
  return latest;
}

feed::Spans JointRun::uncommitted() const {
  feed::Spans all;
  for (const Unit& unit : units_) {
    for (const auto& [source, span] : unit.runner->uncommitted()) all[source].add(span);
  }
  return all;
}

bool JointRun::isCaughtUp() const {
  return std::ranges::all_of(units_, [](const Unit& unit) { return unit.context->inputs.isCaughtUp(); });
}

}  // namespace domino::stream
