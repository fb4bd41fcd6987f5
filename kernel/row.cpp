#include "kernel/row.h"

#include "kernel/endian.h"

namespace domino::kernel {

namespace {

/// Appends the mark of a value that is not NULL, and then the fields.
template <typename... Fields>
void appendPresent(std::string& row, Fields... fields) {
  char bytes[(1 + ... + sizeof fields)] = {1};
  char* next = bytes + 1;
  ((store(next, fields), next += sizeof fields), ...);
  row.append(bytes, sizeof bytes);
}

template <typename T>
void take(const char*& cursor, T& field) {
  field = load<T>(cursor);
  cursor += sizeof field;
}

}  // namespace

void appendValue(std::string& row, Rep rep, Datum value) {
  switch (rep) {
    case Rep::Bool:
      return appendPresent(row, value.boolean);
    case Rep::Int16:
      return appendPresent(row, value.int16);
    case Rep::Int32:
    case Rep::Float32:
      return appendPresent(row, value.int32);
    case Rep::Int64:
    case Rep::Float64:
      return appendPresent(row, value.int64);
    case Rep::Interval:
      return appendPresent(row, value.interval);
    case Rep::Numeric:
      if (value.numeric.size == 0)
        return appendPresent(row, value.numeric.scale, uint32_t{0}, value.numeric.coefficient);
      appendPresent(row, int32_t{0}, value.numeric.size);
      row.append(value.numeric.wide, value.numeric.size);
      return;
    case Rep::Bytes:
      appendPresent(row, static_cast<uint32_t>(value.bytes.size));
      row.append(value.bytes.view());
      return;
  }
}

bool readValue(const char*& cursor, Rep rep, Datum& value) {
  if (*cursor++ == 0) return false;
  switch (rep) {
    case Rep::Bool:
      take(cursor, value.boolean);
      break;
    case Rep::Int16:
      take(cursor, value.int16);
      break;
    case Rep::Int32:
    case Rep::Float32:
      take(cursor, value.int32);
      break;
    case Rep::Int64:
    case Rep::Float64:
      take(cursor, value.int64);
      break;
    case Rep::Interval:
      take(cursor, value.interval);
      break;
    case Rep::Numeric:
      take(cursor, value.numeric.scale);
      take(cursor, value.numeric.size);
      if (value.numeric.size == 0) {
        take(cursor, value.numeric.coefficient);
      } else {
        value.numeric.wide = cursor;
        cursor += value.numeric.size;
      }
      break;
    case Rep::Bytes:
      value.bytes = {cursor + sizeof(uint32_t), load<uint32_t>(cursor)};
      cursor = value.bytes.data + value.bytes.size;
      break;
  }
  return true;
}

}  // namespace domino::kernel
