// Statistics of floats. A float is an integer times a power of two. The exponents are cut into bands, and
// each band has a bin in which its values are summed as integers, without rounding.
#include "kernel/number/floats.h"

#include "kernel/aggregate/accumulators.h"
#include "kernel/aggregate/bins.h"

namespace domino::kernel::aggregate {

namespace {

constexpr int32_t kFractionBits = std::numeric_limits<double>::digits - 1;
/// A value fills at most 101 bits of its bin. One band has all magnitudes from 2^-16 to 2^32.
constexpr int32_t kBandWidth = 48;
/// Band 0 counts in units of 2 to this power.
constexpr int32_t kLeastExponent = -1076;
constexpr int32_t kBands = 64;
constexpr int32_t kBandOfOne = (-kFractionBits - kLeastExponent) / kBandWidth;

/// A square is too wide for one bin, so it goes into three: the products of its root's two halves.
constexpr int32_t kHalfWidth = 51;
constexpr int32_t kNegativeZeros = 4 * kBands;

/// The server sums squares for an average too, and fails if they overflow. Lower bands cannot bring that
/// about.
constexpr int32_t kFirstHugeBand = (400 - kLeastExponent) / kBandWidth;

template <typename T, int32_t FirstSquaredBand>
void add(Context&, const Site&, AccumulatorState& state, const Datum* arguments, const bool*,
         int64_t weight) {
  const double value = load<T>(reinterpret_cast<const char*>(arguments));
  if (!std::isfinite(value)) {
    return addToBin(state, std::isnan(value) ? NaNs : value > 0 ? Infinities : NegativeInfinities, 0, weight);
  }
  if (value == 0) return addToBin(state, std::signbit(value) ? kNegativeZeros : kBandOfOne, 0, weight);

  constexpr uint64_t kLeadingBit = uint64_t{1} << kFractionBits;
  constexpr int32_t kBias = std::numeric_limits<double>::max_exponent - 1 + kFractionBits;
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  const auto biased = static_cast<int32_t>(bits >> kFractionBits);
  const uint64_t mantissa = biased == 0 ? bits : bits % kLeadingBit + kLeadingBit;
  const int32_t position = std::max(biased, 1) - kBias - kLeastExponent;
  const int32_t band = position / kBandWidth;
  const __int128 magnitude = __int128{mantissa} << position % kBandWidth;
  addToBin(state, band, value < 0 ? -magnitude : magnitude, weight);
  if (band < FirstSquaredBand) return;

  const __int128 high = magnitude >> kHalfWidth;
  const __int128 low = magnitude - (high << kHalfWidth);
  addToBin(state, kBands + band, low * low, weight);
  addToBin(state, 2 * kBands + band, 2 * low * high, weight);
  addToBin(state, 3 * kBands + band, high * high, weight);
}

struct Totals {
  explicit Totals(std::span<const char> state) {
    const std::vector<Bin> bins = readBins(state);
    int32_t lowest = kBands;
    for (const Bin& bin : bins) {
      if (bin.number >= 0 && bin.number != kNegativeZeros) lowest = std::min(lowest, bin.number % kBands);
    }
    exponent = kLeastExponent + lowest * kBandWidth;
    for (const Bin& bin : bins) {
      if (bin.number < kBands || bin.number == kNegativeZeros) count += bin.count;
      if (bin.number == kNegativeZeros) negativeZeros = bin.count;
      if (specials.take(bin) || bin.number == kNegativeZeros) continue;
      const int64_t shift = int64_t{bin.number % kBands - lowest} * kBandWidth;
      if (const int64_t part = bin.number / kBands; part == 0) {
        sum = sum + (bin.sum << shift);
      } else {
        squares = squares + (bin.sum << (2 * shift + (part - 1) * kHalfWidth));
      }
    }
  }

  /// The sum of the squared distances from the mean. The count is positive.
  double squaredDistances() const {
    // With this many more bits, the last one can stand for whatever the division leaves over.
    constexpr int32_t kExtraBits = 128;
    const BigInteger excess = (squares * count - sum * sum) << kExtraBits;
    if (excess.sign() <= 0) return 0;
    const BigInteger quotient = ((excess / count) << 1) + (excess % count).sign();
    return quotient.toFloat<double>(2 * int64_t{exponent} - kExtraBits - 1);
  }

  int64_t count = 0;
  int64_t negativeZeros = 0;
  Specials specials;
  int32_t exponent;  ///< `sum` counts in units of 2 to this power,
  BigInteger sum;    ///< and `squares` in the squares of those units.
  BigInteger squares;
};

template <typename T>
Status roundedSum(Context& context, const Totals& totals, T& result) {
  if (totals.specials.any()) {
    const int sign = totals.specials.sign();
    result = sign == 0 ? std::numeric_limits<T>::quiet_NaN()
                       : static_cast<T>(sign) * std::numeric_limits<T>::infinity();
    return Status::Ok;
  }
  result = totals.sum.toFloat<T>(totals.exponent);
  return std::isinf(result) ? floats::overflow(context) : Status::Ok;
}

template <typename T>
Status finishSum(Context& context, const Site&, std::span<const char> state, Datum& result) {
  const Totals totals(state);
  if (totals.count <= 0) return Status::Null;
  T sum = 0;
  const Status status = roundedSum(context, totals, sum);
  store(reinterpret_cast<char*>(&result), totals.negativeZeros == totals.count ? -sum : sum);
  return status;
}

template <Statistic Wanted>
Status finish(Context& context, const Site&, std::span<const char> state, Datum& result) {
  const Totals totals(state);
  const int64_t freedom = totals.count - isOfSample(Wanted);
  if (freedom <= 0) return Status::Null;
  double sum = 0;
  if (roundedSum(context, totals, sum) != Status::Ok) return Status::Error;
  const double distances = totals.specials.any()        ? std::numeric_limits<double>::quiet_NaN()
                           : totals.squares.sign() == 0 ? 0
                                                        : totals.squaredDistances();
  if (std::isinf(distances)) return floats::overflow(context);
  const double mean = (needsSquares(Wanted) ? distances : sum) / static_cast<double>(freedom);
  result.float64 = isDeviation(Wanted) ? std::sqrt(mean) : mean;
  return Status::Ok;
}

template <typename T>
Accumulator statisticOf(Statistic statistic) {
  using enum Statistic;
  const Accumulator accumulators[] = {
      {add<T, kBands>, finishSum<T>},           {add<T, kFirstHugeBand>, finish<Average>},
      {add<T, 0>, finish<PopulationVariance>},  {add<T, 0>, finish<SampleVariance>},
      {add<T, 0>, finish<PopulationDeviation>}, {add<T, 0>, finish<SampleDeviation>}};
  return accumulators[static_cast<int>(statistic)];
}

}  // namespace

Accumulator floatStatistic(Rep argument, Statistic statistic) {
  Accumulator accumulator =
      argument == Rep::Float32 ? statisticOf<float>(statistic) : statisticOf<double>(statistic);
  accumulator.merge = mergeBins;
  return accumulator;
}

}  // namespace domino::kernel::aggregate
