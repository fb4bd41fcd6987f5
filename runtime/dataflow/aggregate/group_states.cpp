#include "runtime/dataflow/aggregate/group_states.h"

namespace domino::dataflow {

using state::Cell;

std::string_view slotIn(const codegen::AggregateLayout& layout, std::string_view state, uint32_t slot) {
  const uint32_t begin = slot == 0 ? 0 : load<uint32_t>(state.data() + layout.slotEndOffset(slot - 1));
  const auto end = load<uint32_t>(state.data() + layout.slotEndOffset(slot));
  return {state.data() + layout.fixedBytes() + begin, end - begin};
}

GroupStates::GroupStates(Workspace& workspace, OperatorId id, uint32_t index)
    : workspace_(workspace),
      compiled_(workspace.program.aggregates.at(id)),
      layout_(compiled_.layout),
      table_(workspace.table(id, index)) {
  slot_.reallocate = [](kernel::AccumulatorState& state, size_t size) {
    GroupStates& self = *static_cast<Slot&>(state).states;
    state.data = self.resizeSlot(*static_cast<Cell*>(state.owner), state.index, size).data();
    state.size = size;
  };
}

void GroupStates::mark(Cell& group) {
  if (group.size == 0) table_.resize(group, layout_.fixedBytes());
  table_.markDirty(group);
  group.data[layout_.changedOffset()] = 1;
}

void GroupStates::unmark(Cell& group) {
  table_.markDirty(group);
  group.data[layout_.changedOffset()] = 0;
  // A retraction that came early may leave sums behind in a group that counts no rows.
  if (group.value().find_first_not_of('\0') == std::string_view::npos) table_.resize(group, 0);
}

std::string_view GroupStates::slotOf(const Cell& group, uint32_t slot) const {
  return slotIn(layout_, group.value(), slot);
}

std::span<char> GroupStates::resizeSlot(Cell& group, uint32_t slot, size_t size) {
  const std::string_view old = slotOf(group, slot);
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

void GroupStates::accumulate(Records records, Cell* const* groups) {
  kernel::Frame frame = workspace_.frame();
  frame.input = records.data();
  frame.groups = reinterpret_cast<char** const*>(groups);
  frame.slot = &slot_;
  compiled_.accumulate(&frame, 0, records.size());
  workspace_.context.arena.reset();
}

void GroupStates::merge(Cell& group, std::string_view other, int64_t sign) {
  for (size_t offset = 0; offset < layout_.wordBytes; offset += sizeof(int64_t)) {
    kernel::store(group.data + offset,
                  load<uint64_t>(group.data + offset) + load<uint64_t>(other.data() + offset) * sign);
  }
  for (const Layout::Call& call : layout_.calls) {
    if (call.form != Layout::Call::Form::Accumulated) continue;
    const std::string_view own = slotOf(group, call.place);
    slot_.data = group.data + (own.data() - group.data);
    slot_.size = own.size();
    slot_.owner = &group;
    slot_.index = call.place;
    call.function->accumulator.merge(slot_, slotIn(layout_, other, call.place), sign);
  }
}

void GroupStates::add(Records records) {
  std::vector<Cell*> groups(records.size());
  table_.lookup(records, groups.data());
  for (Cell* group : groups) mark(*group);
  accumulate(records, groups.data());
  for (Cell* group : groups) {
    if (isMarked(*group)) unmark(*group);
  }
}

void GroupStates::add(std::string_view key, std::string_view state) {
  Cell& group = table_.lookup(key);
  mark(group);
  merge(group, state, 1);
  unmark(group);
}

}  // namespace domino::dataflow
