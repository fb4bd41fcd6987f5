#include "runtime/sink/table_scan.h"

#include <utility>

#include "runtime/sink/transport.h"

namespace domino::sink {
namespace {

using kernel::Bytes;
using kernel::Record;

constexpr kernel::Oid kTidType = 27;

struct StoredRow {
  std::string address;  ///< Its tableoid and then its ctid, in their binary formats.
  std::string row;
  std::vector<size_t> ends;  ///< Of each column in `row`.

  std::string_view column(size_t i) const {
    const size_t begin = i == 0 ? 0 : ends[i - 1];
    return std::string_view(row).substr(begin, ends[i] - begin);
  }
};

void scanTable(pg::Connection& connection, const Layout& layout,
               const std::function<void(const StoredRow&)>& visit) {
  StoredRow stored{.ends = std::vector<size_t>(layout.types.size())};
  bool isFirst = true;
  // Each message is one row, but for the header before the first and the trailer after the last.
  const auto consume = [&](std::string_view message) {
    WireReader reader(message);
    if (std::exchange(isFirst, false)) reader.take(kCopyHeader.size());
    if (reader.take(kCopyTrailer.size()) == kCopyTrailer) return;
    stored.address = reader.value().value();
    stored.address += reader.value().value();
    stored.row.clear();
    decodeComposite(stored.row, layout.types, reader.value().value(), stored.ends);
    visit(stored);
  };
  connection.copyOut("COPY (SELECT * FROM " + layout.readFunction() + "()) TO STDOUT (FORMAT binary)",
                     consume);
}

}  // namespace

void retractTable(pg::Connection& connection, const Layout& layout, state::NetBuffer& changes) {
  std::string key;
  scanTable(connection, layout, [&](const StoredRow& stored) {
    key.clear();
    if (layout.unique) {
      for (const size_t position : layout.locator) key += stored.column(position);
    }
    changes.add({-1, Bytes::of(key), Bytes::of(stored.row)});
  });
}

void deleteByScan(pg::Connection& connection, const Layout& layout, state::NetBuffer& changes) {
  // Grouped by row, a retraction (which has no address) comes just before the addresses of the row's copies.
  state::NetBuffer matches(changes.database());
  std::string key;
  // The prefix keeps a key from being empty.
  const auto keyOf = [&](std::string_view row) { return Bytes::of(key.assign("r").append(row)); };
  changes.drain([&](std::span<const Record> records) {
    for (const Record& record : records) {
      if (record.weight < 0) matches.add({record.weight, keyOf(record.row.view()), {}});
    }
  });
  scanTable(connection, layout,
            [&](const StoredRow& stored) { matches.add({1, keyOf(stored.row), Bytes::of(stored.address)}); });

  ArrayParameter parts(kernel::oid::ObjectId);
  ArrayParameter places(kTidType);
  const auto send = [&] {
    connection.query("SELECT " + layout.removeFunction() + "($1, $2)", {parts.take(), places.take()});
  };
  int64_t wanted = 0;
  matches.drain([&](std::span<const Record> records) {
    for (const Record& record : records) {
      if (record.weight < 0) {
        key = record.key.view();
        wanted = -record.weight;
      } else if (wanted > 0 && record.key.view() == key) {
        --wanted;
        parts.addWire(record.row.view().substr(0, sizeof(kernel::Oid)));
        places.addWire(record.row.view().substr(sizeof(kernel::Oid)));
      }
    }
    if (parts.bytes() + places.bytes() >= kStatementBytes) send();
  });
  send();
}

}  // namespace domino::sink
