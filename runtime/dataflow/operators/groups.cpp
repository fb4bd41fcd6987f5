#include "runtime/dataflow/operators/groups.h"

#include <algorithm>

namespace domino::dataflow {

using state::Cell;
using Form = codegen::AggregateLayout::Call::Form;

namespace {

std::string_view viewOf(std::span<char> bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace

Groups::Groups(Workspace& workspace, OperatorId id)
    : workspace_(workspace),
      compiled_(workspace.program.aggregates.at(id)),
      layout_(compiled_.layout),
      table_(workspace.table(id)) {
  slot_.reallocate = [](kernel::AccumulatorState& state, size_t size) {
    Groups& self = *static_cast<Slot&>(state).groups;
    state.data = self.resizeSlot(*static_cast<Cell*>(state.owner), state.index, size).data();
    state.size = size;
  };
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

void Groups::mark(Cell& group) {
  if (group.size == 0) table_.resize(group, layout_.fixedBytes());
  table_.markDirty(group);
  group.data[layout_.changedOffset()] = 1;
}

void Groups::unmark(Cell& group) {
  table_.markDirty(group);
  group.data[layout_.changedOffset()] = 0;
  // A retraction that came early may leave sums behind in a group that counts no rows.
  if (group.value().find_first_not_of('\0') == std::string_view::npos) table_.resize(group, 0);
}

std::span<char> Groups::slotOf(const Cell& group, uint32_t slot) const {
  const uint32_t begin = slot == 0 ? 0 : load<uint32_t>(group.data + layout_.slotEndOffset(slot - 1));
  const auto end = load<uint32_t>(group.data + layout_.slotEndOffset(slot));
  return {group.data + layout_.fixedBytes() + begin, end - begin};
}

std::span<char> Groups::resizeSlot(Cell& group, uint32_t slot, size_t size) {
  const std::span<char> old = slotOf(group, slot);
  const size_t begin = old.data() - group.data;
  const size_t later = group.size - begin - old.size();
  if (size > old.size()) table_.resize(group, begin + size + later);
  std::memmove(group.data + begin + size, group.data + begin + old.size(), later);
  if (size > old.size()) {
    std::memset(group.data + begin + old.size(), 0, size - old.size());
  } else {
    table_.resize(group, begin + size + later);
  }
  for (uint32_t i = slot; i < layout_.slots; ++i) {
    char* end = group.data + layout_.slotEndOffset(i);
    const auto moved = static_cast<uint32_t>(load<uint32_t>(end) + size - old.size());
    std::memcpy(end, &moved, sizeof moved);
  }
  return {group.data + begin, size};
}

void Groups::accumulate(Records records, Cell* const* groups) {
  kernel::Frame frame = workspace_.frame();
  frame.input = records.data();
  frame.groups = reinterpret_cast<char** const*>(groups);
  frame.slot = &slot_;
  compiled_.accumulate(&frame, 0, records.size());
  workspace_.context.arena.reset();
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
    const std::string_view kept = viewOf(slotOf(group, *planned.slot));
    if (!kept.empty()) {
      const int order = set.order.compareWholly(record.row.view(), kept);
      if (planned.end == Layout::End::First ? order >= 0 : order <= 0) continue;
    }
    record.row.view().copy(resizeSlot(group, *planned.slot, record.row.size).data(), record.row.size);
  }
}

std::string_view Groups::endOf(uint32_t set, const Cell& group, Layout::End end) {
  if (const std::optional<uint32_t>& slot = layout_.sets[set].slot) return viewOf(slotOf(group, *slot));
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
    if (!appendResult(row, group, call)) return false;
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
      return appendFinished(row, workspace_.context, function->accumulator, *call.site,
                            viewOf(slotOf(group, place)));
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
