// Chooses cuts from what the nodes have given, and writes them to the catalog's database.
#pragma once

#include "runtime/shards/cut/rule.h"
#include "runtime/shards/track.h"

namespace domino::shards {

/// One thread uses it at a time. If cut() throws, it no longer knows what the catalog has.
class Cutter {
 public:
  /// `round` is the last that was asked for.
  Cutter(pg::ConnectionPool& catalog, const std::atomic<Round>& round) : catalog_(catalog), round_(round) {}

  std::map<NodeId, Track>& tracks() { return tracks_; }
  /// The tracks must be those of its nodes, as they were after that round was asked for.
  void setDemand(std::shared_ptr<const Demand> demand, Round round);

  /// Gives whether a spool has more.
  bool read();

  struct Outcome {
    bool isWritten = false;
    bool waits = false;  ///< Some transaction must wait for a later cut.
    /// What a transaction that has waited for a while needs: a new round, or one with a survey.
    enum class Need { None, Markers, Survey } need = Need::None;
  };
  /// Takes all that it can from these nodes. Of Citus they must be all or none.
  Outcome cut(const std::set<NodeId>& nodes);

  /// Call it now and then. It lets the nodes forget what the decoders of this database are done with.
  void release();

 private:
  Router* coordinator();
  void choose(const std::map<int, Track*>& tracks, CutBuilder& builder, Outcome& outcome);
  bool store(const CutBuilder& builder);

  pg::ConnectionPool& catalog_;
  const std::atomic<Round>& round_;
  std::map<NodeId, Track> tracks_;
  std::shared_ptr<const Demand> demand_;
  Round demandRound_ = 0;
  uint64_t limit_ = 0;
  /// Once this database's slots are past a position, no cut needs what came before those of the nodes.
  std::deque<std::pair<Lsn, std::map<NodeId, catalog::NodeRecord>>> releases_;
};

}  // namespace domino::shards
