// What purged rows have contributed to an Aggregate's groups, which go on counting it.
//
// Sums and counts are accumulators of their own. Of a set of values only the ends that a min or max reads are
// left, and each of them stays in the group's set in place of all purged values.
#pragma once

#include "runtime/dataflow/aggregate/groups.h"
#include "runtime/state/net_buffer.h"

namespace domino::dataflow {

class PurgedPart {
 public:
  PurgedPart(Workspace& workspace, OperatorId id, Groups& groups);

  /// These take retractions. The groups' accumulators have not been given them, and their sets have.
  void addRows(Records retractions);
  void addValues(size_t set, Records retractions);
  /// The accumulators of rows that were purged together.
  void addState(std::string_view key, std::string_view state);
  /// Adds a stored part, also to the group's sets. Its accumulators are the caller's job.
  void restore(std::string_view key, const GroupSummary& summary);
  /// Gives the host each part that has changed.
  void flush();

 private:
  using Layout = codegen::AggregateLayout;
  struct End {
    size_t set;
    Layout::End end;
  };

  state::Cell& cellOf(std::string_view key, size_t place);
  void offer(std::string_view key, size_t place, std::string_view value);

  Workspace& workspace_;
  const OperatorId id_;
  Groups& groups_;
  GroupStates states_;
  /// By the call's place. The spelling's follows them.
  std::map<size_t, End> ends_;
  state::Table& values_;  ///< By a group's key and such a place.
  state::NetBuffer changed_;
};

}  // namespace domino::dataflow
