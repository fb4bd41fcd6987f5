// Lets a plan without ledgers take back the rows of a partition that leaves, and read no table for that.
//
// Each Source counts its partitions' rows, so an empty one costs nothing. If its rows all end in aggregates,
// the operators that first keep them also note each partition's share: an Aggregate as accumulators, and any
// other as the records that it was given.
#pragma once

#include <map>

#include "runtime/dataflow/aggregate/aggregate.h"
#include "runtime/dataflow/operators/source.h"
#include "runtime/dataflow/shares.h"

namespace domino::dataflow {

class Partitions {
 public:
  explicit Partitions(Workspace& workspace);

  void addSource(OperatorId id, Source& source);
  /// Gives what the stage is to feed in place of `consumer`, which is `op`. The Sources come first.
  Pipe::Consumer watch(const codegen::Stage& stage, Operator& op, Pipe::Consumer consumer);
  /// On empty state. That of an earlier release has no counts, and so can take nothing back.
  void start();

  /// Counts rows that a Source is about to give, and tells their origin.
  Origin admit(OperatorId source, kernel::Oid partition, const Slice& rows, const Weights& weights);
  /// Nothing if they were not counted.
  std::optional<int64_t> rowsOf(OperatorId source, kernel::Oid partition);
  /// Of one that has rows.
  bool canRetract(OperatorId source, kernel::Oid partition);
  void retract(OperatorId source, kernel::Oid partition);
  /// Takes a Source's counts from the graph of an earlier plan.
  void inherit(OperatorId source, Partitions& earlier, OperatorId earlierSource);
  void release();

 private:
  struct Tally {
    int64_t rows = 0;
    int64_t latest = INT64_MIN;  ///< The greatest value of the horizon's column that it has had.
  };
  struct Entrance {
    Entrance(Workspace& workspace, const codegen::Stage& stage, std::function<void(Records)> consumer)
        : shares(workspace, stage.consumer, stage.port), accept(std::move(consumer)) {}

    Shares shares;
    std::function<void(Records)> accept;
  };
  struct Followed {
    Source& source;
    state::Table& tallies;
    Shares errors;
    std::set<OperatorId> stateless;  ///< The Source, and what its rows pass before anything keeps them.
    bool hasShares;
    bool isStarted;
    std::set<Aggregate*> aggregates;
    std::vector<Entrance*> entrances;
  };

  /// Null unless the partition's rows are counted.
  Followed* find(OperatorId source, kernel::Oid partition);
  static Tally tallyOf(Followed& followed, kernel::Oid partition);
  void noteError(const RowError& error);

  Workspace& workspace_;
  std::map<OperatorId, Followed> sources_;
  std::list<Entrance> entrances_;
};

}  // namespace domino::dataflow
