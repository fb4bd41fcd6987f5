// The parts of an expression that follow the clock.
//
// A *clock term* depends on the clock alone, so it has one value for all rows: `now() - interval '1 day'`.
// An expression *rises* if it grows with the clock, or with the variable. It may fall back by a bounded
// amount, as `now() - interval '1 month'` does between 30 and 31 March.
#pragma once

#include <optional>
#include <string>

#include "ir/delta_plan.h"
#include "kernel/time/fields.h"

namespace domino::ir {

/// The stream's clock, as a timestamptz.
ExprPtr clockValue();
bool isClockValue(const Expression& expression);
/// Subqueries are not entered.
bool readsClock(const Expression& expression);
/// Stands for the one argument of a TimeFunction, where that is not the clock.
ExprPtr variable(std::string name, Type type);
/// Whether it reads the clock or the variable.
bool varies(const Expression& expression);

/// A built-in function of times or numbers that fails only at the ends of its types' ranges.
bool isArithmetic(const Call& call);
/// Only such arithmetic may be applied to the clock in a term, for a term is computed even if no row needs
/// it.
bool isClockTerm(const Expression& expression);
/// Whether a clock term keeps each value for a minute or more, as a rule.
bool isCoarse(const Expression& term);

/// The one argument that varies, if the call rises with it.
std::optional<size_t> risingArgument(const Call& call);
bool rises(const Expression& expression);
/// Of extract, date_part or date_trunc.
std::optional<kernel::time::Unit> unitOf(const Call& call);

/// What moves a stream's clock, besides domino.sync.
enum class ClockPace {
  None,      ///< It has none.
  Exact,     ///< Each commit that it takes, and each moment at which its rows are due to change.
  Periodic,  ///< A timer, for each move makes it recompute rows.
};
ClockPace clockPaceOf(const delta::Plan& plan);

}  // namespace domino::ir
