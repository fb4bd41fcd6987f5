// Where a table's changes enter a graph.
#pragma once

#include "ir/clock/time_function.h"
#include "runtime/dataflow/operators/ledger.h"

namespace domino::dataflow {

class Source : public Operator {
 public:
  Source(Workspace& workspace, OperatorId id);

  /// As Graph::push.
  void push(kernel::Oid partition, uint64_t round, Slice rows, bool present);
  void moveClock() override;
  void release() override;

  /// As Dataflow::cutoff.
  std::optional<int64_t> cutoff();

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
  void markKept(const Slice& rows, int64_t cutoff);

  std::optional<Horizon> horizon_;
  Marks kept_;
};

}  // namespace domino::dataflow
