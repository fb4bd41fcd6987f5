// Where a table's changes enter a graph.
#pragma once

#include "ir/clock/time_function.h"
#include "runtime/dataflow/operators/ledger.h"

namespace domino::dataflow {

class Source : public Operator {
 public:
  Source(Workspace& workspace, OperatorId id);

  /// Leaves in the slice only the rows that it takes, and gives their weights. The rest is as in Graph::push.
  Weights select(kernel::Oid partition, uint64_t round, Slice& rows, bool present);
  using Operator::emit;
  void moveClock() override;
  void release() override;

  /// As Dataflow::cutoff.
  std::optional<int64_t> cutoff();

  /// The greatest value of the horizon's column among the rows; the least integer without a horizon.
  int64_t latestOf(const Slice& rows) const;
  /// Whether no row with up to that value can matter any more.
  bool hasLeftForGood(int64_t latest) { return horizon_ && latest < findCutoff(); }

  std::vector<Take*> takes;

 private:
  struct Horizon {
    size_t place;  ///< Of its column, among the Source's.
    Rep rep;
    ir::TimeFunction position;
    ir::TimeFunction threshold;
    RowOrder order;
    state::Table& cutoff;
  };

  int64_t findCutoff();
  int64_t valueAt(const kernel::Column& column, uint32_t row) const;
  void markKept(const Slice& rows, int64_t cutoff);

  std::optional<Horizon> horizon_;
  Marks kept_;
};

}  // namespace domino::dataflow
