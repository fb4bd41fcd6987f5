// Rearranges a comparison between a row's values and the clock, so that the row's part stands on one side
// and the clock's on the other. Every step is exact.
#pragma once

#include <optional>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::ir {

struct ClockComparison {
  /// As delta::Crossing.
  struct Part {
    ExprPtr position;  ///< It does not read the clock.
    delta::Crossing::Test test;
    ExprPtr threshold;
    ExprPtr key;  ///< The threshold's one operand that comes from the row, if it has one.
  };
  std::vector<Part> parts;  ///< All must hold.
  bool isNegated = false;
  /// If set, the parts are only for the rows where this holds. The others have an infinite or a remote value,
  /// so their result is the same at any time.
  ExprPtr isOrdinary;
};

/// Nothing if it is no comparison, or the two cannot be parted.
std::optional<ClockComparison> asClockComparison(const ExprPtr& test, const kernel::Settings& settings);

/// A comparison with a CASE or COALESCE that may give the clock, as a CASE of comparisons. Else null.
ExprPtr compareEachBranch(const ExprPtr& test);

}  // namespace domino::ir
