// Statistics of integers and numerics. Each display scale has a bin for the coefficients, and one for their
// squares, so the greatest scale among the rows present is always known.
#include "kernel/aggregate/accumulators.h"
#include "kernel/aggregate/bins.h"
#include "kernel/number/decimal.h"

namespace domino::kernel::aggregate {

namespace {

using numeric::Decimal;

constexpr int32_t kFirstSquares = numeric::kMaxScale + 1;

template <bool Squares>
void addShort(AccumulatorState& state, int64_t coefficient, int32_t scale, int64_t weight) {
  addToBin(state, scale, coefficient, weight);
  if (Squares) addToBin(state, kFirstSquares + scale, __int128{coefficient} * coefficient, weight);
}

[[gnu::noinline]] void addWide(AccumulatorState& state, Numeric value, bool squares, int64_t weight) {
  if (!numeric::isFinite(value)) {
    const int sign = numeric::signOf(value);
    return addToBin(state, sign == 0 ? NaNs : sign > 0 ? Infinities : NegativeInfinities, 0, weight);
  }
  const int32_t scale = numeric::displayScale(value);
  if (const auto coefficient = numeric::coefficientAt(value, scale); coefficient && !squares) {
    return addToBin(state, scale, *coefficient, weight);
  }
  const BigInteger coefficient = Decimal::of(value).coefficient;
  addToWideBin(state, scale, coefficient, weight);
  if (squares) addToWideBin(state, kFirstSquares + scale, coefficient * coefficient, weight);
}

template <typename T, bool Squares>
void add(Context&, const Site&, AccumulatorState& state, const Datum* arguments, const bool*,
         int64_t weight) {
  const T value = load<T>(reinterpret_cast<const char*>(arguments));
  if constexpr (std::is_integral_v<T>) {
    addShort<Squares>(state, value, 0, weight);
  } else if (value.size == 0) {
    addShort<Squares>(state, value.coefficient, value.scale, weight);
  } else {
    addWide(state, value, Squares, weight);
  }
}

struct Totals {
  explicit Totals(std::span<const char> state) {
    // Bins come by rising scale.
    for (const Bin& bin : readBins(state)) {
      if (bin.number >= kFirstSquares) {
        const int32_t scale = 2 * (bin.number - kFirstSquares);
        squares = {squares.at(scale) + bin.sum, scale};
        continue;
      }
      count += bin.count;
      if (!specials.take(bin)) sum = {sum.at(bin.number) + bin.sum, bin.number};
    }
  }

  int64_t count = 0;
  Specials specials;
  Decimal sum;
  Decimal squares;
};

Status total(Context& context, std::span<const char> state, int64_t& count, Numeric& result) {
  if (state.size() == StoredBin::kSumOffset + sizeof(__int128)) {
    if (const StoredBin only(state.data()); only.size() == state.size() && only.number() < kFirstSquares) {
      count = only.count();
      result = numeric::fromScaled(context.arena, load<__int128>(only.limbs().data()), only.number());
      return count > 0 ? Status::Ok : Status::Null;
    }
  }
  const Totals totals(state);
  count = totals.count;
  if (count <= 0) return Status::Null;
  if (!totals.specials.any()) return numeric::pack(context, totals.sum, result);
  using numeric::Kind;
  const int sign = totals.specials.sign();
  result = numeric::special(sign == 0 ? Kind::NaN : sign > 0 ? Kind::Infinity : Kind::NegativeInfinity);
  return Status::Ok;
}

Status spread(Context& context, const Totals& totals, Statistic statistic, Numeric& result) {
  const int64_t freedom = totals.count - isOfSample(statistic);
  if (freedom <= 0) return Status::Null;
  result = totals.specials.any() ? numeric::special(numeric::Kind::NaN) : numeric::fromInteger(0);
  if (totals.specials.any()) return Status::Ok;
  const Decimal squaredSum{totals.sum.coefficient * totals.sum.coefficient, 2 * totals.sum.scale};
  const int32_t scale = std::max(squaredSum.scale, totals.squares.scale);
  const Decimal excess{totals.squares.at(scale) * totals.count - squaredSum.at(scale), scale};
  if (excess.coefficient.sign() <= 0) return Status::Ok;
  const Decimal variance = numeric::quotient(excess, {__int128{totals.count} * freedom, 0});
  return numeric::pack(
      context, isDeviation(statistic) ? numeric::squareRoot(variance, variance.scale) : variance, result);
}

template <Statistic Wanted>
Status finish(Context& context, const Site&, std::span<const char> state, Datum& result) {
  if (needsSquares(Wanted)) return spread(context, Totals(state), Wanted, result.numeric);
  int64_t count = 0;
  const Status status = total(context, state, count, result.numeric);
  if (status != Status::Ok || Wanted == Statistic::Sum) return status;
  return numeric::divide(context, result.numeric, numeric::fromInteger(count), result.numeric);
}

template <bool Squares>
auto adderFor(Rep argument) {
  return argument == Rep::Int16   ? add<int16_t, Squares>
         : argument == Rep::Int32 ? add<int32_t, Squares>
         : argument == Rep::Int64 ? add<int64_t, Squares>
                                  : add<Numeric, Squares>;
}

}  // namespace

Accumulator decimalStatistic(Rep argument, Statistic statistic) {
  using enum Statistic;
  constexpr decltype(Accumulator::finish) kFinishers[] = {finish<Sum>,
                                                          finish<Average>,
                                                          finish<PopulationVariance>,
                                                          finish<SampleVariance>,
                                                          finish<PopulationDeviation>,
                                                          finish<SampleDeviation>};
  return {needsSquares(statistic) ? adderFor<true>(argument) : adderFor<false>(argument),
          kFinishers[static_cast<int>(statistic)], !needsSquares(statistic), mergeBins};
}

}  // namespace domino::kernel::aggregate
