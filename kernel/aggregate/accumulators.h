// The accumulators behind the table of aggregates.
#pragma once

#include "kernel/accumulator.h"

namespace domino::kernel::aggregate {

enum class Statistic {
  Sum,
  Average,
  PopulationVariance,
  SampleVariance,
  PopulationDeviation,
  SampleDeviation
};

constexpr bool needsSquares(Statistic statistic) {
  return statistic >= Statistic::PopulationVariance;
}

constexpr bool isOfSample(Statistic statistic) {
  return statistic == Statistic::SampleVariance || statistic == Statistic::SampleDeviation;
}

constexpr bool isDeviation(Statistic statistic) {
  return statistic >= Statistic::PopulationDeviation;
}

/// Of integers or numerics. The result is a numeric, with the scale that the server gives for the rows
/// present.
Accumulator decimalStatistic(Rep argument, Statistic statistic);
/// Of floats, from exact sums that are rounded once.
Accumulator floatStatistic(Rep argument, Statistic statistic);
/// The sum or the average.
Accumulator intervalStatistic(Statistic statistic);
Accumulator moneySum();

enum class Bitwise { And, Or, Xor };

/// Of booleans or integers.
Accumulator bitwise(Rep argument, Bitwise operation);

// These are given their rows in order.
Accumulator joinedStrings();
Accumulator arrayOfElements();
Accumulator arrayOfArrays();
Accumulator jsonbArray();

}  // namespace domino::kernel::aggregate
