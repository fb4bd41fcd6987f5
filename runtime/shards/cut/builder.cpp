#include "runtime/shards/cut/builder.h"

#include <algorithm>
#include <utility>

#include "runtime/catalog/sources.h"

namespace domino::shards {
namespace {

bool isDimension(const catalog::Needs& needs, Oid leaf) {
  const auto found = needs.leaves.find(leaf);
  return found != needs.leaves.end() && found->second.isDimension;
}

}  // namespace

std::vector<Link> Router::linksOf(Oid table, const Router* coordinator, const catalog::Needs& needs) {
  std::vector<Link> links;
  if (!isCitus()) {
    for (const std::vector<Link>* some : {&routes.survey.links, &routes.retired})
      std::ranges::copy_if(*some, std::back_inserter(links),
                           [&](const Link& link) { return link.table == table; });
    return links;
  }
  const auto shard = routes.placements.shardOfTable.find(table);
  const auto known = needs.leaves.find(table);
  const bool isLocal = group == 0 && known != needs.leaves.end() && !known->second.isCitus;
  if (shard == routes.placements.shardOfTable.end() || isLocal) {
    // One that is not known may be a partition that has come and gone.
    if (group == 0 && !needs.unread.contains(table)) links.push_back({table, table, {}, /*isWhole=*/true});
    return links;
  }
  if (!counted_) counted_ = routes.placements.countedIn(group);
  const std::map<int64_t, Oid>& leaves = coordinator->routes.placements.leafOfShard;
  if (counted_->contains(shard->second) && leaves.contains(shard->second))
    links.push_back({table, leaves.at(shard->second), routes.survey.types});
  return links;
}

bool Router::mayBeDimension(Oid table, const Router* coordinator, const catalog::Needs& needs) {
  const auto shard = routes.placements.shardOfTable.find(table);
  if (shard == routes.placements.shardOfTable.end())
    return std::ranges::any_of(linksOf(table, coordinator, needs),
                               [&](const Link& link) { return isDimension(needs, link.leaf); });
  const std::map<int64_t, Oid>& leaves = coordinator->routes.placements.leafOfShard;
  return !leaves.contains(shard->second) || isDimension(needs, leaves.at(shard->second));
}

void Router::apply(const CatalogChange& change) {
  routes.placements.apply(change);
  counted_.reset();
  hasChanged = true;
}

bool Router::hasNeededShards(const Router& coordinator, const catalog::Needs& needs) const {
  const std::map<int64_t, Oid>& leaves = coordinator.routes.placements.leafOfShard;
  return std::ranges::any_of(routes.placements.countedIn(group), [&](int64_t shard) {
    return !leaves.contains(shard) || needs.leaves.contains(leaves.at(shard));
  });
}

void CutBuilder::route(const std::vector<Part>& step, Links& links) {
  for (size_t i = 0; i < step.size(); ++i) {
    for (const Oid table : step[i].transaction.tables) {
      if (std::ranges::count(links[i], table, &Link::table) > 0) continue;
      std::ranges::move(step[i].router.linksOf(table, coordinator_, needs_), std::back_inserter(links[i]));
    }
  }
}

void CutBuilder::add(const std::vector<Part>& step) {
  // The transaction that makes or drops a shard may write it too.
  Links links(step.size());
  route(step, links);
  bool reroutes = false;
  for (const Part& part : step) {
    for (const CatalogChange& change : part.transaction.changes) part.router.apply(change);
    reroutes |= !part.transaction.changes.empty();
  }
  if (reroutes) {
    route(step, links);
    sequel_.reset();
  }

  for (size_t i = 0; i < step.size(); ++i) {
    mustEndPassage_ |=
        !step[i].transaction.truncated.empty() ||
        std::ranges::any_of(links[i], [&](const Link& link) { return isDimension(needs_, link.leaf); });
  }
  for (size_t i = 0; i < step.size(); ++i) addTruncations(step[i], links[i]);
  for (size_t i = 0; i < step.size(); ++i) addPiece(step[i], links[i]);
  // A purge lasts to the end of its passage.
  mustEndPassage_ |= std::ranges::count(step.front().transaction.events, catalog::kPurgeEvents) > 0;
  if (reroutes) sequel_.reset();
}

Cut::Passage& CutBuilder::passage(bool isCitus) {
  if (std::exchange(mustEndPassage_, false) || empty() || cut_.passages.back().isCitus != isCitus) {
    cut_.passages.push_back({.isCitus = isCitus});
    sequel_.reset();
  }
  return cut_.passages.back();
}

// Citus truncates all the shards of a table in one transaction.
void CutBuilder::addTruncations(const Part& part, const std::vector<Link>& links) {
  for (const Link& link : links) {
    if (link.isWhole || std::ranges::count(part.transaction.truncated, link.table) == 0) continue;
    Cut::Passage& own = passage(part.router.isCitus());
    if (own.isCitus && !part.transaction.truncatesLate) {
      own.truncated.insert(link.leaf);
    } else {
      own.shrunk.insert(rootsOf(link.leaf).begin(), rootsOf(link.leaf).end());
    }
  }
}

void CutBuilder::addPiece(const Part& part, const std::vector<Link>& links) {
  const Transaction& one = part.transaction;
  const NodeId node = part.router.node;
  std::set<Oid> events;
  for (const Oid table : one.events) {
    if (counts(table)) events.insert(table);
  }
  if (links.empty() && events.empty()) {
    if (sequel_ == std::pair(node, one.number)) ++sequel_->second;
    return;
  }
  std::vector<Cut::Piece>& pieces = passage(part.router.isCitus()).pieces;
  if (sequel_ != std::pair(node, one.number)) pieces.push_back({node, part.epoch, one.commit.lsn});
  sequel_ = {node, one.number + 1};
  Cut::Piece& piece = pieces.back();
  piece.to = one.commit.lsn + 1;
  piece.events.merge(events);
  for (const Link& link : links) {
    const auto [entry, isNew] = linkPlaces_.try_emplace({node, link.table, link.leaf}, cut_.links.size());
    piece.links.insert(entry->second);
    if (!isNew) continue;
    cut_.links.push_back(link);
    cut_.roots.insert(rootsOf(link.leaf).begin(), rootsOf(link.leaf).end());
  }
}

bool CutBuilder::counts(Oid eventTable) const {
  return eventTable == catalog::kPurgeEvents ||
         std::ranges::count(needs_.roots, eventTable, &catalog::Needs::Root::oid) > 0;
}

const std::set<Oid>& CutBuilder::rootsOf(Oid leaf) const {
  static const std::set<Oid> kNone;
  const auto found = needs_.leaves.find(leaf);
  return found == needs_.leaves.end() ? kNone : found->second.roots;
}

void CutBuilder::harm(Oid root, Harm harm, bool isCitus) {
  if (harm == Harm::None) return;
  Cut::Passage& own = passage(isCitus);
  (harm == Harm::Lost ? own.lost : own.shrunk).insert(root);
}

}  // namespace domino::shards
