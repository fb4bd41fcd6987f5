// Telling beforehand whether the arithmetic of a number or a time would fail.
#pragma once

#include <optional>
#include <vector>

#include "ir/expression.h"
#include "kernel/environment.h"

namespace domino::delta {

/// Tests that cannot fail themselves if they are made in order, each with the error that the value would
/// raise. Nothing if that cannot be told. What fails only far beyond the values that people store has no
/// test.
std::optional<std::vector<ir::Case::Branch>> faultsOf(const ir::ExprPtr& value,
                                                      const kernel::Settings& settings);

/// The least or the greatest value of a number, a date or a timestamp.
ir::ExprPtr extremeOf(ir::Oid base, bool isLeast);

}  // namespace domino::delta
