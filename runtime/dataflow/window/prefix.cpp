#include "runtime/dataflow/window/prefix.h"

namespace domino::dataflow {
namespace {

/// Fewer rows are quickly read again, so small partitions take no more state.
constexpr int64_t kFewestRowsToStore = 32;

int64_t takeNumber(std::string_view& bytes) {
  const auto number = kernel::load<int64_t>(bytes.data());
  bytes.remove_prefix(sizeof number);
  return number;
}

std::string takeString(std::string_view& bytes) {
  const int64_t size = takeNumber(bytes);
  std::string taken(bytes.substr(0, size));
  bytes.remove_prefix(size);
  return taken;
}

}  // namespace

void Prefix::moveToStretch() {
  reset();
  if (const std::optional<std::string>& wanted = partition_.stretch.after) {
    std::optional<std::string> last = load();
    if (last && !subtracts_ && partition_.order.compareWholly(*last, *wanted) > 0) {
      reset();
      last.reset();
    }
    resume();
    if (last && partition_.order.compareWholly(*last, *wanted) > 0) {
      pass(wanted, *last, -1);
    } else {
      pass(last, *wanted, 1);
    }
    for (size_t i = 0; i < functions_.size(); ++i) states_[i] = functions_[i]->runningState();
  }
  store();
}

void Prefix::resume() const {
  for (size_t i = 0; i < functions_.size(); ++i) {
    functions_[i]->close();
    if (!states_[i].empty()) functions_[i]->resume(states_[i]);
  }
}

std::optional<std::string> Prefix::load() {
  const state::Cell* cell = summaries_.find(partition_.key);
  if (cell == nullptr || cell->size == 0) return std::nullopt;
  std::string_view bytes = cell->value();
  partition_.rowsBefore = takeNumber(bytes);
  partition_.groupsBefore = takeNumber(bytes);
  std::string last = takeString(bytes);
  for (std::string& state : states_) state = takeString(bytes);
  return last;
}

void Prefix::reset() {
  partition_.rowsBefore = partition_.groupsBefore = 0;
  for (std::string& state : states_) discard(state);
}

void Prefix::pass(const std::optional<std::string>& after, std::string_view last, int64_t sign) {
  state::Multiset::Cursor cursor(*partition_.rows);
  std::string peer;
  for (partition_.seekPast(cursor, after);
       cursor.valid() && partition_.order.compareWholly(cursor.row(), last) <= 0; cursor.next()) {
    if (cursor.weight() > 0) {
      if (peer.empty() || partition_.order.compare(cursor.row(), peer) != 0) {
        peer = cursor.row();
        partition_.groupsBefore += sign;
      }
      partition_.rowsBefore += sign * cursor.weight();
      for (const auto& function : functions_) function->pass(cursor.row(), sign * cursor.weight());
    }
    partition_.countStep();
  }
}

void Prefix::store() {
  if (partition_.rowsBefore < kFewestRowsToStore) {
    if (state::Cell* cell = summaries_.find(partition_.key)) summaries_.resize(*cell, 0);
    return;
  }
  std::string bytes(bytesOf(partition_.rowsBefore));
  bytes += bytesOf(partition_.groupsBefore);
  const auto append = [&](const std::string& one) { bytes.append(bytesOf<int64_t>(std::ssize(one))) += one; };
  append(partition_.stretch.after.value());
  for (const std::string& state : states_) append(state);
  summaries_.assign(summaries_.lookup(partition_.key), bytes);
}

}  // namespace domino::dataflow
