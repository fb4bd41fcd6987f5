// Statistics of pairs of floats. The five sums that they need are exact: a float is an integer times a power
// of two, and each sum has a bin for each band of exponents.

#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "kernel/aggregate/accumulators.h"
#include "kernel/aggregate/bins.h"
#include "kernel/number/floats.h"

namespace domino::kernel::aggregate {
namespace {

enum Sum : int32_t { X, Y, XX, YY, XY, Sums };

constexpr int32_t kDigits = std::numeric_limits<double>::digits;
/// No product has a lower exponent.
constexpr int32_t kLeastExponent = -2304;
constexpr int32_t kBandWidth = 16;
constexpr int32_t kBands = 512;
/// It counts the pairs. The special bins of x have their usual numbers, and those of y lie before them.
constexpr int32_t kCountBin = Sums * kBands;
constexpr int32_t kSpecialBins = 3;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// mantissa * 2^exponent
struct Term {
  Term operator*(const Term& other) const { return {mantissa * other.mantissa, exponent + other.exponent}; }

  __int128 mantissa = 0;
  int32_t exponent = 0;
};

void addTerm(AccumulatorState& state, Sum sum, const Term& term, int64_t weight) {
  if (term.mantissa == 0) return;
  const int32_t position = term.exponent - kLeastExponent;
  addToBin(state, sum * kBands + position / kBandWidth, term.mantissa * (1 << position % kBandWidth), weight);
}

void add(Context&, const Site&, AccumulatorState& state, const Datum* arguments, const bool* nulls,
         int64_t weight) {
  if (nulls[1]) return;
  addToBin(state, kCountBin, 0, weight);
  Term terms[2];
  for (const Sum variable : {X, Y}) {
    const double value = arguments[variable == X ? 1 : 0].float64;
    if (!std::isfinite(value)) {
      const SpecialBin bin = std::isnan(value) ? NaNs : value > 0 ? Infinities : NegativeInfinities;
      addToBin(state, bin - variable * kSpecialBins, 0, weight);
      continue;
    }
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    terms[variable] = {static_cast<int64_t>(std::ldexp(fraction, kDigits)), exponent - kDigits};
    addTerm(state, variable, terms[variable], weight);
  }
  addTerm(state, XX, terms[X] * terms[X], weight);
  addTerm(state, YY, terms[Y] * terms[Y], weight);
  addTerm(state, XY, terms[X] * terms[Y], weight);
}

/// The sums of x and y, and those of the products of their distances from the means, each rounded once.
struct Moments {
  explicit Moments(std::span<const char> state) {
    for (Bin& bin : readBins(state)) {
      if (bin.number == kCountBin) {
        count = bin.count;
      } else if (bin.number >= 0) {
        BigInteger& sum = exact_[bin.number / kBands];
        sum = sum + (bin.sum << int64_t{bin.number % kBands} * kBandWidth);
      } else {
        const Sum variable = bin.number < -kSpecialBins ? Y : X;
        bin.number += variable * kSpecialBins;
        specials_[variable].take(bin);
      }
    }
    if (count <= 0) return;
    of = {total(X), total(Y), centred(XX, X, X), centred(YY, Y, Y), centred(XY, X, Y)};
  }

  int64_t count = 0;
  std::array<double, Sums> of{};
  bool overflows = false;

 private:
  double rounded(const BigInteger& value, int64_t exponent) {
    const auto result = value.toFloat<double>(exponent);
    overflows |= std::isinf(result);
    return result;
  }

  double total(Sum variable) {
    const Specials& specials = specials_[variable];
    if (!specials.any()) return rounded(exact_[variable], kLeastExponent);
    return specials.sign() == 0 ? kNan : specials.sign() * std::numeric_limits<double>::infinity();
  }

  double centred(Sum products, Sum first, Sum second) {
    if (specials_[first].any() || specials_[second].any()) return kNan;
    const BigInteger excess =
        ((exact_[products] * count) << -kLeastExponent) - exact_[first] * exact_[second];
    return rounded(excess / count, int64_t{2} * kLeastExponent);
  }

  std::array<BigInteger, Sums> exact_;
  std::array<Specials, 2> specials_;
};

std::optional<double> statisticOf(Regression wanted, double n, const std::array<double, Sums>& sum) {
  const auto unless = [](bool isUndefined, double value) {
    return isUndefined ? std::nullopt : std::optional(value);
  };
  switch (wanted) {
    using enum Regression;
    case AverageX:
      return sum[X] / n;
    case AverageY:
      return sum[Y] / n;
    case SquaresX:
      return sum[XX];
    case SquaresY:
      return sum[YY];
    case Products:
      return sum[XY];
    case PopulationCovariance:
      return sum[XY] / n;
    case SampleCovariance:
      return unless(n < 2, sum[XY] / (n - 1));
    case Correlation:
      return unless(sum[XX] == 0 || sum[YY] == 0, sum[XY] / std::sqrt(sum[XX] * sum[YY]));
    case Determination:
      return unless(sum[XX] == 0, sum[YY] == 0 ? 1 : sum[XY] * sum[XY] / (sum[XX] * sum[YY]));
    case Slope:
      return unless(sum[XX] == 0, sum[XY] / sum[XX]);
    case Intercept:
      return unless(sum[XX] == 0, (sum[Y] - sum[X] * sum[XY] / sum[XX]) / n);
  }
  return std::nullopt;
}

template <Regression Wanted>
Status finish(Context& context, const Site&, std::span<const char> state, Datum& result) {
  const Moments moments(state);
  if (moments.count <= 0) return Status::Null;
  if (moments.overflows) return floats::overflow(context);
  const std::optional<double> value = statisticOf(Wanted, static_cast<double>(moments.count), moments.of);
  result.float64 = value.value_or(0);
  return value ? Status::Ok : Status::Null;
}

}  // namespace

Accumulator regression(Regression statistic) {
  using enum Regression;
  const decltype(Accumulator::finish) finishes[] = {finish<AverageX>,         finish<AverageY>,
                                                    finish<SquaresX>,         finish<SquaresY>,
                                                    finish<Products>,         finish<PopulationCovariance>,
                                                    finish<SampleCovariance>, finish<Correlation>,
                                                    finish<Determination>,    finish<Slope>,
                                                    finish<Intercept>};
  return {add, finishes[static_cast<int>(statistic)], false, mergeBins};
}

}  // namespace domino::kernel::aggregate
