// One node as the cuts have it: how far they have come, and what is read beyond that.
#pragma once

#include "runtime/shards/cut/builder.h"
#include "runtime/shards/nodes/node.h"

namespace domino::shards {

class Track {
 public:
  Track(std::shared_ptr<Node> node, const catalog::NodeAddress& address, catalog::NodeRecord record);

  Node& node() { return *node_; }
  Router& router() { return *router_; }
  Backlog& backlog() { return backlog_; }
  int64_t epoch() const { return record_.epoch; }
  /// Whether it has a slot whose changes the cuts can go on with.
  bool isOpen() const { return spool_ != nullptr; }

  /// Takes the node's news, and what is new in its spool, unless it has `limit` bytes that are not cut.
  /// Gives whether the spool has more.
  bool read(const std::atomic<Round>& round, uint64_t limit);
  /// Says which of its transactions are held and ordered.
  void classify(const Router* coordinator, const catalog::Needs& needs);
  /// Has the cut tell of the changes that it will never bring.
  void tellHarm(CutBuilder& builder, const Router* coordinator, const catalog::Needs& needs);
  bool hasUntoldHarm() const { return gap_ || !harms_.empty(); }
  /// These places of the backlog are in a cut.
  void remove(const std::set<size_t>& taken);

  /// Keeps some transactions out of the backlog, and so out of the cuts, until putBack().
  void setAside(const std::function<bool(tlog::Commit)>& test);
  void putBack();

  /// What the catalog should have, unless that is near enough what it has and no cut rests on it.
  std::optional<pg::Connection::Request> advance(bool isCut);
  /// Call it once the request that advance() gave has committed.
  void noteStored();
  const catalog::NodeRecord& stored() const { return stored_; }
  /// The last round before whose marker all is cut.
  Round cutRound();
  /// The commits that cuts have had of late.
  std::vector<tlog::Commit> recentlyCut() const;

 private:
  void begin(Node::Start start);
  void takeSurvey(Survey survey, Node::Marker marker);
  /// Before it, all that has committed is cut.
  Lsn frontier() const;

  const std::shared_ptr<Node> node_;
  const catalog::NodeAddress address_;
  catalog::NodeRecord record_;
  catalog::NodeRecord stored_;
  std::optional<Router> router_;
  std::shared_ptr<const tlog::Log> spool_;
  Lsn readTo_;
  uint64_t count_ = 0;
  Backlog backlog_;
  std::deque<Transaction> aside_;
  std::deque<Node::Marker> markers_;
  Round cutRound_ = 0;
  Node::Marker surveyed_{};
  /// Set from the start of an epoch until a cut has told of it: whether an earlier one came before.
  std::optional<bool> gap_;
  std::map<Oid, Harm> harms_;
};

}  // namespace domino::shards
