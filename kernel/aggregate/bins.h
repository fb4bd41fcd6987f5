// The state of sums, averages and variances: numbered bins, each with a count of rows and an exact sum.
//
// A bin is an int16 number, a uint16 number of limbs, an int64 count, and the sum's 64-bit limbs in two's
// complement, the lowest first. Bins lie in the order of their numbers. One whose count and sum are both zero
// is left out, and a sum has no limbs, two, or as many as it needs. So a value that is taken out leaves no
// trace.
#pragma once

#include <vector>

#include "kernel/accumulator.h"
#include "kernel/endian.h"
#include "kernel/number/big_integer.h"

namespace domino::kernel::aggregate {

struct Bin {
  int32_t number;
  int64_t count;
  BigInteger sum;
};

std::vector<Bin> readBins(std::span<const char> state);

/// Adds `weight` to the bin's count, and `weight` times `value` to its sum.
void addToWideBin(AccumulatorState& state, int32_t number, const BigInteger& value, int64_t weight);

/// As Accumulator::merge.
void mergeBins(AccumulatorState& state, std::span<const char> other, int64_t sign);

/// A bin in place.
class StoredBin {
 public:
  static constexpr size_t kCountOffset = 4;
  static constexpr size_t kSumOffset = 12;

  explicit StoredBin(const char* start) : start_(start) {}

  int32_t number() const { return load<int16_t>(start_); }
  int64_t count() const { return load<int64_t>(start_ + kCountOffset); }
  std::string_view limbs() const {
    return {start_ + kSumOffset, load<uint16_t>(start_ + sizeof(int16_t)) * sizeof(uint64_t)};
  }
  size_t size() const { return kSumOffset + limbs().size(); }

 private:
  const char* start_;
};

/// The offset at which the bin is, or belongs.
inline size_t findBin(std::span<const char> state, int32_t number) {
  size_t offset = 0;
  while (offset < state.size() && StoredBin(&state[offset]).number() < number) {
    offset += StoredBin(&state[offset]).size();
  }
  return offset;
}

/// As addToWideBin, but without allocating as long as the bin stays, and keeps its size.
inline void addToBin(AccumulatorState& state, int32_t number, __int128 value, int64_t weight) {
  const size_t offset = findBin({state.data, state.size}, number);
  char* const start = state.data + offset;
  const StoredBin bin(start);
  if (offset < state.size && bin.number() == number && bin.count() + weight != 0) {
    __int128 sum = value;
    const bool fits = value != 0 && bin.limbs().size() == sizeof sum &&
                      (weight == 1 || !__builtin_mul_overflow(value, weight, &sum)) &&
                      !__builtin_add_overflow(sum, load<__int128>(bin.limbs().data()), &sum);
    if (fits) store(start + StoredBin::kSumOffset, sum);
    if (fits || value == 0) return store(start + StoredBin::kCountOffset, bin.count() + weight);
  }
  addToWideBin(state, number, value, weight);
}

/// Bins that only count, for the values that are not finite.
enum SpecialBin : int32_t { NaNs = -1, Infinities = -2, NegativeInfinities = -3 };

/// Which of those bins hold rows.
struct Specials {
  /// Notes the bin if it is one of them.
  bool take(const Bin& bin);

  bool any() const { return nan || infinity || negativeInfinity; }
  /// Of their sum: 1 or -1 for an infinity, and 0 for NaN.
  int sign() const { return nan ? 0 : int{infinity} - int{negativeInfinity}; }

  bool nan = false;
  bool infinity = false;
  bool negativeInfinity = false;
};

}  // namespace domino::kernel::aggregate
