#include "runtime/dataflow/aggregate/aggregate.h"
#include <algorithm>
#include "ir/recovery.h"

namespace domino::dataflow {

using state::Cell;

namespace {

/// A row follows; or else the error's SQLSTATE, a zero byte, its message, a zero byte, and the group's keys.
constexpr char kRow = 'r';
constexpr char kError = 'e';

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
    const auto add = [this, set = valuePipes_.size()](Records values) { addValues(set, values); };
    valuePipes_.emplace_back(workspace, codegen::StageCode{stage}, interface(), id, Pipe::Consumer{add});
  }
  if (workspace.program.aggregates.at(id).layout.absorbs)
    recent_.emplace(workspace, node<delta::Aggregate>().keys);
  if (workspace.plan.keepsPurged && std::ranges::count(delta::recoveryOf(workspace.plan).mirrored, id) > 0)
    purged_.emplace(workspace, id, groups_);
}

void Aggregate::prepare(kernel::Frame& frame) {
  if (!recent_) return;
  if (!workspace_.origin.isPlain()) recent_->clear();
  frame.recent = recent_->view();
  frame.slot = groups_.slot();
}

void Aggregate::accept(size_t, Records records) {
  const OriginScope scope(workspace_.origin, {});
  origin_ = scope.outer();
  if (origin_.share && origin_.keepsShare) shares().addRows(*origin_.share, records);
  if (origin_.isPurge && purged_) {
    purged_->addRows(records);
  } else {
    accumulate(records, origin_.isPlain());
  }
  for (Pipe& pipe : valuePipes_) pipe.run(records);
  for (const auto& [aggregate, call] : origin_.unknown != nullptr ? *origin_.unknown : delta::CallSet{}) {
    for (const Record& record : aggregate == id_ ? records : Records{}) markUnknown(record.key.view(), call);
  }
  // Once the state spills, a group gives its row while it is still cached, and not read back for that later.
  if (workspace_.reliefs > 0 && changed_.addedRecords() >= kMostChangedGroups) flush();
}

void Aggregate::accumulate(Records records, bool mayAbsorb) {
  cells_.resize(records.size());
  groups_.table().lookup(records, cells_.data());
  for (Cell* group : cells_) {
    if (group->scratch == 0) [[unlikely]]
      touch(*group);
  }
  groups_.accumulate(records, cells_.data());
  if (recent_ && mayAbsorb) recent_->note(cells_);
}

void Aggregate::addValues(size_t set, Records values) {
  if (origin_.share && origin_.keepsShare) shares().values()[set].add(*origin_.share, values);
  groups_.addValues(set, values);
  if (origin_.isPurge && purged_) purged_->addValues(set, values);
}

GroupShares& Aggregate::shares() {
  if (!shares_) shares_.emplace(workspace_, id_);
  return *shares_;
}

void Aggregate::retract(ShareId share) {
  shares().takeStates(share, [&](ShareId, std::string_view key, std::string_view state) {
    purged_ ? purged_->addState(key, state) : groups_.merge(open(key), state, -1);
  });
  origin_ = {.isPurge = true};
  for (size_t set = 0; set < shares().values().size(); ++set)
    shares().values()[set].take(share, [&](Records values) { addValues(set, values); });
}

void Aggregate::addShare(ShareId share, std::string_view key, std::string_view state) {
  shares().addState(share, key, state);
  groups_.merge(open(key), state, 1);
}

void Aggregate::addShare(ShareId share, size_t set, Records values) {
  origin_ = {.share = share, .keepsShare = true};
  addValues(set, values);
}

void Aggregate::markUnknown(std::string_view key, size_t call) {
  open(key);
  groups_.markUnknown(key, call);
}

Cell& Aggregate::open(std::string_view key) {
  if (recent_) recent_->clear();
  Cell& group = groups_.table().lookup(key);
  touch(group);
  return group;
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
  if (purged_) purged_->flush();
  if (changed_.empty()) return;
  if (recent_) recent_->clear();
  changed_.drain([&](Records changed) { giveChanges(changed); });
  changed_.clear();
  send();
}

void Aggregate::giveResult() {
  forEachKey(workspace_, state::Table::Scan(groups_.table()), [&](const std::string& key) {
    evaluate(groups_.table().lookup(key));
    giveOutcome(outcome_, 1);
  });
  send();
}

void Aggregate::giveChanges(Records changed) {
  const bool insertOnly = node<delta::Aggregate>().insertOnly;
  cells_.resize(changed.size());
  std::optional<uint64_t> reliefs;
  for (size_t i = 0; i < changed.size(); ++i) {
    if (reliefs != workspace_.reliefs) groups_.fetch(changed.subspan(i), &cells_[i]);
    reliefs = workspace_.reliefs;
    Cell& group = *cells_[i];
    groups_.unmark(group);
    group.scratch = 0;
    workspace_.negativeGroups += Groups::isNegative(group);
    if (insertOnly) workspace_.host.groupChanged(id_, group.key(), stored(group));
    evaluate(group);
    if (outcome_ == changed[i].row.view()) continue;
    giveOutcome(changed[i].row.view(), -1);
    giveOutcome(outcome_, 1);
  }
  workspace_.pollAndEvict();
}

std::string Aggregate::stored(const Cell& group) {
  if (!groups_.hasUnknown()) return storedState(group.value());
  GroupSummary summary = GroupSummary::ofState(groups_.layout(), group.value());
  groups_.blankUnknown(group.key(), summary);
  return summary.stored();
}

void Aggregate::restore(std::string_view key, const GroupSummary& summary) {
  Cell& group = open(key);
  if (purged_) {
    groups_.merge(group, summary.state(groups_.layout()), 1);
    purged_->restore(key, summary);
  } else {
    groups_.table().assign(group, summary.state(groups_.layout()));
    groups_.mark(group);
  }
  for (size_t call = 0; call < summary.calls.size(); ++call) {
    if (!summary.calls[call]) groups_.markUnknown(key, call);
  }
  workspace_.pollAndEvict();
}

void Aggregate::release() {
  Operator::release();
  for (Pipe& pipe : valuePipes_) pipe.release();
  if (shares_) shares_->release();
  discard(cells_, outcome_);
}

}  // namespace domino::dataflow
