// One connection to a node, from the check of its slot until a fault or until no stream needs the node.
#pragma once

#include "runtime/shards/nodes/node.h"

namespace domino::shards {

class Node::Visit {
 public:
  Visit(Node& node, Site site);
  void run(const std::stop_token& stop);

 private:
  Order order() const;
  /// Why the slot cannot go on from the last cut, if it cannot. The text is empty if the node has no epoch.
  std::optional<std::string> findGap(pg::Connection& replication, const catalog::NodeRecord& present);
  void beginEpoch(pg::Connection& replication);
  void openSpool();
  void clearFormerSite(const Site& former);
  void serve(const std::stop_token& stop, const decoder::Decoder& decoder,
             const std::function<void()>& check);

  Node& node_;
  const Site site_;
  const std::shared_ptr<pg::Sockets> sockets_;
  pg::Connection connection_;
  decoder::Options options_;
  std::shared_ptr<tlog::Log> spool_;
};

}  // namespace domino::shards
