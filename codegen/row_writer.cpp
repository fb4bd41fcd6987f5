#include "codegen/row_writer.h"

#include <algorithm>

namespace domino::codegen {

RowWriter::Written RowWriter::write(std::span<const Field> fields) {
  if (fields.empty()) return {cursor_, e_.word(0)};
  if (runLength(fields) == fields.size()) return bytesOf(fields);

  fixedBytes_ = 0;
  for (const Field& field : fields) fixedBytes_ += 1 + sizeOf(repOf(field));
  ensureRoom(e_.word(0));

  const Value begin = cursor_;
  while (!fields.empty()) {
    const std::span run = fields.first(runLength(fields));
    if (isWorthCopying(run)) {
      const Written bytes = bytesOf(run);
      ensureRoom(bytes.size);
      e_.copy(cursor_, bytes.data, bytes.size);
      cursor_ = cursor_ + bytes.size;
      fields = fields.subspan(run.size());
    } else {
      const auto* column = std::get_if<ColumnId>(&fields.front());
      encode(column != nullptr ? row_.get(*column) : std::get<SqlValue>(fields.front()));
      fields = fields.subspan(1);
    }
  }
  return {begin, cursor_ - begin};
}

size_t RowWriter::runLength(std::span<const Field> fields) const {
  size_t length = 0;
  size_t previous = 0;
  for (const Field& field : fields) {
    const auto* column = std::get_if<ColumnId>(&field);
    const auto encoded = column != nullptr ? row_.encoded(*column) : std::nullopt;
    if (!encoded || (length > 0 && encoded->position != previous + 1)) break;
    previous = encoded->position;
    ++length;
  }
  return length;
}

RowWriter::Written RowWriter::bytesOf(std::span<const Field> run) const {
  const Value begin = row_.encoded(std::get<ColumnId>(run.front()))->begin;
  return {begin, row_.encoded(std::get<ColumnId>(run.back()))->end - begin};
}

Rep RowWriter::repOf(const Field& field) const {
  const auto* column = std::get_if<ColumnId>(&field);
  return column != nullptr ? row_.rep(*column) : std::get<SqlValue>(field).rep;
}

bool RowWriter::isWorthCopying(std::span<const Field> run) const {
  // A call of memcpy costs about as much as encoding three values.
  return run.size() > 3 ||
         std::any_of(run.begin(), run.end(), [&](const Field& field) { return repOf(field) == Rep::Bytes; });
}

void RowWriter::ensureRoom(Value variableBytes) {
  const Value needed = cursor_ + variableBytes + fixedBytes_;
  e_.jumpIf(needed > limit_, full_, {needed}, Odds::Rare);
}

void RowWriter::encode(const SqlValue& value) {
  // A NULL is written like a value, without a branch, and then overwritten from its second byte on.
  e_.store(cursor_, !value.null);
  Value size = e_.word(static_cast<int64_t>(sizeOf(value.rep)));
  if (value.rep == Rep::Bytes) {
    const Value length = e_.select(value.null, e_.word(0), value.high);
    ensureRoom(length);
    e_.store(cursor_ + 1, length.to(Machine::I32));
    e_.copy(cursor_ + 5, value.low, length);
    size = length + 4;
  } else if (value.rep == Rep::Numeric) {
    size = encodeNumeric(value);
  } else {
    value.store(e_, cursor_ + 1);
  }
  cursor_ = cursor_ + 1 + e_.select(value.null, e_.word(0), size);
}

Value RowWriter::encodeNumeric(const SqlValue& value) {
  const Label wide = e_.label("wide");
  const Label written = e_.label("written", {Machine::I64});
  const Value length = value.wideSize();
  e_.jumpIf((length != 0) & !value.null, wide, {}, Odds::Rare);
  e_.store(cursor_ + 1, value.high);
  e_.store(cursor_ + 9, value.low);
  e_.jump(written, {e_.word(16)});

  e_.enter(wide);
  ensureRoom(length);
  e_.store(cursor_ + 1, length << 32);
  e_.copy(cursor_ + 9, value.low, length);
  e_.jump(written, {length + 8});
  return e_.enter(written)[0];
}

}  // namespace domino::codegen
