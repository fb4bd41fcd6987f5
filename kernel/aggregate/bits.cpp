// bool_and, bit_or and their kin. The state is int64 counts: of all rows, and then for each bit, from the
// lowest, of the rows in which it is set. Zeros at the end are left out.
#include "kernel/aggregate/accumulators.h"
#include "kernel/endian.h"

namespace domino::kernel::aggregate {

namespace {

constexpr size_t kCountSize = sizeof(int64_t);

int64_t countAt(std::span<const char> state, size_t index) {
  return index * kCountSize < state.size() ? load<int64_t>(&state[index * kCountSize]) : 0;
}

void increase(AccumulatorState& state, size_t index, int64_t amount) {
  char* const count = state.data + index * kCountSize;
  store(count, load<int64_t>(count) + amount);
}

void dropLastZeros(AccumulatorState& state) {
  size_t used = state.size;
  while (used > 0 && load<int64_t>(state.data + used - kCountSize) == 0) used -= kCountSize;
  if (used != state.size) state.resize(used);
}

/// `Bits` is the unsigned type of the argument's size.
template <typename Bits>
void add(Context&, const Site&, AccumulatorState& state, const Datum* arguments, const bool*,
         int64_t weight) {
  uint64_t bits = load<Bits>(reinterpret_cast<const char*>(arguments));
  if (const size_t needed = (1 + std::bit_width(bits)) * kCountSize; state.size < needed)
    state.resize(needed);
  increase(state, 0, weight);
  for (; bits != 0; bits &= bits - 1) increase(state, 1 + std::countr_zero(bits), weight);
  dropLastZeros(state);
}

void merge(AccumulatorState& state, std::span<const char> other, int64_t sign) {
  if (state.size < other.size()) state.resize(other.size());
  for (size_t index = 0; index * kCountSize < other.size(); ++index)
    increase(state, index, sign * countAt(other, index));
  dropLastZeros(state);
}

/// The result is little-endian, so it serves for every width.
template <Bitwise Operation>
Status finish(Context&, const Site&, std::span<const char> state, Datum& result) {
  const int64_t rows = countAt(state, 0);
  if (rows <= 0) return Status::Null;
  uint64_t bits = 0;
  for (size_t bit = 0; (1 + bit) * kCountSize < state.size(); ++bit) {
    const int64_t count = countAt(state, 1 + bit);
    const bool isSet = Operation == Bitwise::And  ? count == rows
                       : Operation == Bitwise::Or ? count != 0
                                                  : count % 2 != 0;
    bits |= uint64_t{isSet} << bit;
  }
  store(reinterpret_cast<char*>(&result), bits);
  return Status::Ok;
}

}  // namespace

Accumulator bitwise(Rep argument, Bitwise operation) {
  return {argument == Rep::Bool    ? add<uint8_t>
          : argument == Rep::Int16 ? add<uint16_t>
          : argument == Rep::Int32 ? add<uint32_t>
                                   : add<uint64_t>,
          operation == Bitwise::And  ? finish<Bitwise::And>
          : operation == Bitwise::Or ? finish<Bitwise::Or>
                                     : finish<Bitwise::Xor>,
          false, merge};
}

}  // namespace domino::kernel::aggregate
