// The loop of a stage: at most one record for each input row, until the output is full.
#pragma once

#include <span>

#include "codegen/row_writer.h"

namespace domino::codegen {

/// What is emitted between the constructor and close() is the loop's body.
class RecordLoop {
 public:
  explicit RecordLoop(Emitter& e);

  Value index() const { return index_; }
  /// The row goes no further.
  const Label& skip() const { return skip_; }
  /// Takes the operator that raised the error.
  const Label& failed() const { return failed_; }

  RowWriter::Written encode(Row& row, std::span<const RowWriter::Field> fields);
  /// Gives the row's record. With `recycles`, the arena may be emptied between rows.
  void close(Value weight, const RowWriter::Written& key, const RowWriter::Written& row, bool recycles);

 private:
  Value field(size_t offset) { return e_.loadWord(e_.frame() + offset); }
  void put(size_t offset, const RowWriter::Written& bytes);

  Emitter& e_;
  Label loop_;
  Label skip_;
  Label failed_;
  Label full_;  ///< Takes the address up to which the row would have written.
  Label done_;
  Value limit_;
  Value index_;
  Value record_;
  Value rowStart_;
  Value cursor_;
};

}  // namespace domino::codegen
