// A table of an Aggregate's accumulators, laid out as codegen/operators/aggregate.h says.
#pragma once

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

class GroupStates {
 public:
  /// `index` numbers the table among the operator's.
  GroupStates(Workspace& workspace, OperatorId id, uint32_t index);
  GroupStates(const GroupStates&) = delete;

  state::Table& table() { return table_; }
  const codegen::AggregateLayout& layout() const { return layout_; }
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
  /// Adds another state of an Aggregate that takes retractions to a marked group, or takes it out.
  void merge(state::Cell& group, std::string_view other, int64_t sign);

  /// These two leave the groups unmarked.
  void add(Records records);
  void add(std::string_view key, std::string_view state);

 protected:
  using Layout = codegen::AggregateLayout;

  std::string_view slotOf(const state::Cell& group, uint32_t slot) const;
  std::span<char> resizeSlot(state::Cell& group, uint32_t slot, size_t size);

  Workspace& workspace_;
  const codegen::CompiledAggregate& compiled_;
  const Layout& layout_;
  state::Table& table_;

 private:
  struct Slot : kernel::AccumulatorState {
    GroupStates* states;
  };

  Slot slot_{{}, this};
};

/// The bytes of one slot of a state.
std::string_view slotIn(const codegen::AggregateLayout& layout, std::string_view state, uint32_t slot);

}  // namespace domino::dataflow
