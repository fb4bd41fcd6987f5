// Fills an empty dataflow with the history of an earlier plan.
#pragma once

#include "runtime/dataflow/dataflow.h"
#include "runtime/dataflow/history/translation.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

/// All dataflows stand at the same position, and are flushed.
class Inheritance {
 public:
  /// `present` has the later plan's result of the tables' present rows, from which new columns get their
  /// values. Without it they are unknown.
  Inheritance(PlanPair plans, delta::Succession succession, Dataflow& heir, Dataflow* present);

  /// Throws ir::Unsupported if a value is missing that the heir cannot do without.
  void takeLedgers(Dataflow& earlier);
  /// After a widening: what the partitions have put into the groups of a plan that keeps purged rows.
  void takeShares(Dataflow& earlier);
  /// One that the server has stored for the earlier plan's aggregate.
  void takeGroup(delta::OperatorId earlier, std::string_view key, std::string_view stored);
  /// For rows that only the table has: adds to `result` the successors of those that `table` retracts.
  /// `present` has what the dataflow of that name gave.
  void takeRows(state::NetBuffer& table, state::NetBuffer& present, state::NetBuffer& result) const;

 private:
  void takeLedger(const delta::Succession::Ledgers& pair, Dataflow& earlier);
  void keepUnknown(Dataflow& earlier);

  const PlanPair plans_;
  const delta::Succession succession_;
  Dataflow& heir_;
  Dataflow* const present_;
  std::vector<GroupTranslation> groups_;
};

}  // namespace domino::dataflow
