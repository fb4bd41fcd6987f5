#include "runtime/step/replacing.h"

#include "kernel/endian.h"
#include "runtime/catalog/drafts.h"

namespace domino::step {
namespace {

using kernel::Bytes;
using kernel::Record;
using state::NetBuffer;

void forEachRecord(NetBuffer& rows, const std::function<void(const Record&)>& take) {
  rows.drain([&](std::span<const Record> records) {
    for (const Record& record : records) take(record);
  });
}

/// Each row comes under the key of its old columns. Its own key goes in front of it, after that key's size.
NetBuffer keyedByOldColumns(const delta::Plan& plan, const std::set<std::string>& newColumns,
                            NetBuffer& rows) {
  NetBuffer keyed(rows.database(), NetBuffer::Netting::Always);
  forEachRecord(rows, [&](const Record& record) {
    std::string key = "k";
    const char* cursor = record.row.data;
    for (size_t place = 0; place < plan.sink.columns.size(); ++place) {
      const char* start = cursor;
      kernel::Datum value;
      kernel::readValue(cursor, plan.columns[plan.sink.columns[place]].type.rep(), value);
      if (!newColumns.contains(plan.sink.names[place])) key.append(start, cursor);
    }
    std::string whole;
    kernel::appendBigEndian(whole, static_cast<uint64_t>(record.key.size));
    whole.append(record.key.view()).append(record.row.view());
    keyed.add({record.weight, Bytes::of(key), Bytes::of(whole)});
  });
  return keyed;
}

/// Takes out of `rows`, and gives, the pairs of a retraction and an addition that agree in the old columns.
NetBuffer takeRewrites(const delta::Plan& plan, const std::set<std::string>& newColumns, NetBuffer& rows) {
  NetBuffer keyed = keyedByOldColumns(plan, newColumns, rows);
  rows.clear();
  // For each key, the copies that are retracted and added.
  std::vector<std::array<int64_t, 2>> copies;
  const auto forEachWithPlace = [&](const std::function<void(const Record&, size_t)>& take) {
    std::string key;
    size_t keys = 0;
    forEachRecord(keyed, [&](const Record& record) {
      keys += record.key.view() != key;
      key = record.key.view();
      take(record, keys - 1);
    });
  };
  forEachWithPlace([&](const Record& record, size_t place) {
    copies.resize(place + 1);
    copies[place][record.weight > 0] += std::abs(record.weight);
  });
  for (std::array<int64_t, 2>& pairs : copies) pairs.fill(std::min(pairs[0], pairs[1]));

  NetBuffer rewrites(rows.database());
  forEachWithPlace([&](const Record& record, size_t place) {
    const std::string_view whole = record.row.view().substr(sizeof(uint64_t));
    const auto size = kernel::loadBigEndian<uint64_t>(record.row.data);
    const auto add = [&](NetBuffer& to, int64_t count) {
      if (count > 0)
        to.add({record.weight > 0 ? count : -count, Bytes::of(whole.substr(0, size)),
                Bytes::of(whole.substr(size))});
    };
    int64_t& left = copies[place][record.weight > 0];
    const int64_t paired = std::min(left, std::abs(record.weight));
    left -= paired;
    add(rewrites, paired);
    add(rows, std::abs(record.weight) - paired);
  });
  return rewrites;
}

NetBuffer withSign(NetBuffer& rows, int sign) {
  NetBuffer some(rows.database());
  forEachRecord(rows, [&](const Record& record) {
    if (record.weight * sign > 0) some.add(record);
  });
  return some;
}

}  // namespace

void replaceRows(pg::Connection& connection, catalog::StreamId id, const delta::Plan& plan,
                 const std::set<std::string>& newColumns, Step& step) {
  NetBuffer& rows = step.changes.rows;
  sink::Sink table(connection, id, plan);
  table.tolerateMissingRows(true);
  table.readPresent(connection, rows);
  NetBuffer rewrites = newColumns.empty() ? NetBuffer(rows.database()) : takeRewrites(plan, newColumns, rows);
  const auto rewrite = [&](sink::Mode mode) {
    if (rewrites.empty()) return;
    catalog::muteTable(connection, id, true);
    table.write(connection, rewrites, mode);
    catalog::muteTable(connection, id, false);
  };
  connection.pipeline(step.advanceRequests);
  writeNotes(connection, id, step.changes);
  connection.execute("SAVEPOINT fast");
  try {
    rewrite(sink::Mode::Fast);
    table.write(connection, rows);
  } catch (const pg::Error& error) {
    if (!sink::needsCare(error)) throw;
    connection.execute("ROLLBACK TO fast");
    NetBuffer retracted = withSign(rows, -1);
    NetBuffer added = withSign(rows, 1);
    table.write(connection, retracted, sink::Mode::Careful);
    rewrite(sink::Mode::Careful);
    table.write(connection, added, sink::Mode::Careful);
  }
}

}  // namespace domino::step
