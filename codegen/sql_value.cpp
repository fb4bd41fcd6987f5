#include "codegen/sql_value.h"

#include <array>
#include <bit>

namespace domino::codegen {

Machine machineOf(Rep rep) {
  switch (rep) {
    case Rep::Bool:
      return Machine::Bit;
    case Rep::Int16:
      return Machine::I16;
    case Rep::Int32:
      return Machine::I32;
    case Rep::Float32:
      return Machine::F32;
    case Rep::Float64:
      return Machine::F64;
    default:
      return Machine::I64;
  }
}

size_t sizeOf(Rep rep) {
  constexpr std::array<size_t, 9> kSizes{1, 2, 4, 8, 4, 8, 16, 16, 16};
  return kSizes[static_cast<size_t>(rep)];
}

bool isInteger(Rep rep) {
  return rep == Rep::Bool || rep == Rep::Int16 || rep == Rep::Int32 || rep == Rep::Int64;
}

SqlValue SqlValue::nullOf(Emitter& e, Rep rep) {
  return {rep, e.bit(true), e.number(machineOf(rep), 0), e.word(0)};
}

SqlValue SqlValue::constant(Emitter& e, Rep rep, kernel::Datum value) {
  const auto pair = [&](Value low, int64_t high) { return SqlValue{rep, e.bit(false), low, e.word(high)}; };
  switch (rep) {
    case Rep::Bool:
      return of(e, rep, e.bit(value.boolean));
    case Rep::Int16:
      return of(e, rep, e.number(Machine::I16, value.int16));
    case Rep::Int32:
      return of(e, rep, e.number(Machine::I32, value.int32));
    case Rep::Int64:
      return of(e, rep, e.word(value.int64));
    case Rep::Float32:
      return of(e, rep, e.floatOfBits(Machine::F32, std::bit_cast<uint32_t>(value.float32)));
    case Rep::Float64:
      return of(e, rep, e.floatOfBits(Machine::F64, std::bit_cast<uint64_t>(value.float64)));
    case Rep::Interval: {
      const auto words = std::bit_cast<std::array<int64_t, 2>>(value.interval);
      return pair(e.word(words[0]), words[1]);
    }
    case Rep::Numeric:
      if (value.numeric.size == 0) return pair(e.word(value.numeric.coefficient), value.numeric.scale);
      return pair(e.data({value.numeric.wide, value.numeric.size}), int64_t{value.numeric.size} << 32);
    case Rep::Bytes:
      break;
  }
  return pair(e.data(value.bytes.view()), static_cast<int64_t>(value.bytes.size));
}

SqlValue SqlValue::load(Emitter& e, Rep rep, Value null, Value address) {
  return {rep, null, e.load(machineOf(rep), address), sizeOf(rep) > 8 ? e.loadWord(address + 8) : e.word(0)};
}

void SqlValue::store(Emitter& e, Value address) const {
  e.store(address, low);
  if (sizeOf(rep) > 8) e.store(address + 8, high);
}

Choice::Choice(Emitter& e, Rep rep)
    : e_(e), rep_(rep), meeting_(e.label("chosen", {Machine::Bit, machineOf(rep), Machine::I64})) {}

void Choice::giveIf(Value condition, const SqlValue& value) {
  e_.jumpIf(condition, meeting_, {value.null, value.low, value.high}, Odds::Even);
}

void Choice::give(const SqlValue& value) {
  e_.jump(meeting_, {value.null, value.low, value.high});
}

SqlValue Choice::otherwise(const SqlValue& value) {
  give(value);
  const std::vector<Value>& parts = e_.enter(meeting_);
  return {rep_, parts[0], parts[1], parts[2]};
}

}  // namespace domino::codegen
