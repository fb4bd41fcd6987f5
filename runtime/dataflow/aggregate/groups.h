// The stored groups of an Aggregate: their accumulators, their sets of values, and their results.
#pragma once

#include <deque>
#include <optional>

#include "runtime/dataflow/accumulation.h"
#include "runtime/dataflow/aggregate/group_states.h"
#include "runtime/dataflow/aggregate/group_summary.h"
#include "runtime/dataflow/aggregate/percentile.h"

namespace domino::dataflow {

class Groups : public GroupStates {
 public:
  Groups(Workspace& workspace, OperatorId id);

  /// Looks up the records' groups, and loads their sets of values in bulk.
  void fetch(Records records, state::Cell** groups);
  /// Takes what the stage of that set gives.
  void addValues(size_t set, Records records);

  /// Whether a value of a set lies further towards that end than another.
  bool isBeyond(size_t set, Layout::End end, std::string_view value, std::string_view other);

  /// The call was added when some of the group's rows were gone. Its result is NULL from now on.
  void markUnknown(std::string_view key, size_t call);
  bool isUnknown(std::string_view key, size_t call);
  bool hasUnknown() const { return hasUnknown_; }
  void forEachUnknown(const std::function<void(std::string_view key, size_t call)>& visit);
  void blankUnknown(std::string_view key, GroupSummary& summary);

  static bool hasRows(const state::Cell& group) { return group.size > 0 && load<int64_t>(group.data) > 0; }
  static bool isNegative(const state::Cell& group) { return group.size > 0 && load<int64_t>(group.data) < 0; }
  /// These two need hasRows().
  void appendKeys(std::string& row, const state::Cell& group);
  /// False if there is an error instead, which is then in the context.
  bool appendResults(std::string& row, const state::Cell& group);

 private:
  struct Set {
    RowLayout rows;
    RowOrder order;
    state::Multiset* values = nullptr;  ///< Unless a slot has its one end.
    std::optional<state::Multiset::Cursor> cursor;
    std::deque<Percentile> percentiles;
  };
  struct Call {
    Rep rep;
    std::optional<kernel::Site> site;
    std::optional<Accumulation> ordered;
    Percentile* percentile = nullptr;
  };

  /// The encoded values at one end of a set; empty if it has none.
  std::string_view endOf(uint32_t set, const state::Cell& group, Layout::End end);
  bool appendResult(std::string& row, const state::Cell& group, size_t call);
  bool appendOrdered(std::string& row, const state::Cell& group, Set& set, Accumulation& accumulation);

  std::deque<Set> sets_;
  std::vector<Call> calls_;
  state::Table& unknown_;
  bool hasUnknown_;
};

}  // namespace domino::dataflow
