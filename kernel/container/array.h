// Arrays in the binary transfer format: a header, a length and a lower bound for each dimension, and then the
// elements, each after its size, which is -1 for NULL. All numbers are big-endian.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/endian.h"
#include "kernel/type.h"

namespace domino::kernel {

/// Reads an array's elements in storage order.
class ArrayReader {
 public:
  /// An element in the binary transfer format; absent for NULL.
  using Element = std::optional<std::string_view>;

  static constexpr int kMaxDimensions = 6;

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

  static int32_t readInteger(const char* bytes) { return loadBigEndian<int32_t>(bytes); }

  const char* start_;
  const char* next_;
  const char* end_;
};

/// Writes an array whose first dimension begins at 1. It is whole after each item.
class ArrayWriter {
 public:
  /// Appends an empty array to `wire`.
  ArrayWriter(std::string& wire, Oid elementType);

  void append(Rep rep, Datum value);
  void appendNull();
  /// Then all items must be arrays of this one's shape, and not empty.
  void appendArray(ArrayReader array);

 private:
  void countItem(std::string_view innerShape);
  void appendElement(ArrayReader::Element element);

  std::string& wire_;
  size_t start_;
  int32_t length_ = 0;
};

}  // namespace domino::kernel
