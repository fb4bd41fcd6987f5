// Writes the code that encodes columns, as kernel/row.h has it.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "codegen/row.h"

namespace domino::codegen {

class RowWriter {
 public:
  /// A column of the row, or a value in its place.
  using Field = std::variant<ColumnId, SqlValue>;
  struct Written {
    Value data;
    Value size;
  };

  /// Writes from `cursor` on. If `limit` would be passed, it jumps to `full` with the address that it needs.
  RowWriter(Emitter& e, Row& row, Value cursor, Value limit, const Label& full)
      : e_(e), row_(row), cursor_(cursor), limit_(limit), full_(full) {}

  /// Fields that the input already has side by side are not copied.
  Written write(std::span<const Field> fields);
  Value cursor() const { return cursor_; }

 private:
  /// How many fields, from the first on, lie one after another in the input.
  size_t runLength(std::span<const Field> fields) const;
  Written bytesOf(std::span<const Field> run) const;
  Rep repOf(const Field& field) const;
  bool isWorthCopying(std::span<const Field> run) const;

  void ensureRoom(Value variableBytes);
  void encode(const SqlValue& value);
  Value encodeNumeric(const SqlValue& value);

  Emitter& e_;
  Row& row_;
  Value cursor_;
  Value limit_;
  const Label& full_;
  size_t fixedBytes_ = 0;  ///< The most that the fields take, besides their parts of variable length.
};

}  // namespace domino::codegen
