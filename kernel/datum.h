// How SQL values lie in memory. Generated code relies on these layouts.
#pragma once

#include <cstdint>
#include <string_view>

namespace domino::kernel {

/// The machine form of a type. The numbers are stored in the TLog.
enum class Rep : uint8_t { Bool, Int16, Int32, Int64, Float32, Float64, Interval, Numeric, Bytes };

/// A value of variable length, in PostgreSQL's binary transfer format. It does not own its bytes.
struct Bytes {
  const char* data;
  uint64_t size;

  static Bytes of(std::string_view text) { return {text.data(), text.size()}; }
  std::string_view view() const { return {data, size}; }
};

struct Interval {
  int64_t micros;
  int32_t days;
  int32_t months;
};

/// With `size` 0, the value is coefficient / 10^scale, and `scale` is PostgreSQL's display scale. Otherwise
/// `wide` points at `size` bytes in the binary transfer format: NaN, an infinity, or too many digits.
/// A value that fits the short form always has it, so one spelling has one encoding.
struct Numeric {
  union {
    int64_t coefficient;
    const char* wide;
  };
  int32_t scale;
  uint32_t size;
};

/// Any value that is not NULL. Dates count days, and timestamps microseconds, from 2000-01-01.
union Datum {
  bool boolean;
  int16_t int16;
  int32_t int32;
  int64_t int64;
  float float32;
  double float64;
  Interval interval;
  Numeric numeric;
  Bytes bytes;
};
static_assert(sizeof(Datum) == 16);

/// The Rep is Bool or one of the integers.
inline int64_t integerOf(Datum value, Rep rep) {
  if (rep == Rep::Bool) return value.boolean;
  return rep == Rep::Int16 ? value.int16 : rep == Rep::Int32 ? value.int32 : value.int64;
}

}  // namespace domino::kernel
