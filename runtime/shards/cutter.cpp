#include "runtime/shards/cutter.h"

#include <algorithm>

namespace domino::shards {
namespace {

using namespace std::chrono_literals;

/// A cut takes about this much of each spool at most.
constexpr uint64_t kUsualLimit = 4 << 20;
/// The other parts of a transaction mostly come within this time.
constexpr auto kUsualDelay = 15ms;
constexpr auto kLongDelay = 200ms;

}  // namespace

void Cutter::setDemand(std::shared_ptr<const Demand> demand, Round round) {
  demand_ = std::move(demand);
  demandRound_ = round;
}

Router* Cutter::coordinator() {
  for (auto& [id, track] : tracks_) {
    if (track.router().group == 0) return &track.router();
  }
  return nullptr;
}

bool Cutter::read() {
  bool hasMore = false;
  for (auto& [id, track] : tracks_) hasMore |= track.read(round_, std::max(limit_, kUsualLimit));
  return hasMore;
}

Cutter::Outcome Cutter::cut(const std::set<NodeId>& nodes) {
  Outcome outcome;
  CutBuilder builder(demand_->needs, coordinator());
  std::map<int, Track*> citus;
  for (const NodeId id : nodes) {
    Track& track = tracks_.at(id);
    if (track.router().isCitus()) {
      citus[track.router().group] = &track;
    } else {
      choose({{0, &track}}, builder, outcome);
    }
  }
  // Only the coordinator tells which table a shard belongs to.
  if (citus.contains(0) && citus.at(0)->epoch() != 0) choose(citus, builder, outcome);
  outcome.isWritten = store(builder);
  return outcome;
}

void Cutter::choose(const std::map<int, Track*>& tracks, CutBuilder& builder, Outcome& outcome) {
  Backlogs backlogs;
  for (const auto& [group, track] : tracks) {
    track->classify(coordinator(), demand_->needs);
    backlogs[group] = &track->backlog();
  }
  const auto at = [&](Place place) -> const Transaction& {
    return backlogs.at(place.group)->transactions[place.index];
  };
  const Choice choice = chooseCut(backlogs, demandRound_);
  for (const std::vector<Place>& step : choice.steps) {
    std::vector<CutBuilder::Part> parts;
    for (const Place place : step)
      parts.push_back({tracks.at(place.group)->router(), tracks.at(place.group)->epoch(), at(place)});
    builder.add(parts);
  }
  for (const Place place : choice.waiting) {
    const Transaction& one = at(place);
    outcome.waits = true;
    const auto waited = std::chrono::steady_clock::now() - one.readAt;
    if (one.round >= demandRound_ && (one.isHeld || waited > kLongDelay))
      outcome.need = Outcome::Need::Survey;
    if (one.round >= round_ && waited > kUsualDelay)
      outcome.need = std::max(outcome.need, Outcome::Need::Markers);
  }
  // What the first transactions wait for may lie further on, unless it is on a node that is away.
  if (tracks.size() > 1) {
    const bool isStuck = choice.taken.empty() && !choice.waiting.empty();
    const bool areAllUp = std::ranges::none_of(
        tracks, [](const auto& entry) { return entry.second->node().status().error.has_value(); });
    limit_ = !isStuck ? 0 : areAllUp ? std::max(limit_, kUsualLimit) + kUsualLimit : limit_;
  }

  std::map<int, std::set<size_t>> taken;
  for (const Place place : choice.taken) taken[place.group].insert(place.index);
  for (const auto& [group, track] : tracks) {
    track->remove(taken[group]);
    track->tellHarm(builder, coordinator(), demand_->needs);
  }
}

bool Cutter::store(const CutBuilder& builder) {
  std::vector<pg::Connection::Request> requests;
  std::vector<Track*> stored;
  const bool reroutes =
      std::ranges::any_of(tracks_, [](auto& entry) { return entry.second.router().hasChanged; });
  for (auto& [id, track] : tracks_) {
    if (track.hasUntoldHarm()) continue;
    if (std::optional<pg::Connection::Request> request = track.advance(reroutes || !builder.empty())) {
      requests.push_back(std::move(*request));
      stored.push_back(&track);
    }
  }
  if (!builder.empty()) requests.push_back(catalog::emitCut(formatCut(builder.cut())));
  if (!requests.empty()) catalog_.acquire()->pipeline(requests);
  for (Track* track : stored) track->noteStored();
  return !builder.empty();
}

void Cutter::release() {
  const auto connection = catalog_.acquire();
  std::map<NodeId, catalog::NodeRecord> records;
  for (const auto& [id, track] : tracks_) records[id] = track.stored();
  releases_.emplace_back(pg::parseLsn(connection->prepared("SELECT pg_current_wal_flush_lsn()").view(0, 0)),
                         std::move(records));
  const Lsn confirmed = catalog::leastConfirmed(*connection);
  for (; !releases_.empty() && releases_.front().first <= confirmed; releases_.pop_front()) {
    for (const auto& [id, record] : releases_.front().second) {
      if (tracks_.contains(id)) tracks_.at(id).node().release(record.epoch, record.resumesAt());
    }
  }
}

}  // namespace domino::shards
