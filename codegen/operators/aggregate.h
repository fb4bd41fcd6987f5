// How an Aggregate keeps a group.
//
// A group's state is 64-bit words, the first of which counts its rows; then a uint32 for each slot, which
// tells where the slot ends, counted from the first one's start; then a byte that is set while the group has
// changes that it has not given on; then the slots, whose sizes vary.
#pragma once

#include <optional>
#include <vector>

#include "codegen/interfaces/interface.h"
#include "codegen/links.h"
#include "codegen/llvm/emitter.h"
#include "ir/function_table.h"

namespace domino::codegen {

struct AggregateLayout {
  enum class End { First, Last };

  /// Values of a group, in order. They lie beside its state, in a multiset.
  struct ValueSet {
    Columns columns;  ///< The sort keys come first.
    std::vector<ir::SortKey> order;
    std::optional<ColumnId> filter;
    bool skipsNull = false;  ///< Of the first column.
    /// Where nothing is retracted, one end is enough, and this slot has it.
    std::optional<uint32_t> slot;
    End end = End::First;
  };

  struct Call {
    enum class Form {
      Count,            ///< One word at offset `place`.
      IntegerSum,       ///< Two words at offset `place`: how many values there are, and the result.
      IntegerLeast,     ///< As IntegerSum.
      IntegerGreatest,  ///< As IntegerSum.
      Accumulated,      ///< In slot `place`.
      First,            ///< Of set `place`.
      Last,
      Ordered,
      Percentile,
    };
    Form form;
    uint32_t place;
    const ir::AggregateFunction* function;
  };

  AggregateLayout(const delta::Plan& plan, const delta::Aggregate& aggregate);

  size_t slotEndOffset(uint32_t slot) const { return wordBytes + slot * sizeof(uint32_t); }
  size_t changedOffset() const { return slotEndOffset(slots); }
  /// The size of a state whose slots are empty.
  size_t fixedBytes() const { return changedOffset() + 1; }

  Columns row;  ///< What the calls and sets read of an input row.
  std::vector<Call> calls;
  std::vector<ValueSet> sets;
  /// The set of the keys as they are spelled, unless they are their own keys.
  std::optional<uint32_t> spellings;
  uint32_t wordBytes = sizeof(int64_t);
  uint32_t slots = 0;
  /// Whether the stage before it adds rows to their groups, where kernel::RecentGroups has them.
  bool absorbs = false;
};

/// Writes the stage that turns the input records into a set's values, under the same keys.
void emitValues(Emitter& e, const delta::Plan& plan, const AggregateLayout& layout,
                const AggregateLayout::ValueSet& set);

}  // namespace domino::codegen
