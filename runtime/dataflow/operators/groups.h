// The stored groups of an Aggregate, laid out as codegen/operators/aggregate.h says.
#pragma once

#include <deque>
#include <optional>

#include "runtime/dataflow/accumulation.h"
#include "runtime/dataflow/operators/percentile.h"

namespace domino::dataflow {

class Groups {
 public:
  Groups(Workspace& workspace, OperatorId id);

  state::Table& table() { return table_; }
  /// Looks up the records' groups, and loads their sets of values in bulk.
  void fetch(Records records, state::Cell** groups);
  bool isMarked(const state::Cell& group) const {
    return group.size > 0 && group.data[layout_.changedOffset()] != 0;
  }
  /// Readies the group for changes, and gives it a state if it has none.
  void mark(state::Cell& group);
  /// Removes a state that holds nothing.
  void unmark(state::Cell& group);

  /// For Frame::slot.
  kernel::AccumulatorState* slot() { return &slot_; }
  /// Runs the generated loop. Each record's group is marked.
  void accumulate(Records records, state::Cell* const* groups);
  /// Takes what the stage of that set gives.
  void addValues(size_t set, Records records);

  static bool hasRows(const state::Cell& group) { return group.size > 0 && load<int64_t>(group.data) > 0; }
  static bool isNegative(const state::Cell& group) { return group.size > 0 && load<int64_t>(group.data) < 0; }
  /// These two need hasRows().
  void appendKeys(std::string& row, const state::Cell& group);
  /// False if there is an error instead, which is then in the context.
  bool appendResults(std::string& row, const state::Cell& group);

 private:
  using Layout = codegen::AggregateLayout;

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
  struct Slot : kernel::AccumulatorState {
    Groups* groups;
  };

  std::span<char> slotOf(const state::Cell& group, uint32_t slot) const;
  std::span<char> resizeSlot(state::Cell& group, uint32_t slot, size_t size);
  /// The encoded values at one end of a set; empty if it has none.
  std::string_view endOf(uint32_t set, const state::Cell& group, Layout::End end);
  bool appendResult(std::string& row, const state::Cell& group, size_t call);
  bool appendOrdered(std::string& row, const state::Cell& group, Set& set, Accumulation& accumulation);

  Workspace& workspace_;
  const codegen::CompiledAggregate& compiled_;
  const Layout& layout_;
  state::Table& table_;
  std::deque<Set> sets_;
  std::vector<Call> calls_;
  Slot slot_{{}, this};
};

}  // namespace domino::dataflow
