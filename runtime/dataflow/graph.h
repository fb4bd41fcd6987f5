// A plan's operators, joined by their stages, on one store. One thread uses it at a time.
#pragma once

#include <map>

#include "runtime/dataflow/partitions.h"

namespace domino::dataflow {

/// Dataflow describes the calls.
class Graph {
 public:
  Graph(const codegen::Program& program, const delta::StateIds& stateIds, state::Store& store, Host& host);

  kernel::Environment& environment() { return environment_; }

  void seed();
  void resumeClock(int64_t time) { workspace_.clock = time; }
  void moveClock(int64_t time);
  DueTest dueTest();
  std::optional<int64_t> cutoff(OperatorId source);
  /// A `round` above zero makes it a reconciliation.
  void push(OperatorId source, kernel::Oid partition, Slice rows, bool present, uint64_t round = 0);
  /// The rows are all deletions.
  void purge(OperatorId source, kernel::Oid partition, Slice rows);
  /// Without ledgers, Partitions must allow it.
  void retractPartition(OperatorId source, kernel::Oid partition);
  void forgetColumn(OperatorId source, size_t position);
  void finishReconcile(OperatorId source, uint64_t round);
  void flush();
  bool flushesEachTransaction() const { return netsEachTransaction_; }
  bool hasNegativeGroups() const { return workspace_.negativeGroups > 0; }
  void restoreGroup(OperatorId aggregate, std::string_view key, std::string_view state);
  std::optional<uint64_t> rowsOut(OperatorId id) const;

  Workspace& workspace() { return workspace_; }
  Partitions& partitions() { return partitions_; }
  template <typename Kind>
  Kind& at(OperatorId id) {
    return dynamic_cast<Kind&>(*operators_.at(id));
  }

 private:
  std::unique_ptr<Operator> make(OperatorId id);
  std::unique_ptr<Operator> makeTake(const delta::Take& node, OperatorId id);
  void connect(const codegen::Stage& stage);
  void give(OperatorId source, kernel::Oid partition, const Slice& rows, const Weights& weights,
            bool isPurge);

  kernel::Environment environment_;
  Workspace workspace_;
  Partitions partitions_{workspace_};
  std::vector<OperatorId> order_;
  std::vector<std::unique_ptr<Operator>> operators_;
  /// For each Filter and Map, the pipe that counts its rows, if one does.
  std::map<OperatorId, const Pipe*> fused_;
  bool netsEachTransaction_ = false;
};

}  // namespace domino::dataflow
