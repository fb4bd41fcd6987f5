// Snapshots of several nodes that agree with each other, and with a cut.
#pragma once

#include <list>

#include "runtime/postgres/visibility.h"
#include "runtime/shards/nodes/arrangement.h"

namespace domino::shards {

/// A transaction on a node, which has locked its portions.
struct NodeSnapshot {
  NodeId id;
  bool isCitus;
  pg::Connection connection;
  std::optional<pg::Visibility> visibility;
  std::vector<Portion> portions;
};

struct Snapshots {
  std::list<NodeSnapshot> nodes;
  std::set<Oid> leaves;  ///< Those whose rows they have.
  /// On Citus, the name of the coordinator's, in which its own tables must be read. Otherwise empty.
  std::string coordinator;
};

}  // namespace domino::shards
