#include "runtime/dataflow/aggregate/groups.h"

#include <algorithm>
#include <utility>
#include "runtime/dataflow/shares.h"

namespace domino::dataflow {

using state::Cell;
using Form = codegen::AggregateLayout::Call::Form;

namespace {

/// Its keys are those of the groups, after a byte. The empty key says that it has any.
constexpr uint32_t kUnknownIndex = kFirstShareIndex - 1;

std::string unknownKey(std::string_view group) {
  return std::string("g").append(group);
}

}  // namespace

Groups::Groups(Workspace& workspace, OperatorId id)
    : GroupStates(workspace, id, 0), unknown_(workspace.table(id, kUnknownIndex)) {
  hasUnknown_ = unknown_.find(std::string_view()) != nullptr;
  const delta::Plan& plan = workspace.plan;
  for (const Layout::ValueSet& planned : layout_.sets) {
    Set& set = sets_.emplace_back(RowLayout(plan, planned.columns),
                                  RowOrder(plan, planned.order, workspace.environment));
    if (planned.slot) continue;
    set.values = &workspace.multiset(id, sets_.size() - 1, set.order.function());
    set.cursor.emplace(*set.values);
  }
  for (const ir::AggregateCall& planned : std::get<delta::Aggregate>(plan.operators[id].node).calls) {
    const Layout::Call& placed = layout_.calls[calls_.size()];
    Call& call = calls_.emplace_back(Call{plan.columns[planned.result].type.rep()});
    if (placed.form == Form::Accumulated)
      call.site = ir::makeSite(planned, plan.columns, workspace.environment);
    if (placed.form == Form::Ordered) call.ordered.emplace(workspace, planned, sets_[placed.place].rows);
    if (placed.form != Form::Percentile) continue;
    Set& set = sets_[placed.place];
    call.percentile =
        &set.percentiles.emplace_back(planned, *set.values, set.order, workspace.table(id, calls_.size()));
  }
}

void Groups::fetch(Records records, Cell** groups) {
  table_.lookup(records, groups);
  for (const Set& set : sets_) {
    if (set.values != nullptr) set.values->prefetch(records);
  }
}

void Groups::addValues(size_t index, Records records) {
  Set& set = sets_[index];
  if (!set.percentiles.empty()) {
    set.values->prefetch(records);
    for (const Record& record : records) {
      const int64_t sum = set.values->add(record.key.view(), record.row.view(), record.weight);
      const int64_t copies = std::max<int64_t>(sum, 0) - std::max<int64_t>(sum - record.weight, 0);
      for (Percentile& each : set.percentiles) each.note(record.key.view(), record.row.view(), copies);
    }
    return;
  }
  if (set.values != nullptr) {
    set.values->add(records);
    return;
  }
  const Layout::ValueSet& planned = layout_.sets[index];
  for (const Record& record : records) {
    Cell& group = table_.lookup(record.key.view());
    const std::string_view kept = slotOf(group, *planned.slot);
    if (!kept.empty() && !isBeyond(index, planned.end, record.row.view(), kept)) continue;
    record.row.view().copy(resizeSlot(group, *planned.slot, record.row.size).data(), record.row.size);
  }
}

bool Groups::isBeyond(size_t set, Layout::End end, std::string_view value, std::string_view other) {
  const int order = sets_[set].order.compareWholly(value, other);
  return end == Layout::End::First ? order < 0 : order > 0;
}

void Groups::markUnknown(std::string_view key, size_t call) {
  if (!std::exchange(hasUnknown_, true)) unknown_.assign(unknown_.lookup(std::string_view()), "any");
  Cell& calls = unknown_.lookup(unknownKey(key));
  unknown_.resize(calls, calls_.size());
  calls.data[call] = 1;
}

bool Groups::isUnknown(std::string_view key, size_t call) {
  const Cell* calls = hasUnknown_ ? unknown_.find(unknownKey(key)) : nullptr;
  return calls != nullptr && calls->data[call] != 0;
}

void Groups::forEachUnknown(const std::function<void(std::string_view key, size_t call)>& visit) {
  forEachKey(workspace_, state::Table::Scan(unknown_, unknownKey({})), [&](const std::string& stored) {
    const std::string_view key = std::string_view(stored).substr(1);
    for (size_t call = 0; call < calls_.size(); ++call) {
      if (isUnknown(key, call)) visit(key, call);
    }
  });
}

void Groups::blankUnknown(std::string_view key, GroupSummary& summary) {
  for (size_t call = 0; call < calls_.size(); ++call) {
    if (isUnknown(key, call)) summary.calls[call].reset();
  }
}

std::string_view Groups::endOf(uint32_t set, const Cell& group, Layout::End end) {
  if (const std::optional<uint32_t>& slot = layout_.sets[set].slot) return slotOf(group, *slot);
  state::Multiset::Cursor& cursor = *sets_[set].cursor;
  const bool forward = end == Layout::End::First;
  bool found = forward ? cursor.first(group.key()) : cursor.last(group.key());
  while (found && cursor.weight() < 0) found = forward ? cursor.next() : cursor.previous();
  cursor.close();
  return found ? cursor.row() : std::string_view();
}

void Groups::appendKeys(std::string& row, const Cell& group) {
  row += layout_.spellings ? endOf(*layout_.spellings, group, Layout::End::First) : group.key();
}

bool Groups::appendResults(std::string& row, const Cell& group) {
  for (size_t call = 0; call < calls_.size(); ++call) {
    if (hasUnknown_ && isUnknown(group.key(), call)) {
      kernel::appendNull(row);
    } else if (!appendResult(row, group, call)) {
      return false;
    }
  }
  return true;
}

bool Groups::appendResult(std::string& row, const Cell& group, size_t index) {
  const auto& [form, place, function] = layout_.calls[index];
  Call& call = calls_[index];
  switch (form) {
    case Form::Count:
      appendBigint(row, load<int64_t>(group.data + place));
      break;
    case Form::IntegerSum:
    case Form::IntegerLeast:
    case Form::IntegerGreatest:
      if (load<int64_t>(group.data + place) == 0) {
        kernel::appendNull(row);
      } else {
        row.append(1, '\1').append(group.data + place + sizeof(int64_t), codegen::sizeOf(call.rep));
      }
      break;
    case Form::Accumulated:
      return appendFinished(row, workspace_.context, function->accumulator, *call.site, slotOf(group, place));
    case Form::First:
    case Form::Last: {
      const std::string_view value =
          endOf(place, group, form == Form::First ? Layout::End::First : Layout::End::Last);
      row += value;
      if (value.empty()) kernel::appendNull(row);
      break;
    }
    case Form::Percentile:
      call.percentile->append(row, group.key());
      break;
    case Form::Ordered:
      return appendOrdered(row, group, sets_[place], *call.ordered);
  }
  return true;
}

bool Groups::appendOrdered(std::string& row, const Cell& group, Set& set, Accumulation& accumulation) {
  state::Multiset::Cursor& cursor = *set.cursor;
  for (cursor.first(group.key()); cursor.valid(); cursor.next()) {
    if (cursor.weight() > 0) accumulation.add(cursor.row(), cursor.weight());
  }
  const bool succeeded = accumulation.finish(row);
  accumulation.clear();
  return succeeded;
}

}  // namespace domino::dataflow
