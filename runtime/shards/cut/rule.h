// The rule of the cut: as much of each node's WAL as splits no transaction.
//
// Citus prepares a transaction's parts, then decides by a commit on the node that began it, which lists them,
// and then commits the parts. A cut has the decision together with all the parts, and ends on no node past
// the commit of a part that it lacks.
#pragma once

#include <map>

#include "runtime/shards/cut/transaction.h"

namespace domino::shards {

/// By the nodes' groups.
using Backlogs = std::map<int, Backlog*>;

struct Place {
  int group;
  size_t index;  ///< In that backlog.

  auto operator<=>(const Place&) const = default;
};

struct Choice {
  /// In the order in which to apply them. Each has one transaction, or all the parts of one that is ordered,
  /// with its decision first. A part that was rolled back is in none.
  std::vector<std::vector<Place>> steps;
  /// All that the cut uses up.
  std::vector<Place> taken;
  /// For each node that has more, the first transaction that must wait.
  std::vector<Place> waiting;
};

/// No node was left out that existed before round `known`.
Choice chooseCut(const Backlogs& backlogs, Round known);

}  // namespace domino::shards
