#include "runtime/dataflow/operator.h"

namespace domino::dataflow {

void Operator::emit(Records records) {
  rowsOut_ += records.size();
  for (Pipe& pipe : pipes_) pipe.run(records);
}

void Operator::emit(const Slice& rows, const Weights& weights) {
  rowsOut_ += rows.count(weights);
  for (Pipe& pipe : pipes_) pipe.run(rows, weights);
}

void Operator::send() {
  if (queue_.empty()) return;
  emit(queue_);
  queue_.clear();
  kept_.reset();
}

void Operator::release() {
  for (Pipe& pipe : pipes_) pipe.release();
  discard(queue_);
  kept_ = {};
}

}  // namespace domino::dataflow
