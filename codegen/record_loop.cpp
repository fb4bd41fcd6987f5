#include "codegen/record_loop.h"

#include "kernel/stage.h"

namespace domino::codegen {

using kernel::Frame;
using kernel::Record;

RecordLoop::RecordLoop(Emitter& e)
    : e_(e),
      loop_(e.label("row", {Machine::I64, Machine::I64, Machine::I64})),
      skip_(e.label("skip")),
      failed_(e.label("failed", {Machine::I64})),
      full_(e.label("full", {Machine::I64})),
      done_(e.label("done")),
      limit_(field(offsetof(Frame, bytesEnd))) {
  e_.jump(loop_, {e_.begin(), field(offsetof(Frame, output)), field(offsetof(Frame, bytes))});
  const std::vector<Value>& position = e_.enter(loop_);
  index_ = position[0];
  record_ = position[1];
  rowStart_ = cursor_ = position[2];
  e_.jumpIf(index_ == e_.end(), done_, {}, Odds::Rare);
}

RowWriter::Written RecordLoop::encode(Row& row, std::span<const RowWriter::Field> fields) {
  RowWriter writer(e_, row, cursor_, limit_, full_);
  const RowWriter::Written bytes = writer.write(fields);
  cursor_ = writer.cursor();
  return bytes;
}

void RecordLoop::put(size_t offset, const RowWriter::Written& bytes) {
  e_.store(record_ + (offset + offsetof(kernel::Bytes, data)), bytes.data);
  e_.store(record_ + (offset + offsetof(kernel::Bytes, size)), bytes.size);
}

void RecordLoop::close(Value weight, const RowWriter::Written& key, const RowWriter::Written& row,
                       bool recycles) {
  const Label next = e_.label("next", {Machine::I64, Machine::I64});
  e_.store(record_ + offsetof(Record, weight), weight);
  put(offsetof(Record, key), key);
  put(offsetof(Record, row), row);
  e_.jump(next, {record_ + sizeof(Record), cursor_});

  const Value culprit = e_.enter(failed_)[0];
  e_.call(std::nullopt, field(offsetof(Frame, fail)), {e_.frame(), index_, culprit});
  e_.jump(skip_);

  e_.enter(skip_);
  e_.jump(next, {record_, rowStart_});

  const std::vector<Value>& advanced = e_.enter(next);
  if (recycles) e_.call(std::nullopt, field(offsetof(Frame, recycle)), {field(offsetof(Frame, context))});
  e_.jump(loop_, {index_ + 1, advanced[0], advanced[1]});

  const Value needed = e_.enter(full_)[0];
  e_.store(e_.frame() + offsetof(Frame, wanted), needed - rowStart_);
  e_.jump(done_);

  e_.enter(done_);
  e_.store(e_.frame() + offsetof(Frame, output), record_);
  e_.leave(index_);
}

}  // namespace domino::codegen
