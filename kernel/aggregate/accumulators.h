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
enum class Regression {
  AverageX,
  AverageY,
  SquaresX,
  SquaresY,
  Products,
  PopulationCovariance,
  SampleCovariance,
  Correlation,
  Determination,
  Slope,
  Intercept
};
/// Of two doubles, y and x, from exact sums.
Accumulator regression(Regression statistic);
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
/// Of a json, and the text that stands before it unless it is first or NULL.
Accumulator jsonArray();
/// Of a text and a json, or a jsonb.
Accumulator jsonObject();
Accumulator jsonbObject();
/// The first of the most frequent values.
Accumulator mode();

}  // namespace domino::kernel::aggregate
