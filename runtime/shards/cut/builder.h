// Turns the transactions that were chosen for a cut into its passages.
#pragma once

#include "runtime/shards/cut/routes.h"

namespace domino::shards {

/// One node's routes, and what follows from them.
class Router {
 public:
  Router(const catalog::NodeAddress& address, Routes stored)
      : routes(std::move(stored)), node(address.id), group(address.group) {}

  bool isCitus() const { return group >= 0; }
  /// `coordinator` is null for a foreign server. Nothing if the table's rows do not count now.
  std::vector<Link> linksOf(Oid table, const Router* coordinator, const catalog::Needs& needs);
  bool mayBeDimension(Oid table, const Router* coordinator, const catalog::Needs& needs);
  void apply(const CatalogChange& change);
  /// Whether it has rows of a Citus table that streams read.
  bool hasNeededShards(const Router& coordinator, const catalog::Needs& needs) const;

  Routes routes;
  bool hasChanged = false;  ///< Since `routes` was last stored.
  const NodeId node;
  const int group;

 private:
  std::optional<std::set<int64_t>> counted_;
};

class CutBuilder {
 public:
  struct Part {
    Router& router;
    int64_t epoch;
    const Transaction& transaction;
  };
  CutBuilder(const catalog::Needs& needs, Router* coordinator) : needs_(needs), coordinator_(coordinator) {}

  /// Takes a step of a Choice, and applies it to its routers.
  void add(const std::vector<Part>& step);
  /// The streams that read this table get that event at the end.
  void harm(Oid root, Harm harm, bool isCitus);

  bool empty() const { return cut_.passages.empty(); }
  const Cut& cut() const { return cut_; }

 private:
  using Links = std::vector<std::vector<Link>>;

  void route(const std::vector<Part>& step, Links& links);
  Cut::Passage& passage(bool isCitus);
  void addPiece(const Part& part, const std::vector<Link>& links);
  void addTruncations(const Part& part, const std::vector<Link>& links);
  const std::set<Oid>& rootsOf(Oid leaf) const;
  bool counts(Oid eventTable) const;

  const catalog::Needs& needs_;
  Router* const coordinator_;
  Cut cut_;
  bool mustEndPassage_ = false;
  /// The node and the number of the transaction that would continue the last piece.
  std::optional<std::pair<NodeId, uint64_t>> sequel_;
  std::map<std::tuple<NodeId, Oid, Oid>, size_t> linkPlaces_;
};

}  // namespace domino::shards
