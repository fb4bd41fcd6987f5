// How a Cluster takes snapshots.
#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>

#include "runtime/server/errors.h"
#include "runtime/shards/cluster.h"

namespace domino::shards {
namespace {

using namespace std::chrono_literals;

constexpr const char* kNodesChanged = "its nodes to hold still";

/// Throws if the node was tried in vain since that round.
void requireUp(const Node& node, Round round) {
  const Node::Status status = node.status();
  if (!status.error || (status.round < round && !status.error->isTransient())) return;
  const std::string message = fmt::format("node {}: {}", status.name, status.error->what());
  if (status.error->isTransient() || status.error->sqlState == "XX000") throw TryAgain(message);
  throw pg::Error("cannot stream from " + message, "55000", "", status.error->hint);
}

/// A transaction of Citus holds a lock on this table from before its first PREPARE until after its last
/// COMMIT PREPARED, unless a crash has cut it short. The savepoint lets go of the lock and keeps the
/// snapshot.
void takeSnapshots(std::list<NodeSnapshot>& nodes) {
  for (NodeSnapshot& node : nodes) {
    node.connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SAVEPOINT locked");
    if (node.isCitus) node.connection.execute("LOCK pg_dist_transaction IN EXCLUSIVE MODE");
  }
  for (NodeSnapshot& node : nodes) {
    const pg::Result taken = node.connection.execute(
        "SELECT pg_current_snapshot(),"
        " EXISTS (SELECT FROM pg_prepared_xacts WHERE gid ~ '^citus_' AND database = current_database())");
    if (node.isCitus && taken.boolean(0, 1)) throw TryAgain("Citus to finish a prepared transaction");
    node.visibility.emplace(taken.view(0, 0));
  }
  for (NodeSnapshot& node : nodes) node.connection.execute("ROLLBACK TO locked; RELEASE locked");
}

std::set<NodeId> nodesOf(const catalog::Needs& needs, const std::set<Oid>& tables) {
  std::set<Oid> servers;
  for (const catalog::Needs::Root& root : needs.roots) {
    if (root.isCitus && tables.contains(root.oid)) servers.insert(0);
  }
  for (const auto& [oid, leaf] : needs.leaves) {
    if (leaf.server == 0 || std::ranges::find_first_of(leaf.roots, tables) == leaf.roots.end()) continue;
    const auto serves = [&, server = leaf.server](const catalog::NodeAddress& node) {
      return node.server == server && !node.readers.empty();
    };
    if (std::ranges::none_of(needs.nodes, serves))
      throw refusal(leaf, "the service's role has no user mapping for its server");
    servers.insert(leaf.server);
  }
  std::set<NodeId> nodes;
  for (const catalog::NodeAddress& node : needs.nodes) {
    if (servers.contains(node.server) && !node.readers.empty()) nodes.insert(node.id);
  }
  return nodes;
}

}  // namespace

Cluster::Nodes Cluster::awaitPresent(const std::set<Oid>& tables, const std::function<void()>& poll) {
  const Round round = requestRound(/*surveys=*/true);
  for (;; std::this_thread::sleep_for(2ms)) {
    poll();
    const std::lock_guard lock(mutex_);
    if (demandRound_ < round) continue;
    Nodes needed;
    bool isCut = true;
    for (const NodeId id : nodesOf(demand_->needs, tables)) {
      requireUp(*(needed[id] = nodes_.at(id)), round);
      isCut &= cutRounds_[id].lower_bound(round) != cutRounds_[id].end();
    }
    if (isCut) return needed;
  }
}

Snapshots Cluster::snapshot(const std::map<Oid, std::set<std::string>>& tables,
                            const std::function<void()>& poll, const std::function<void()>& whileHeld) {
  std::set<Oid> roots;
  for (const auto& [table, columns] : tables) roots.insert(table);
  const Nodes needed = awaitPresent(roots, poll);
  const std::shared_ptr<const Demand> known = demand();
  Snapshots snapshots;
  for (const auto& [id, node] : needed) {
    const catalog::NodeAddress* address = known->needs.findNode(id);
    if (!address) throw TryAgain(kNodesChanged);
    snapshots.nodes.push_back({id, address->isCitus(), node->connect()});
  }

  {
    ++waiting_;
    const absl::Cleanup done = [&] { --waiting_; };
    std::unique_lock lock(cutting_, std::defer_lock);
    while (!lock.try_lock_for(50ms)) poll();
    if (hasFailed_ || nodesOf(demand_->needs, roots) != nodesOf(known->needs, roots))
      throw TryAgain(kNodesChanged);
    takeSnapshots(snapshots.nodes);
    cutAsSeen(snapshots, poll);
    whileHeld();
  }

  for (NodeSnapshot& node : snapshots.nodes) {
    const Site site = needed.at(node.id)->site();
    for (const auto& [oid, leaf] : known->needs.leaves) {
      std::set<std::string> columns;
      bool isRead = false;
      for (const Oid root : leaf.roots) {
        isRead |= tables.contains(root);
        if (tables.contains(root)) columns.insert(tables.at(root).begin(), tables.at(root).end());
      }
      if (!isRead || (leaf.server == 0 && !leaf.isCitus)) continue;
      snapshots.leaves.insert(oid);
      std::ranges::move(site.arrangement().portionsOf(node.connection, *known, leaf, columns),
                        std::back_inserter(node.portions));
    }
    if (node.isCitus && known->needs.findNode(node.id)->group == 0)
      snapshots.coordinator = node.connection.execute("SELECT pg_export_snapshot()").text(0, 0);
  }
  return snapshots;
}

// A commit that is not visible yet still has its locks, so those after it in the WAL may go before it.
void Cluster::cutAsSeen(const Snapshots& snapshots, const std::function<void()>& poll) {
  const Round round = requestRound(/*surveys=*/false);
  while (announced_ < round) {
    if (surveyRound_ > demandRound_) refresh();
    announce();
  }
  if (!std::ranges::all_of(snapshots.nodes,
                           [&](const NodeSnapshot& node) { return nodes_.contains(node.id); }))
    throw TryAgain(kNodesChanged);
  const auto isRead = [&](const NodeSnapshot& node) {
    Track& track = cutter_.tracks().at(node.id);
    requireUp(track.node(), 0);
    return track.isOpen() && track.backlog().round >= round;
  };
  for (; !std::ranges::all_of(snapshots.nodes, isRead); std::this_thread::sleep_for(1ms)) {
    poll();
    for (const NodeSnapshot& node : snapshots.nodes) cutter_.tracks().at(node.id).read(round_, UINT64_MAX);
  }

  std::set<NodeId> ids;
  const absl::Cleanup putBack = [&] {
    for (const NodeId id : ids) cutter_.tracks().at(id).putBack();
  };
  for (const NodeSnapshot& node : snapshots.nodes) {
    Track& track = cutter_.tracks().at(node.id);
    const auto sees = [&](tlog::Commit commit) { return node.visibility->sees(commit.xid); };
    if (!std::ranges::all_of(track.recentlyCut(), sees))
      throw TryAgain("a commit that is not visible yet, as when it waits for a standby");
    ids.insert(node.id);
  }
  for (const NodeSnapshot& node : snapshots.nodes)
    cutter_.tracks().at(node.id).setAside(
        [&](tlog::Commit commit) { return !node.visibility->sees(commit.xid); });
  if (cut(ids).waits) throw TryAgain(kNodesChanged);
}

}  // namespace domino::shards
