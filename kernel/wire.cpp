#include "kernel/wire.h"

#include <stdexcept>

#include "kernel/endian.h"
#include "kernel/number/numeric.h"

namespace domino::kernel {

namespace {

[[noreturn, gnu::cold, gnu::noinline]] void throwWrongSize(size_t size, size_t expected) {
  throw std::runtime_error("a binary value has " + std::to_string(size) + " bytes instead of " +
                           std::to_string(expected));
}

const char* bytesOf(std::string_view wire, size_t expected) {
  if (wire.size() != expected) throwWrongSize(wire.size(), expected);
  return wire.data();
}

template <typename T>
T read(std::string_view wire) {
  return loadBigEndian<T>(bytesOf(wire, sizeof(T)));
}

}  // namespace

Datum fromWire(Rep rep, std::string_view wire) {
  Datum value{.bytes = {}};
  switch (rep) {
    case Rep::Bool:
      value.boolean = *bytesOf(wire, 1) != 0;
      break;
    case Rep::Int16:
      value.int16 = read<int16_t>(wire);
      break;
    case Rep::Int32:
    case Rep::Float32:
      value.int32 = read<int32_t>(wire);
      break;
    case Rep::Int64:
    case Rep::Float64:
      value.int64 = read<int64_t>(wire);
      break;
    case Rep::Interval: {
      const char* bytes = bytesOf(wire, sizeof(Interval));
      value.interval = {loadBigEndian<int64_t>(bytes),
                        loadBigEndian<int32_t>(bytes + offsetof(Interval, days)),
                        loadBigEndian<int32_t>(bytes + offsetof(Interval, months))};
      break;
    }
    case Rep::Numeric:
      value.numeric = numeric::fromWire(wire);
      break;
    case Rep::Bytes:
      value.bytes = Bytes::of(wire);
      break;
  }
  return value;
}

void appendWire(std::string& wire, Rep rep, Datum value) {
  switch (rep) {
    case Rep::Bool:
      return wire.push_back(static_cast<char>(value.boolean));
    case Rep::Int16:
      return appendBigEndian(wire, value.int16);
    case Rep::Int32:
    case Rep::Float32:
      return appendBigEndian(wire, value.int32);
    case Rep::Int64:
    case Rep::Float64:
      return appendBigEndian(wire, value.int64);
    case Rep::Interval:
      appendBigEndian(wire, value.interval.micros);
      appendBigEndian(wire, value.interval.days);
      return appendBigEndian(wire, value.interval.months);
    case Rep::Numeric:
      return numeric::appendWire(wire, value.numeric);
    case Rep::Bytes:
      wire.append(value.bytes.view());
      return;
  }
}

}  // namespace domino::kernel
