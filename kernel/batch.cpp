#include "kernel/batch.h"

#include <limits>
#include <stdexcept>

#include "kernel/endian.h"
#include "kernel/wire.h"

namespace domino::kernel {

namespace {

using Offset = uint32_t;

/// The size of one element of Column::values, by Rep.
constexpr uint8_t kWidths[] = {sizeof(bool),     sizeof(int16_t), sizeof(int32_t),
                               sizeof(int64_t),  sizeof(float),   sizeof(double),
                               sizeof(Interval), sizeof(Numeric), sizeof(Offset)};

size_t widthOf(Rep rep) {
  return kWidths[static_cast<size_t>(rep)];
}

void appendToHeap(std::string& heap, std::string_view bytes) {
  if (heap.size() + bytes.size() > std::numeric_limits<Offset>::max()) {
    throw std::runtime_error("a column of one batch exceeds 4 GB");
  }
  heap.append(bytes);
}

}  // namespace

ColumnBuilder::ColumnBuilder(Rep rep) : rep_(rep), values_(sizeof(Datum)) {
  clear();
}

void ColumnBuilder::append(std::string_view wire) {
  Datum value{.bytes = {}};
  if (rep_ == Rep::Bytes) {
    appendToHeap(heap_, wire);
    value.int32 = static_cast<int32_t>(heap_.size());
  } else {
    value = fromWire(rep_, wire);
    if (rep_ == Rep::Numeric && value.numeric.size != 0) {
      appendToHeap(heap_, {value.numeric.wide, value.numeric.size});
      value.numeric.coefficient = static_cast<int64_t>(heap_.size() - value.numeric.size);
    }
  }
  push(value, true);
}

void ColumnBuilder::appendNull() {
  Datum value{.bytes = {}};
  if (rep_ == Rep::Bytes) value.int32 = static_cast<int32_t>(heap_.size());
  push(value, false);
}

void ColumnBuilder::push(const Datum& value, bool isValid) {
  // Writing a whole Datum, whatever the width, needs neither a branch nor a call.
  if (used_ + sizeof value > values_.size()) values_.resize(2 * values_.size());
  store(values_.data() + used_, value);
  used_ += widthOf(rep_);
  if (rows_ % 8 == 0) valid_.push_back('\0');
  valid_.back() = static_cast<char>(valid_.back() | isValid << rows_ % 8);
  ++rows_;
}

void ColumnBuilder::clear() {
  rows_ = 0;
  valid_.clear();
  heap_.clear();
  // The first offset, which is zero, is never overwritten.
  used_ = rep_ == Rep::Bytes ? sizeof(Offset) : 0;
}

bool readColumn(const Column& column, Rep rep, uint32_t row, Datum& value) {
  if ((column.valid[row / 8] >> row % 8 & 1) == 0) return false;
  const char* element = static_cast<const char*>(column.values) + row * widthOf(rep);
  if (rep == Rep::Bytes) {
    const auto start = load<Offset>(element);
    value.bytes = {column.heap + start, load<Offset>(element + sizeof(Offset)) - start};
    return true;
  }
  std::memcpy(&value, element, widthOf(rep));
  if (rep == Rep::Numeric && value.numeric.size != 0)
    value.numeric.wide = column.heap + value.numeric.coefficient;
  return true;
}

}  // namespace domino::kernel
