// Finds the value at a fraction of the way through a group's ordered values.
//
// It remembers the value that it last found, and how many come before that. A change moves the wanted place
// by one at most, so it costs a logarithm, and nothing is ever counted from the start again.
#pragma once

#include "ir/function_table.h"
#include "runtime/dataflow/rows.h"
#include "runtime/state/multiset/multiset.h"

namespace domino::dataflow {

class Percentile {
 public:
  /// `places` is a table for it alone.
  Percentile(const ir::AggregateCall& call, state::Multiset& values, RowOrder& order, state::Table& places);

  /// The group has gained or lost that many copies of a value. Those of a negative weight do not count.
  void note(std::string_view key, std::string_view value, int64_t copies);
  /// Appends the encoded value, or NULL if the group has none.
  void append(std::string& row, std::string_view key);

 private:
  /// A place is these, and then the value, which need not be present any more.
  struct Counts {
    int64_t all;
    int64_t before;
  };

  /// From zero.
  int64_t wantedOf(int64_t count) const;
  void move(state::Cell& place);

  const ir::AggregateFunction::Kind kind_;
  double fraction_ = 0;
  RowOrder& order_;
  state::Table& places_;
  state::Multiset::Cursor cursor_;
};

}  // namespace domino::dataflow
