#pragma once

#include <string>

#include "kernel/wire.h"
#include "runtime/tlog/log.h"

namespace domino::fuzz {

/// Reads every byte that the rows point at, so that the sanitizers see a view that leaves its frame.
inline void readEveryValue(const tlog::Rows& rows) {
  std::string wire;
  for (size_t column = 0; column < rows.header.size(); ++column) {
    kernel::Rep rep = rows.header[column].rep;
    for (uint32_t row = 0; row < rows.batch.rows; ++row) {
      kernel::Datum value{};
      wire.clear();
      if (kernel::readColumn(rows.batch.columns[column], rep, row, value))
        kernel::appendWire(wire, rep, value);
    }
  }
}

inline void readEveryValue(const tlog::Log& log) {
  tlog::Log::Reader reader(log, log.begin());
  while (std::shared_ptr<const tlog::Tick> tick = reader.next()) {
    for (const tlog::Frame& frame : tick->frames) {
      if (frame.kind == tlog::Frame::Kind::Rows) readEveryValue(*log.load(frame));
      if (frame.kind == tlog::Frame::Kind::Event) log.loadEvent(frame);
    }
  }
}

}  // namespace domino::fuzz
