// Sums of intervals and of money. Only the total must be in range, not the sums on the way to it.
#include "kernel/aggregate/accumulators.h"
#include "kernel/aggregate/bins.h"
#include "kernel/time/interval.h"

namespace domino::kernel::aggregate {

namespace {

enum IntervalBin : int32_t { Micros, Days, Months };

template <typename T>
bool narrow(const BigInteger& value, T& result) {
  const auto small = value.toInt128();
  return small && !__builtin_add_overflow(*small, 0, &result);
}

void addInterval(Context&, const Site& site, AccumulatorState& state, const Datum* arguments, const bool*,
                 int64_t weight) {
  const Interval value = arguments[0].interval;
  if (const int sign = time::infinitySign(value);
      sign != 0 && site.environment->settings().serverVersion >= time::kFirstVersionWithInfiniteIntervals) {
    return addToBin(state, sign > 0 ? Infinities : NegativeInfinities, 0, weight);
  }
  addToBin(state, Micros, value.micros, weight);
  if (value.days != 0) addToBin(state, Days, value.days, weight);
  if (value.months != 0) addToBin(state, Months, value.months, weight);
}

template <Statistic Wanted>
Status finishInterval(Context& context, const Site& site, std::span<const char> state, Datum& result) {
  int64_t count = 0;
  Specials specials;
  Interval sum{};
  bool fits = true;
  for (const Bin& bin : readBins(state)) {
    if (specials.take(bin) || bin.number == Micros) count += bin.count;
    if (bin.number == Micros) fits &= narrow(bin.sum, sum.micros);
    if (bin.number == Days) fits &= narrow(bin.sum, sum.days);
    if (bin.number == Months) fits &= narrow(bin.sum, sum.months);
  }
  if (count <= 0) return Status::Null;
  time::Clock clock;
  clock.serverVersion = site.environment->settings().serverVersion;
  if (!fits || clock.infinitySign(sum) != 0) return time::intervalOutOfRange(context);
  if (specials.any()) return time::addInfinities(context, specials.sign(), 0, result.interval);
  result.interval = sum;
  if (Wanted == Statistic::Sum) return Status::Ok;
  return time::divideInterval(context, clock, sum, static_cast<double>(count), result.interval);
}

void addMoney(Context&, const Site&, AccumulatorState& state, const Datum* arguments, const bool*,
              int64_t weight) {
  addToBin(state, 0, loadBigEndian<int64_t>(arguments[0].bytes.data), weight);
}

Status finishMoney(Context& context, const Site&, std::span<const char> state, Datum& result) {
  const std::vector<Bin> bins = readBins(state);
  if (bins.empty()) return Status::Null;
  int64_t cents = 0;
  if (!narrow(bins.front().sum, cents)) return context.fail("22003", "money out of range");
  char* wire = context.arena.allocate(sizeof cents);
  storeBigEndian(wire, cents);
  result.bytes = {wire, sizeof cents};
  return Status::Ok;
}

}  // namespace

Accumulator intervalStatistic(Statistic statistic) {
  return {addInterval,
          statistic == Statistic::Sum ? finishInterval<Statistic::Sum> : finishInterval<Statistic::Average>,
          false, mergeBins};
}

Accumulator moneySum() {
  return {addMoney, finishMoney, false, mergeBins};
}

}  // namespace domino::kernel::aggregate
