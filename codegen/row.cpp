#include "codegen/row.h"

#include "kernel/stage.h"

namespace domino::codegen {

using kernel::Bytes;
using kernel::Column;
using kernel::Frame;
using kernel::Record;

Row Row::ofBatch(Emitter& e, const delta::Plan& plan, const Columns& columns, Value place, bool isPlain) {
  const Value selected = e.loadOnce(e.frame(), offsetof(Frame, selected));
  const Value index = e.load(Machine::I32, selected + place * sizeof(uint32_t)).toUnsigned(Machine::I64);
  Row row(e, plan, index);
  const Value change = e.load(Machine::I8, e.loadOnce(e.frame(), offsetof(Frame, changes)) + index);
  const Value weight = e.frame() + offsetof(Frame, weights) + change.toUnsigned(Machine::I64) * 8;
  row.weight_ = isPlain ? e.word(1) : e.loadWord(weight);
  row.isPlain_ = isPlain;
  row.batchColumns_ = e.loadOnce(e.frame(), offsetof(Frame, columns));
  for (size_t i = 0; i < columns.size(); ++i) row.columns_.emplace(columns[i], InBatch{i});
  return row;
}

Row Row::ofRecord(Emitter& e, const delta::Plan& plan, const Columns& head, const Columns& tail,
                  Value index) {
  Row row(e, plan, index);
  const Value record = e.loadOnce(e.frame(), offsetof(Frame, input)) + index * sizeof(Record);
  row.record_ = record;
  row.weight_ = e.loadWord(record + offsetof(Record, weight));
  row.locate(head, record + offsetof(Record, key), 0);
  row.locate(tail, record + offsetof(Record, row), head.size() + 1);
  return row;
}

void Row::locate(const Columns& columns, Value bytes, size_t firstPosition) {
  const Value data = e_.loadWord(bytes + offsetof(Bytes, data));
  Value begin = data;
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool isLast = i + 1 == columns.size();
    const Value end =
        isLast ? data + e_.loadWord(bytes + offsetof(Bytes, size)) : endOf(rep(columns[i]), begin);
    columns_.emplace(columns[i], Encoded{firstPosition + i, begin, end});
    begin = end;
  }
}

Value Row::payload(Value begin, Value present) {
  return e_.select(present, begin + 1, e_.data(std::string(sizeof(kernel::Datum), '\0')));
}

Value Row::endOf(Rep rep, Value begin) {
  const Value present = e_.load(Machine::Bit, begin);
  Value size = e_.word(static_cast<int64_t>(sizeOf(rep)));
  if (rep == Rep::Bytes) {
    size = e_.load(Machine::I32, payload(begin, present)).toUnsigned(Machine::I64) + 4;
  } else if (rep == Rep::Numeric) {
    const Value wide = e_.load(Machine::I32, payload(begin, present) + 4).toUnsigned(Machine::I64);
    size = e_.select(wide == 0, size, wide + 8);
  }
  return begin + 1 + e_.select(present, size, e_.word(0));
}

SqlValue Row::decode(Rep rep, Value begin) {
  const Value present = e_.load(Machine::Bit, begin);
  const Value address = payload(begin, present);
  if (rep == Rep::Bytes) {
    return {rep, !present, address + 4, e_.load(Machine::I32, address).toUnsigned(Machine::I64)};
  }
  if (rep != Rep::Numeric) return SqlValue::load(e_, rep, !present, address);
  // The wide form has at least eight bytes, so the coefficient can be loaded either way.
  SqlValue value{rep, !present, e_.loadWord(address + 8), e_.loadWord(address)};
  value.low = e_.select(value.wideSize() == 0, value.low, address + 8);
  return value;
}

SqlValue Row::readBatch(Rep rep, size_t position) {
  const auto field = [&](size_t offset) {
    return e_.loadOnce(batchColumns_, position * sizeof(Column) + offset);
  };
  const Value valid = e_.load(Machine::I8, field(offsetof(Column, valid)) + (index_ >> 3));
  const Value null = isPlain_ ? e_.bit(false) : ((valid.toUnsigned(Machine::I64) >> (index_ & 7)) & 1) == 0;
  const Value values = field(offsetof(Column, values));
  if (rep == Rep::Bytes) {
    const Value begin = e_.load(Machine::I32, values + index_ * 4).toUnsigned(Machine::I64);
    const Value end = e_.load(Machine::I32, values + index_ * 4 + 4).toUnsigned(Machine::I64);
    return {rep, null, field(offsetof(Column, heap)) + begin, end - begin};
  }
  SqlValue value = SqlValue::load(e_, rep, null, values + index_ * sizeOf(rep));
  if (rep == Rep::Numeric) {
    value.low = e_.select(value.wideSize() == 0, value.low, field(offsetof(Column, heap)) + value.low);
  }
  return value;
}

SqlValue Row::get(ColumnId column) {
  const auto& source = columns_.at(column);
  if (const auto* inBatch = std::get_if<InBatch>(&source)) return readBatch(rep(column), inBatch->position);
  if (const auto* encoded = std::get_if<Encoded>(&source)) return decode(rep(column), encoded->begin);
  return std::get<SqlValue>(source);
}

std::optional<Row::Encoded> Row::encoded(ColumnId column) const {
  const auto* encoded = std::get_if<Encoded>(&columns_.at(column));
  return encoded != nullptr ? std::optional(*encoded) : std::nullopt;
}

}  // namespace domino::codegen
