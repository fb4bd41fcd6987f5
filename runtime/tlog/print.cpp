// A segment file, for people to read.
#include <fcntl.h>
#include <fmt/core.h>

#include "kernel/wire.h"
#include "runtime/tlog/frame_body.h"

namespace domino::tlog {

namespace {

using Print = std::function<void(std::string_view)>;

std::string showLsn(Lsn lsn) {
  return fmt::format("{:X}/{:X}", lsn >> 32, lsn & 0xFFFFFFFF);
}

std::string showCommit(Commit commit) {
  return fmt::format("xid {} at {}", commit.xid, showLsn(commit.lsn));
}

/// A frame does not name a domain's base type, so its values show as the plainest type of their Rep.
kernel::Type typeToShow(const ColumnHeader& column) {
  namespace oid = kernel::oid;
  constexpr Oid kByRep[] = {oid::Bool,   oid::Int2,     oid::Int4,    oid::Int8, oid::Float4,
                            oid::Float8, oid::Interval, oid::Numeric, oid::Bytea};
  Oid base = kernel::repOf(column.type) == column.rep ? column.type : kByRep[static_cast<size_t>(column.rep)];
  kernel::Type type{.oid = column.type, .base = base};
  if (base == oid::Text || base == oid::Varchar || base == oid::Name || base == oid::Bpchar) {
    type.family = kernel::Family::Text;
  }
  return type;
}

std::string showBytes(Oid type, std::string_view bytes) {
  return kernel::describe(kernel::builtinType(type), {.bytes = kernel::Bytes::of(bytes)});
}

void printRows(Oid table, const Rows& rows, const Print& print) {
  constexpr const char* kChanges[] = {"insert", "delete", "update to", "update from"};
  std::vector<kernel::Type> types;
  std::string names;
  for (const ColumnHeader& column : rows.header) {
    types.push_back(typeToShow(column));
    names += (names.empty() ? "" : ", ") + column.name;
  }
  print(fmt::format("  table {} ({}){}", table, names, rows.hasOldRows ? "" : ", without whole old rows"));

  auto run = rows.runs.begin();
  for (uint32_t row = 0; row < rows.batch.rows; ++row) {
    if (run != rows.runs.end() && run->first == row) print("    " + showCommit(run++->commit));
    std::string values;
    for (size_t i = 0; i < types.size(); ++i) {
      kernel::Datum value{};
      bool present = kernel::readColumn(rows.batch.columns[i], rows.header[i].rep, row, value);
      values += (i == 0 ? "" : ", ") + (present ? kernel::describe(types[i], value) : "NULL");
    }
    print(fmt::format("      {} ({})", kChanges[static_cast<size_t>(rows.batch.changes[row])], values));
  }
}

void printFrame(const File& file, const Frame& frame, const Print& print) {
  Body body = readBody(file, frame);
  switch (frame.kind) {
    case Frame::Kind::Rows:
      return printRows(frame.table, parseRows(body), print);
    case Frame::Kind::Truncate:
      return print(fmt::format("  table {} truncated, {}", frame.table, showCommit(frame.first)));
    case Frame::Kind::Event:
      Event event = parseEvent(body);
      return print(fmt::format("  table {} event {} {}, {}", frame.table,
                               showBytes(kernel::oid::Text, event.kind),
                               showBytes(kernel::oid::Bytea, event.payload), showCommit(frame.first)));
  }
}

}  // namespace

void printSegment(const std::string& path, const Print& print) {
  File file(path, O_RDONLY);
  std::optional<SegmentHeader> header = SegmentHeader::read(file);
  if (!header) throw Gap(path + " is no TLog segment, or its header is damaged");
  print(fmt::format("segment {} from {}", header->number, showLsn(header->begin)));
  Scanner scanner(file, header->number, sizeof(SegmentHeader), file.size());
  while (std::optional<Tick> tick = scanner.next()) {
    print(fmt::format("tick to {}, {} bytes", showLsn(tick->end), tick->size));
    for (const Frame& frame : tick->frames) printFrame(file, frame, print);
  }
}

}  // namespace domino::tlog
