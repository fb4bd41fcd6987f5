// A body is a list of pieces, each padded to 8 bytes.
//   Rows    RowsLayout, a RunLayout for each run, the changes; then for each column its ColumnLayout, name,
//           validity bitmap, values and heap
//   Event   EventLayout, the kind, the payload
#include "runtime/tlog/frame_body.h"

#include <algorithm>

#include "kernel/endian.h"
#include "kernel/number/numeric.h"

namespace domino::tlog {

namespace {

using kernel::Rep;

struct RowsLayout {
  uint32_t rows;
  uint32_t columns;
  uint32_t runs;
  uint32_t hasOldRows;
};

struct RunLayout {
  uint32_t first;
  uint32_t xid;
  Lsn lsn;
};

struct ColumnLayout {
  Oid type;
  uint16_t rep;
  uint16_t nameSize;
  uint64_t heapSize;
};

struct EventLayout {
  uint64_t kindSize;
  uint64_t payloadSize;
};

uint64_t bitmapSize(uint64_t rows) {
  return (rows + 7) / 8;
}

uint64_t valuesSize(Rep rep, uint64_t rows) {
  switch (rep) {
    case Rep::Bool:
      return rows;
    case Rep::Int16:
      return rows * 2;
    case Rep::Int32:
    case Rep::Float32:
      return rows * 4;
    case Rep::Int64:
    case Rep::Float64:
      return rows * 8;
    case Rep::Interval:
    case Rep::Numeric:
      return rows * 16;
    case Rep::Bytes:
      break;
  }
  return (rows + 1) * 4;
}

/// `list` is called twice, with a function that takes each piece: to measure, and to copy.
template <class List>
Body join(const List& list) {
  size_t size = 0;
  list([&](std::string_view piece) { size += padded(piece.size()); });
  Body body(size);
  char* next = body.data();
  list([&](std::string_view piece) {
    next = std::copy(piece.begin(), piece.end(), next);
    next = std::fill_n(next, padded(piece.size()) - piece.size(), '\0');
  });
  return body;
}

void require(bool condition) {
  if (!condition) throw Gap("a TLog frame is malformed");
}

class Pieces {
 public:
  explicit Pieces(const Body& body) : rest_(body.view()) {}

  std::string_view take(uint64_t size) {
    require(size <= rest_.size() && padded(size) <= rest_.size());
    std::string_view piece = rest_.substr(0, size);
    rest_.remove_prefix(padded(size));
    return piece;
  }
  template <class T>
  T take() {
    return kernel::load<T>(take(sizeof(T)).data());
  }
  size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
};

template <class T>
std::span<const T> elementsOf(std::string_view bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

uint8_t bitsOfAll(std::string_view bytes) {
  uint8_t bits = 0;
  for (char byte : bytes) bits |= static_cast<uint8_t>(byte);
  return bits;
}

bool isWellFormed(const kernel::Numeric& number, std::string_view heap) {
  if (number.size == 0) return number.scale >= 0 && number.scale <= kernel::numeric::kMaxScale;
  auto offset = static_cast<uint64_t>(number.coefficient);
  if (offset > heap.size() || number.size > heap.size() - offset) return false;
  try {
    return kernel::numeric::fromWire(heap.substr(offset, number.size)).size == number.size;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void checkValues(Rep rep, std::string_view values, std::string_view heap) {
  if (rep == Rep::Bool) require(bitsOfAll(values) <= 1);
  if (rep == Rep::Bytes) {
    std::span offsets = elementsOf<uint32_t>(values);
    require(std::is_sorted(offsets.begin(), offsets.end()) && offsets.back() <= heap.size());
  }
  if (rep == Rep::Numeric) {
    for (const kernel::Numeric& number : elementsOf<kernel::Numeric>(values))
      require(isWellFormed(number, heap));
  }
}

}  // namespace

Body encodeRows(const RowsBuilder& rows) {
  return join([&](const auto& put) {
    put(bytesOf(RowsLayout{rows.rows(), static_cast<uint32_t>(rows.header().size()),
                           static_cast<uint32_t>(rows.runs().size()), rows.hasOldRows()}));
    for (const Rows::Run& run : rows.runs())
      put(bytesOf(RunLayout{run.first, run.commit.xid, run.commit.lsn}));
    put({reinterpret_cast<const char*>(rows.changes().data()), rows.rows()});
    for (size_t i = 0; i < rows.header().size(); ++i) {
      const ColumnHeader& header = rows.header()[i];
      const kernel::ColumnBuilder& column = rows.columns()[i];
      put(bytesOf(ColumnLayout{header.type, static_cast<uint16_t>(header.rep),
                               static_cast<uint16_t>(header.name.size()), column.heap().size()}));
      put(header.name);
      put(column.valid().substr(0, bitmapSize(rows.rows())));
      put(column.values().substr(0, valuesSize(header.rep, rows.rows())));
      put(column.heap());
    }
  });
}

Rows parseRows(const Body& body) {
  Pieces pieces(body);
  auto layout = pieces.take<RowsLayout>();
  require(layout.runs > 0 && layout.runs <= pieces.left() / sizeof(RunLayout));
  require(layout.columns <= pieces.left() / sizeof(ColumnLayout));
  Rows rows{.hasOldRows = layout.hasOldRows != 0, .storage = body.owner()};

  rows.runs.reserve(layout.runs);
  for (uint32_t i = 0; i < layout.runs; ++i) {
    auto run = pieces.take<RunLayout>();
    require(run.first < layout.rows && (i == 0 ? run.first == 0 : run.first > rows.runs.back().first));
    rows.runs.push_back({run.first, {run.lsn, run.xid}});
  }

  std::string_view changes = pieces.take(layout.rows);
  require(bitsOfAll(changes) <= static_cast<uint8_t>(kernel::Change::UpdateOld));
  rows.batch.rows = layout.rows;
  rows.batch.changes = elementsOf<kernel::Change>(changes).data();

  rows.header.reserve(layout.columns);
  rows.batch.columns.reserve(layout.columns);
  for (uint32_t i = 0; i < layout.columns; ++i) {
    auto column = pieces.take<ColumnLayout>();
    require(column.rep <= static_cast<uint16_t>(Rep::Bytes));
    auto rep = static_cast<Rep>(column.rep);
    rows.header.push_back({std::string(pieces.take(column.nameSize)), column.type, rep});
    std::string_view valid = pieces.take(bitmapSize(layout.rows));
    std::string_view values = pieces.take(valuesSize(rep, layout.rows));
    std::string_view heap = pieces.take(column.heapSize);
    checkValues(rep, values, heap);
    rows.batch.columns.push_back({elementsOf<uint8_t>(valid).data(), values.data(), heap.data()});
  }
  require(pieces.left() == 0);
  return rows;
}

Body encodeEvent(const Event& event) {
  return join([&](const auto& put) {
    put(bytesOf(EventLayout{event.kind.size(), event.payload.size()}));
    put(event.kind);
    put(event.payload);
  });
}

Event parseEvent(const Body& body) {
  Pieces pieces(body);
  auto layout = pieces.take<EventLayout>();
  return {std::string(pieces.take(layout.kindSize)), std::string(pieces.take(layout.payloadSize))};
}

}  // namespace domino::tlog
