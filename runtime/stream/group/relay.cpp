#include "runtime/stream/group/relay.h"

#include "kernel/wire.h"
#include "runtime/feed/read_ahead.h"

namespace domino::stream {
namespace {

/// From this many on, a thread of their own makes the batches.
constexpr uint64_t kManyRecords = uint64_t{16} * kernel::kBatchRows;

void makeBatches(const delta::Plan& plan, state::NetBuffer& rows,
                 const std::function<void(const feed::GatheredBatch&)>& take) {
  feed::GatheredBatch batch;
  std::vector<kernel::ColumnBuilder>& columns = batch.columns;
  std::vector<kernel::Change>& changes = batch.changes;
  for (const ir::ColumnId column : plan.sink.columns) columns.emplace_back(plan.columns[column].type.rep());
  size_t bytes = 0;
  const auto send = [&] {
    take(batch);
    for (kernel::ColumnBuilder& column : columns) column.clear();
    changes.clear();
    bytes = 0;
  };

  std::string wire;
  const auto add = [&](const kernel::Record& record) {
    const char* cursor = record.row.data;
    for (kernel::ColumnBuilder& column : columns) {
      kernel::Datum value;
      if (!kernel::readValue(cursor, column.rep(), value)) {
        column.appendNull();
        continue;
      }
      wire.clear();
      kernel::appendWire(wire, column.rep(), value);
      column.append(wire);
    }
    changes.push_back(record.weight > 0 ? kernel::Change::Insert : kernel::Change::Delete);
    bytes += record.row.size;
    if (changes.size() == kernel::kBatchRows || bytes > kernel::kBatchBytes) send();
  };
  rows.drain([&](std::span<const kernel::Record> records) {
    for (const kernel::Record& record : records) {
      for (int64_t copies = std::abs(record.weight); copies > 0; --copies) add(record);
    }
  });
  if (!changes.empty()) send();
}

}  // namespace

void forEachBatch(const delta::Plan& plan, state::NetBuffer& rows,
                  const std::function<void(const kernel::Batch&)>& take) {
  if (rows.addedRecords() < kManyRecords)
    return makeBatches(plan, rows, [&](const feed::GatheredBatch& batch) { take(batch.view()); });
  const auto make = [&](const feed::BatchGiver& give) {
    makeBatches(plan, rows, [&](const feed::GatheredBatch& batch) { give(0, batch); });
  };
  feed::readAhead({make}, [&](kernel::Oid, const kernel::Batch& batch) { take(batch); });
}

kernel::Batch selectColumns(const kernel::Batch& batch, const std::vector<size_t>& places) {
  kernel::Batch selected{batch.rows, batch.changes, {}};
  for (const size_t place : places) selected.columns.push_back(batch.columns[place]);
  return selected;
}

}  // namespace domino::stream
