#include "runtime/stream/driver/operator.h"

#include <algorithm>

namespace domino::driver {

void Operator::emit(Records records) {
  rowsOut_ += records.size();
  for (Pipe& pipe : pipes_) pipe.run(records);
}

void Operator::emit(const kernel::Batch& batch, uint32_t begin, uint32_t end, const Weights& weights) {
  const auto isTaken = [&](kernel::Change change) { return weights[static_cast<size_t>(change)] != 0; };
  const bool takesAll = std::find(weights.begin(), weights.end(), 0) == weights.end();
  rowsOut_ += takesAll ? end - begin : std::count_if(batch.changes + begin, batch.changes + end, isTaken);
  for (Pipe& pipe : pipes_) pipe.run(batch, begin, end, weights);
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

}  // namespace domino::driver
