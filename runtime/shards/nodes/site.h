// Where a node is, and the things of ours that it has.
#pragma once

#include "runtime/postgres/endpoint.h"
#include "runtime/shards/nodes/arrangement.h"

namespace domino::shards {

class Site {
 public:
  /// `conninfo` leads to the catalog's database, and `prefix` is its catalog::nodePrefix().
  Site(const catalog::NodeAddress& address, const std::string& conninfo, const std::string& prefix);

  const std::string& conninfo() const { return conninfo_; }
  const std::string& slot() const { return slot_; }
  const Arrangement& arrangement() const { return *arrangement_; }

  /// It waits for no lock for long.
  pg::Connection connect(const std::shared_ptr<pg::Sockets>& sockets) const;
  /// Removes the slot and all else.
  void clear(pg::Connection& node, Survey& survey) const;

 private:
  std::string conninfo_;
  std::string slot_;
  std::shared_ptr<const Arrangement> arrangement_;
};

/// For `domino uninstall`, while no service runs. Throws if a node that the database still names cannot be
/// cleared.
void clearNodes(pg::Connection& connection);

}  // namespace domino::shards
