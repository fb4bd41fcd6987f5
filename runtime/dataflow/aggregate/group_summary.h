// A group of fixed size, call by call. In this form the server stores it, and it passes from plan to plan.
//
// The stored form begins with its version. In version 1 a state follows, as the Aggregate lays it out.
// Version 2 has the int64 number of rows, the spelling, and each call, both after a uint32 size that is all
// ones for a call that is unknown.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/operators/aggregate.h"

namespace domino::dataflow {

struct GroupSummary {
  using Layout = codegen::AggregateLayout;

  /// A min or max that is in no slot is left empty, as is such a spelling. An empty state has no rows.
  static GroupSummary ofState(const Layout& layout, std::string_view state);
  /// Throws std::runtime_error for a newer version.
  static GroupSummary ofStored(const Layout& layout, std::string_view stored);

  /// An unknown call holds nothing there.
  std::string state(const Layout& layout) const;
  std::string stored() const;

  int64_t rows = 0;
  /// Each call's words or accumulator, or the encoded value of its min or max. Nothing if it is unknown.
  std::vector<std::optional<std::string>> calls;
  std::string spelling;  ///< Of the keys, unless they are their own keys.
};

/// The stored form of a state that has all its values in slots, and no unknown call.
std::string storedState(std::string_view state);

}  // namespace domino::dataflow
