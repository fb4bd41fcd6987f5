#include "runtime/shards/track.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/shards/cut/spool.h"
#include "runtime/system/logging.h"

namespace domino::shards {
namespace {

/// A position is stored without a cut once it has passed so much WAL, which the node may then free.
constexpr Lsn kIdleStride = 1 << 20;

bool isPrepare(const Transaction& one) {
  return one.kind == Transaction::Kind::Prepare;
}

}  // namespace

Track::Track(std::shared_ptr<Node> node, const catalog::NodeAddress& address, catalog::NodeRecord record)
    : node_(std::move(node)), address_(address), record_(std::move(record)), readTo_(record_.resumesAt()) {
  router_.emplace(address, parseRoutes(std::exchange(record_.routes, "")));
  stored_ = record_;
}

void Track::begin(Node::Start start) {
  gap_ = gap_.value_or(false) || record_.position != 0;
  record_ = {.epoch = start.epoch, .position = start.position};
  Routes routes = std::move(router_->routes);
  routes.placements = std::move(start.placements);
  router_.emplace(address_, std::move(routes)).hasChanged = true;
  readTo_ = start.position;
  backlog_.transactions.clear();
  markers_.clear();
  surveyed_.position = 0;
}

void Track::takeSurvey(Survey survey, Node::Marker marker) {
  Routes& routes = router_->routes;
  for (auto& [table, facts] : survey.facts) {
    Facts known = routes.survey.facts[table];
    harms_[table] = std::max(harms_[table], updateFacts(known, std::move(facts)));
    facts = std::move(known);
  }
  std::ranges::copy(routes.survey.links, std::back_inserter(routes.retired));
  std::erase_if(routes.retired, [&](const Link& old) {
    return std::ranges::any_of(
        survey.links, [&](const Link& link) { return link.table == old.table && link.leaf == old.leaf; });
  });
  router_->hasChanged |= survey != routes.survey;
  routes.survey = std::move(survey);
  surveyed_ = marker;
}

bool Track::read(const std::atomic<Round>& round, uint64_t limit) try {
  Node::News news = node_->takeNews();
  if (news.start) begin(std::move(*news.start));
  if (news.survey) takeSurvey(std::move(news.survey->first), news.survey->second);
  markers_.insert(markers_.end(), news.markers.begin(), news.markers.end());
  spool_ = std::move(news.spool);
  if (!spool_) return false;

  uint64_t bytes = 0;
  for (const Transaction& one : backlog_.transactions) bytes += isPrepare(one) ? 0 : one.bytes;
  Placements& placements = router_->routes.placements;
  const size_t named = placements.shardOfTable.size();
  tlog::Log::Reader reader(*spool_, readTo_);
  for (bool hasMore = true; hasMore && bytes < limit; readTo_ = std::max(readTo_, reader.position())) {
    const std::shared_ptr<const tlog::Tick> tick = reader.next();
    hasMore = tick != nullptr;
    for (Transaction& one :
         tick ? readTransactions(*spool_, *tick, placements) : std::vector<Transaction>{}) {
      one.number = count_++;
      const Lsn lsn = one.commit.lsn;
      if (lsn < readTo_ || (lsn < record_.position && !record_.pending.contains(lsn))) continue;
      one.round = round;
      one.readAt = std::chrono::steady_clock::now();
      bytes += one.bytes;
      backlog_.transactions.push_back(std::move(one));
    }
  }
  router_->hasChanged |= placements.shardOfTable.size() != named;
  for (const Node::Marker& marker : markers_) {
    if (marker.position < readTo_) backlog_.round = marker.round;
  }
  return bytes >= limit;
} catch (const tlog::Gap& gap) {
  logging::warning(fmt::format("there is a gap in the changes from node {}: {}", address_.name, gap.what()));
  node_->abandonSpool();
  spool_.reset();
  return false;
}

void Track::classify(const Router* coordinator, const catalog::Needs& needs) {
  for (Transaction& one : backlog_.transactions) {
    if (router_->isCitus()) {
      one.isOrdered = !one.changes.empty() || !one.events.empty() || !one.truncated.empty() ||
                      std::ranges::any_of(one.tables, [&](Oid table) {
                        return router_->mayBeDimension(table, coordinator, needs);
                      });
      continue;
    }
    const bool isNew = std::ranges::any_of(
        one.tables, [&](Oid table) { return router_->linksOf(table, nullptr, needs).empty(); });
    one.isHeld = isNew && surveyed_.round <= one.round;
    if (!isNew || one.isHeld) continue;
    // A remote partition has come and gone between two surveys.
    for (const Link& link : router_->routes.survey.links) {
      if (!link.isWhole) harms_[link.leaf] = Harm::Lost;
    }
  }
}

void Track::tellHarm(CutBuilder& builder, const Router* coordinator, const catalog::Needs& needs) {
  const bool isCitus = router_->isCitus();
  if (const std::optional<bool> followsEpoch = std::exchange(gap_, std::nullopt)) {
    for (const auto& [oid, leaf] : needs.leaves) {
      if (!isCitus && leaf.server == address_.server) harms_[oid] = Harm::Lost;
    }
    // A new node that has no shards yet has missed nothing.
    if (isCitus && (*followsEpoch || router_->group == 0 || router_->hasNeededShards(*coordinator, needs))) {
      for (const catalog::Needs::Root& root : needs.roots) harms_[root.oid] = Harm::Lost;
    }
  }
  for (const auto& [table, harm] : std::exchange(harms_, {})) {
    const auto leaf = needs.leaves.find(table);
    for (const Oid root : isCitus || leaf == needs.leaves.end() ? std::set{table} : leaf->second.roots)
      builder.harm(root, harm, isCitus);
  }
}

void Track::remove(const std::set<size_t>& taken) {
  std::deque<Transaction> left;
  for (size_t index = 0; index < backlog_.transactions.size(); ++index) {
    Transaction& one = backlog_.transactions[index];
    if (taken.contains(index)) {
      record_.position = std::max(record_.position, one.commit.lsn + 1);
      record_.pending.erase(one.commit.lsn);
    } else {
      left.push_back(std::move(one));
    }
  }
  backlog_.transactions = std::move(left);
  record_.position = std::max(record_.position, frontier());
  for (const std::deque<Transaction>* uncut : {&backlog_.transactions, &aside_}) {
    for (const Transaction& one : *uncut) {
      if (one.commit.lsn < record_.position) record_.pending.insert(one.commit.lsn);
    }
  }
  std::vector<Link>& retired = router_->routes.retired;
  if (retired.empty() || surveyed_.position == 0 || frontier() <= surveyed_.position) return;
  retired.clear();
  router_->hasChanged = true;
}

Lsn Track::frontier() const {
  Lsn end = readTo_;
  for (const std::deque<Transaction>* uncut : {&backlog_.transactions, &aside_}) {
    const auto first = std::ranges::find_if_not(*uncut, isPrepare);
    if (first != uncut->end()) end = std::min(end, first->commit.lsn);
  }
  return end;
}

void Track::setAside(const std::function<bool(tlog::Commit)>& test) {
  for (Transaction& one : std::exchange(backlog_.transactions, {}))
    (test(one.commit) ? aside_ : backlog_.transactions).push_back(std::move(one));
}

void Track::putBack() {
  std::ranges::move(aside_, std::back_inserter(backlog_.transactions));
  aside_.clear();
  std::ranges::sort(backlog_.transactions, {}, &Transaction::number);
}

std::optional<pg::Connection::Request> Track::advance(bool isCut) {
  const bool hasMoved = record_.position != stored_.position || record_.pending != stored_.pending;
  if (!router_->hasChanged && !(isCut && hasMoved) && record_.resumesAt() < stored_.resumesAt() + kIdleStride)
    return std::nullopt;
  catalog::NodeRecord next = record_;
  // The node ends its epoch by itself.
  if (next.epoch == stored_.epoch) next.epoch = 0;
  if (router_->hasChanged) next.routes = formatRoutes(router_->routes);
  return catalog::advanceNode(address_.id, next);
}

void Track::noteStored() {
  router_->hasChanged = false;
  node_->noteCut(stored_ = record_);
}

Round Track::cutRound() {
  for (const Lsn end = frontier(); !markers_.empty() && markers_.front().position < end; markers_.pop_front())
    cutRound_ = markers_.front().round;
  return cutRound_;
}

std::vector<tlog::Commit> Track::recentlyCut() const {
  std::vector<tlog::Commit> commits = spool_->recentCommits();
  std::erase_if(commits, [&](const tlog::Commit& one) {
    return one.lsn >= record_.position || record_.pending.contains(one.lsn);
  });
  return commits;
}

}  // namespace domino::shards
