// What the ways of rearranging a comparison share.
#pragma once

#include "ir/clock/comparison.h"

namespace domino::ir {

/// A built-in comparison of times or numbers.
struct Comparison {
  ExprPtr left;
  delta::Crossing::Test test;
  ExprPtr right;

  Comparison mirrored() const { return {right, {test.above, test.equal, test.below}, left}; }
};

std::optional<Comparison> asComparison(const Expression& test);
/// Whether it is a date, a timestamp or a number.
bool hasPosition(Oid type);
/// Of two such types, the one in which they are compared.
Oid laterType(Oid a, Oid b);

/// The call, if the expression is one of these.
const Call* asCall(const ExprPtr& expression, std::initializer_list<std::string_view> names);
/// Without what only gives it another type's name, such as a domain's.
ExprPtr bare(const ExprPtr& expression);
/// pg_type's name of a date, a timestamp or a number.
std::string typeNameOf(Oid type);
ExprPtr castTo(Oid type, const ExprPtr& value);
ExprPtr textConstant(const std::string& text);
/// Of a date, a timestamp or an interval.
ExprPtr makeIsFinite(const ExprPtr& value);

// In both of these, the left side reads the clock.

/// For a function of the distance between the clock and a row's time, against a constant:
/// `extract(day FROM now() - at) > 7`.
std::optional<ClockComparison> byDistance(const ExprPtr& test, const Comparison& comparison,
                                          const kernel::Settings& settings);
/// For sums and differences in which one operand is a clock term: `current_date - due > grace`.
std::optional<ClockComparison> bySum(const Comparison& comparison);

}  // namespace domino::ir
