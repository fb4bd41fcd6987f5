#include "runtime/decoder/batcher.h"

namespace domino::decoder {

namespace {

using kernel::Rep;
using pgoutput::Change;
using pgoutput::ProtocolError;
using pgoutput::Value;

constexpr size_t kMaxOpenBytes = size_t{16} << 20;
/// About what an empty column takes.
constexpr size_t kColumnOverhead = 256;
/// While there are few tables, small builders are kept from one tick to the next.
constexpr size_t kMaxKeptBytes = size_t{32} * 1024;
constexpr size_t kMaxKeptTables = 128;

Rep repOfBuiltin(std::string_view name) {
  namespace oid = kernel::oid;
  constexpr std::pair<std::string_view, kernel::Oid> kFixedWidth[] = {{"bool", oid::Bool},
                                                                      {"int2", oid::Int2},
                                                                      {"int4", oid::Int4},
                                                                      {"int8", oid::Int8},
                                                                      {"float4", oid::Float4},
                                                                      {"float8", oid::Float8},
                                                                      {"numeric", oid::Numeric},
                                                                      {"date", oid::Date},
                                                                      {"time", oid::Time},
                                                                      {"timestamp", oid::Timestamp},
                                                                      {"timestamptz", oid::Timestamptz},
                                                                      {"interval", oid::Interval}};
  for (auto [known, type] : kFixedWidth) {
    if (known == name) return kernel::repOf(type);
  }
  return Rep::Bytes;
}

/// `old` supplies the out-of-line values that an update left alone.
void appendRow(tlog::RowsBuilder& builder, kernel::Change change, tlog::Commit commit,
               std::span<const Value> row, std::span<const Value> old = {}) {
  if (row.size() != builder.header().size()) throw ProtocolError("a row that does not fit its table");
  builder.beginRow(change, commit);
  for (size_t i = 0; i < row.size(); ++i) {
    const Value& value = row[i].kind == Value::Kind::Unchanged && !old.empty() ? old[i] : row[i];
    kernel::ColumnBuilder& column = builder.column(i);
    switch (value.kind) {
      case Value::Kind::Text:
        if (column.rep() != Rep::Bytes) throw ProtocolError("a value of fixed width as text");
        [[fallthrough]];
      case Value::Kind::Binary:
        column.append(value.bytes);
        break;
      case Value::Kind::Unchanged:
        builder.noteMissingOldRow();
        [[fallthrough]];
      case Value::Kind::Null:
        column.appendNull();
    }
  }
}

}  // namespace

void Batcher::define(const pgoutput::Type& type) {
  domainReps_[type.oid] = type.schema.empty() ? repOfBuiltin(type.name) : Rep::Bytes;
}

void Batcher::define(const pgoutput::Relation& relation) {
  Table& table = tables_[relation.oid];
  if (table.relation == relation) return;
  close(table);
  table.relation = relation;
  table.builder.reset();
}

void Batcher::add(const Change& change, tlog::Commit commit, size_t size) {
  Table& table = find(change.relation);
  if (!table.isOpen || !table.builder) open(table);
  bool isUpdate = change.kind == Change::Kind::Update;
  uint32_t rows = isUpdate && change.old != Change::Old::None ? 2 : 1;
  tlog::RowsBuilder& builder = *table.builder;
  if (builder.rows() + rows > kernel::kBatchRows) close(table);

  if (change.kind != Change::Kind::Insert && change.old != Change::Old::Whole) builder.noteMissingOldRow();
  if (change.old != Change::Old::None) {
    appendRow(builder, isUpdate ? kernel::Change::UpdateOld : kernel::Change::Delete, commit, change.oldRow);
  }
  if (change.kind != Change::Kind::Delete) {
    appendRow(builder, isUpdate ? kernel::Change::UpdateNew : kernel::Change::Insert, commit, change.newRow,
              change.oldRow);
  }

  // A NULL is one byte of a message, and up to a whole Datum of a column.
  table.bytes += rows * (size + builder.header().size() * sizeof(kernel::Datum) / 2);
  if (table.bytes > table.peak) {
    openBytes_ += table.bytes - table.peak;
    table.peak = table.bytes;
  }
  if (table.bytes >= kernel::kBatchBytes) close(table);
  if (openBytes_ >= kMaxOpenBytes) closeAll();
}

void Batcher::closeAll() {
  for (Table* table : open_) {
    close(*table);
    table->isOpen = false;
    if (table->peak > kMaxKeptBytes || tables_.size() > kMaxKeptTables) {
      table->builder.reset();
      table->peak = 0;
    }
  }
  open_.clear();
  openBytes_ = 0;
}

Batcher::Table& Batcher::find(tlog::Oid relation) {
  if (latest_ && latest_->relation.oid == relation) return *latest_;
  auto found = tables_.find(relation);
  if (found == tables_.end()) throw ProtocolError("a change of a table that it had not described");
  latest_ = &found->second;
  return *latest_;
}

void Batcher::open(Table& table) {
  if (!table.builder) {
    std::vector<tlog::ColumnHeader> header;
    for (const auto& [name, type] : table.relation.columns) {
      auto domain = domainReps_.find(type);
      header.push_back({name, type, domain == domainReps_.end() ? kernel::repOf(type) : domain->second});
    }
    table.builder = std::make_unique<tlog::RowsBuilder>(std::move(header));
  }
  if (table.isOpen) return;
  table.isOpen = true;
  open_.push_back(&table);
  openBytes_ += table.peak + (table.relation.columns.size() + 1) * kColumnOverhead;
}

void Batcher::close(Table& table) {
  if (!table.builder || table.builder->rows() == 0) return;
  log_.appendRows(table.relation.oid, *table.builder);
  table.builder->clear();
  table.bytes = 0;
}

}  // namespace domino::decoder
