// The row that a generated loop is at: where its columns lie, and the values computed from them.
#pragma once

#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "codegen/interfaces/interface.h"
#include "codegen/sql_value.h"

namespace domino::codegen {

/// A column of the input is loaded where it is used, so a row that is filtered out costs little.
class Row {
 public:
  /// A column within an encoded row. The columns of one half have consecutive positions.
  struct Encoded {
    size_t position;
    Value begin;
    Value end;
  };

  /// The one at that place in Frame::selected. Its weight is zero if the stage does not take its kind of
  /// change. A plain row is known to weigh one and to have no NULL.
  static Row ofBatch(Emitter& e, const delta::Plan& plan, const Columns& columns, Value place, bool isPlain);
  static Row ofRecord(Emitter& e, const delta::Plan& plan, const Columns& head, const Columns& tail,
                      Value index);

  Value weight() const { return weight_; }
  /// The address of the kernel::Record, if it is read from one.
  Value record() const { return record_; }
  Rep rep(ColumnId column) const { return plan_.columns[column].type.rep(); }
  SqlValue get(ColumnId column);
  /// Absent unless the input has the column in the row encoding.
  std::optional<Encoded> encoded(ColumnId column) const;

  void set(ColumnId column, const SqlValue& value) { columns_.insert_or_assign(column, value); }
  void alias(ColumnId column, ColumnId original) { columns_.insert_or_assign(column, columns_.at(original)); }

 private:
  struct InBatch {
    size_t position;
  };

  Row(Emitter& e, const delta::Plan& plan, Value index) : e_(e), plan_(plan), index_(index) {}

  void locate(const Columns& columns, Value bytes, size_t firstPosition);
  /// The address of the value that follows a NULL flag, or of zeros if there is none.
  Value payload(Value begin, Value present);
  Value endOf(Rep rep, Value begin);
  SqlValue decode(Rep rep, Value begin);
  SqlValue readBatch(Rep rep, size_t position);

  Emitter& e_;
  const delta::Plan& plan_;
  Value index_;
  Value weight_;
  Value record_;
  Value batchColumns_;
  bool isPlain_ = false;
  std::unordered_map<ColumnId, std::variant<InBatch, Encoded, SqlValue>> columns_;
};

}  // namespace domino::codegen
