// The encoding of a row between stages and in stored state: its values one after another.
//
// A NULL is the byte 0. Any other value is the byte 1 and then, little-endian and not aligned:
//   Bool to Interval   the C++ value, of 1, 2, 4, 8 or 16 bytes
//   Bytes              uint32 size, the bytes
//   Numeric            int32 scale, uint32 size, then the int64 coefficient if size is 0, else the wide bytes
//                      (the scale is then 0)
// Rows are spelled alike exactly if their encodings are equal, and two encodings joined are an encoding.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/datum.h"

namespace domino::kernel {

/// A weighted row that leaves a stage. It does not own its bytes.
struct Record {
  int64_t weight;
  Bytes key;
  Bytes row;
};

void appendValue(std::string& row, Rep rep, Datum value);
inline void appendNull(std::string& row) {
  row.push_back('\0');
}

/// Reads the value at `cursor` and moves past it; false if it is NULL. The value may point into the row.
bool readValue(const char*& cursor, Rep rep, Datum& value);

}  // namespace domino::kernel
