#include "kernel/aggregate/bins.h"

namespace domino::kernel::aggregate {

namespace {

std::string encode(const Bin& bin) {
  std::string limbs;
  if (const auto small = bin.sum.toInt128()) {
    if (*small != 0) limbs.assign(reinterpret_cast<const char*>(&*small), sizeof *small);
  } else {
    const std::vector<uint64_t> words = bin.sum.toLimbs();
    limbs.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t));
  }
  if (bin.count == 0 && limbs.empty()) return {};
  std::string bytes(StoredBin::kSumOffset, '\0');
  store(bytes.data(), static_cast<int16_t>(bin.number));
  store(bytes.data() + sizeof(int16_t), static_cast<uint16_t>(limbs.size() / sizeof(uint64_t)));
  store(bytes.data() + StoredBin::kCountOffset, bin.count);
  return bytes + limbs;
}

Bin decode(StoredBin stored) {
  return {stored.number(), stored.count(), BigInteger::fromLimbs(stored.limbs())};
}

void addBin(AccumulatorState& state, const Bin& added) {
  const size_t offset = findBin({state.data, state.size}, added.number);
  const StoredBin stored(state.data + offset);
  const bool exists = offset < state.size && stored.number() == added.number;
  const Bin before = exists ? decode(stored) : Bin{added.number, 0, {}};
  const size_t rest = offset + (exists ? stored.size() : 0);

  std::string tail = encode({added.number, before.count + added.count, before.sum + added.sum});
  tail.append(state.data + rest, state.size - rest);
  if (offset + tail.size() != state.size) state.resize(offset + tail.size());
  tail.copy(state.data + offset, tail.size());
}

}  // namespace

std::vector<Bin> readBins(std::span<const char> state) {
  std::vector<Bin> bins;
  for (size_t offset = 0; offset < state.size(); offset += StoredBin(&state[offset]).size()) {
    bins.push_back(decode(StoredBin(&state[offset])));
  }
  return bins;
}

void addToWideBin(AccumulatorState& state, int32_t number, const BigInteger& value, int64_t weight) {
  addBin(state, {number, weight, value * weight});
}

void mergeBins(AccumulatorState& state, std::span<const char> other, int64_t sign) {
  for (const Bin& bin : readBins(other)) addBin(state, {bin.number, bin.count * sign, bin.sum * sign});
}

bool Specials::take(const Bin& bin) {
  nan |= bin.number == NaNs;
  infinity |= bin.number == Infinities;
  negativeInfinity |= bin.number == NegativeInfinities;
  return bin.number < 0;
}

}  // namespace domino::kernel::aggregate
