#include "kernel/batch.h"

#include <limits>
#include <stdexcept>
#include <utility>

#include "kernel/endian.h"
#include "kernel/number/numeric.h"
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

char* ColumnBuilder::addRow(bool isValid) {
  if (used_ + sizeof(Datum) > values_.size()) values_.resize(2 * values_.size());
  if (rows_ % 8 == 0) valid_.push_back('\0');
  valid_.back() = static_cast<char>(valid_.back() | isValid << rows_ % 8);
  ++rows_;
  return values_.data() + std::exchange(used_, used_ + widthOf(rep_));
}

void ColumnBuilder::append(std::string_view wire) {
  // The common Reps go straight to their place: copying a Datum that was just written in part stalls.
  const bool isWhole = wire.size() == widthOf(rep_);
  if (rep_ == Rep::Bytes) {
    appendToHeap(heap_, wire);
    store(addRow(true), static_cast<Offset>(heap_.size()));
  } else if (isWhole && wire.size() == sizeof(int32_t)) {
    store(addRow(true), loadBigEndian<int32_t>(wire.data()));
  } else if (isWhole && wire.size() == sizeof(int64_t)) {
    store(addRow(true), loadBigEndian<int64_t>(wire.data()));
  } else if (rep_ == Rep::Numeric) {
    Numeric value = numeric::fromWire(wire);
    moveToHeap(value);
    store(addRow(true), value);
  } else {
    const Datum value = fromWire(rep_, wire);
    store(addRow(true), value);
  }
}

void ColumnBuilder::appendNull() {
  char* const place = addRow(false);
  std::memset(place, 0, sizeof(Datum));
  if (rep_ == Rep::Bytes) store(place, static_cast<Offset>(heap_.size()));
}

void ColumnBuilder::append(const Column& column, uint32_t begin, uint32_t end) {
  for (uint32_t row = begin; row < end; ++row) {
    Datum value{};
    if (!readColumn(column, rep_, row, value)) {
      appendNull();
    } else if (rep_ == Rep::Bytes) {
      append(value.bytes.view());
    } else {
      if (rep_ == Rep::Numeric) moveToHeap(value.numeric);
      store(addRow(true), value);
    }
  }
}

void ColumnBuilder::moveToHeap(Numeric& value) {
  if (value.size == 0) return;
  appendToHeap(heap_, {value.wide, value.size});
  value.coefficient = static_cast<int64_t>(heap_.size() - value.size);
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
