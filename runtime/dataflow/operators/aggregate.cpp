#include "runtime/dataflow/operators/aggregate.h"

#include <stdexcept>

namespace domino::dataflow {

using state::Cell;

namespace {

/// A row follows; or else the error's SQLSTATE, a zero byte, its message, a zero byte, and the group's keys.
constexpr char kRow = 'r';
constexpr char kError = 'e';

/// The first byte of a state that is handed to the host.
constexpr char kStateVersion = 1;

constexpr uint64_t kMostChangedGroups = 32 << 10;

std::string takeUpToZero(std::string_view& bytes) {
  std::string taken(bytes.substr(0, bytes.find('\0')));
  bytes.remove_prefix(taken.size() + 1);
  return taken;
}

}  // namespace

Aggregate::Aggregate(Workspace& workspace, OperatorId id)
    : Operator(workspace, id), groups_(workspace, id), changed_(workspace.store.database()) {
  for (const kernel::StageFunction stage : workspace.program.aggregates.at(id).values) {
    const auto add = [this, set = valuePipes_.size()](Records values) { groups_.addValues(set, values); };
    valuePipes_.emplace_back(workspace, codegen::StageCode{stage}, interface(), Pipe::Consumer{add});
  }
  if (workspace.program.aggregates.at(id).layout.absorbs)
    recent_.emplace(workspace, node<delta::Aggregate>().keys);
}

void Aggregate::prepare(kernel::Frame& frame) {
  if (!recent_) return;
  frame.recent = recent_->view();
  frame.slot = groups_.slot();
}

void Aggregate::accept(size_t, Records records) {
  cells_.resize(records.size());
  groups_.table().lookup(records, cells_.data());
  for (Cell* group : cells_) {
    if (group->scratch == 0) [[unlikely]]
      touch(*group);
  }
  groups_.accumulate(records, cells_.data());
  if (recent_) recent_->note(cells_);
  for (Pipe& pipe : valuePipes_) pipe.run(records);
  // Once the state spills, a group gives its row while it is still cached, and not read back for that later.
  if (workspace_.reliefs > 0 && changed_.addedRecords() >= kMostChangedGroups) flush();
}

// `scratch` says that a cell is marked and dirty. An eviction clears it, but not the mark.
void Aggregate::touch(Cell& group) {
  if (!groups_.isMarked(group)) {
    workspace_.negativeGroups -= Groups::isNegative(group);
    evaluate(group);
    changed_.add({1, Bytes::of(group.key()), Bytes::of(outcome_)});
  }
  groups_.mark(group);
  group.scratch = 1;
}

void Aggregate::evaluate(const Cell& group) {
  outcome_.clear();
  if (!Groups::hasRows(group)) return;
  outcome_ += kRow;
  groups_.appendKeys(outcome_, group);
  if (groups_.appendResults(outcome_, group)) return;
  const kernel::Error& error = workspace_.context.error;
  outcome_ = kError + error.sqlState + '\0' + error.message.c_str() + '\0';
  groups_.appendKeys(outcome_, group);
}

void Aggregate::giveOutcome(std::string_view outcome, int64_t weight) {
  if (outcome.empty()) return;
  std::string_view rest = outcome.substr(1);
  if (outcome.front() == kRow) {
    give(weight, {}, keep(rest));
    return;
  }
  const kernel::Error error{takeUpToZero(rest), takeUpToZero(rest)};
  workspace_.errors.report(id_, {}, node<delta::Aggregate>().keys, {weight, {}, Bytes::of(rest)}, error);
}

void Aggregate::flush() {
  if (changed_.empty()) return;
  if (recent_) recent_->clear();
  changed_.drain([&](Records changed) { giveChanges(changed); });
  changed_.clear();
  send();
}

void Aggregate::giveChanges(Records changed) {
  const bool insertOnly = node<delta::Aggregate>().insertOnly;
  cells_.resize(changed.size());
  std::optional<uint64_t> reliefs;
  std::string saved;
  for (size_t i = 0; i < changed.size(); ++i) {
    if (reliefs != workspace_.reliefs) groups_.fetch(changed.subspan(i), &cells_[i]);
    reliefs = workspace_.reliefs;
    Cell& group = *cells_[i];
    groups_.unmark(group);
    group.scratch = 0;
    workspace_.negativeGroups += Groups::isNegative(group);
    if (insertOnly)
      workspace_.host.groupChanged(id_, group.key(), saved.assign(1, kStateVersion).append(group.value()));
    evaluate(group);
    if (outcome_ == changed[i].row.view()) continue;
    giveOutcome(changed[i].row.view(), -1);
    giveOutcome(outcome_, 1);
  }
  workspace_.pollAndEvict();
}

void Aggregate::restore(std::string_view key, std::string_view state) {
  if (!state.starts_with(kStateVersion)) {
    throw std::runtime_error("an aggregate's saved state was written by a newer version of Domino");
  }
  if (recent_) recent_->clear();
  Cell& group = groups_.table().lookup(key);
  touch(group);
  groups_.table().assign(group, state.substr(1));
  groups_.mark(group);
  workspace_.pollAndEvict();
}

void Aggregate::release() {
  Operator::release();
  for (Pipe& pipe : valuePipes_) pipe.release();
  discard(cells_, outcome_);
}

}  // namespace domino::dataflow
