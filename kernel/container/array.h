// Arrays in the binary transfer format: a header, a length and a lower bound for each dimension, and then the
// elements, each after its size, which is -1 for NULL. All numbers are big-endian.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/type.h"

namespace domino::kernel {

/// Reads an array's elements in storage order.
class ArrayReader {
 public:
  /// An element in the binary transfer format; absent for NULL.
  using Element = std::optional<std::string_view>;

  explicit ArrayReader(Bytes array)
      : start_(array.data), next_(start_ + kHeaderSize + shape().size()), end_(start_ + array.size) {}

  /// Zero for an empty array.
  int dimensions() const { return readInteger(start_); }
  int32_t length(int dimension) const { return readInteger(shape().data() + kDimensionSize * dimension); }
  int32_t lowerBound(int dimension) const {
    return readInteger(shape().data() + kDimensionSize * dimension + sizeof(int32_t));
  }
  int32_t cardinality() const {
    int32_t count = dimensions() > 0;
    for (int dimension = 0; dimension < dimensions(); ++dimension) count *= length(dimension);
    return count;
  }
  /// The same bytes for exactly the arrays that have the same dimensions and bounds.
  std::string_view shape() const { return {start_ + kHeaderSize, kDimensionSize * dimensions()}; }

  bool atEnd() const { return next_ >= end_; }
  Element next() {
    const int32_t size = readInteger(next_);
    next_ += sizeof size;
    if (size < 0) return std::nullopt;
    next_ += size;
    return std::string_view(next_ - size, size);
  }

 private:
  /// The number of dimensions, whether there may be NULLs, and the element type.
  static constexpr size_t kHeaderSize = 12;
  static constexpr size_t kDimensionSize = 8;

  static int32_t readInteger(const char* bytes) {
    uint32_t value;
    std::memcpy(&value, bytes, sizeof value);
    return static_cast<int32_t>(__builtin_bswap32(value));
  }

  const char* start_;
  const char* next_;
  const char* end_;
};

/// Writes an array of one dimension that begins at 1.
class ArrayWriter {
 public:
  /// Appends the header to `wire`. Exactly `count` elements must follow.
  ArrayWriter(std::string& wire, Oid elementType, int32_t count);

  void append(Rep rep, Datum value);
  void appendNull();

 private:
  void putInteger(size_t position, uint32_t value);

  std::string& wire_;
  size_t start_;
};

}  // namespace domino::kernel
