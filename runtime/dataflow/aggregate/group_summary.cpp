#include "runtime/dataflow/aggregate/group_summary.h"

#include <stdexcept>

#include "kernel/endian.h"
#include "runtime/dataflow/aggregate/group_states.h"

namespace domino::dataflow {
namespace {

using Layout = GroupSummary::Layout;
using Form = Layout::Call::Form;

constexpr char kStateVersion = 1;
constexpr char kSummaryVersion = 2;
constexpr uint32_t kUnknown = UINT32_MAX;

size_t wordBytesOf(Form form) {
  if (form == Form::Count) return sizeof(int64_t);
  const bool isInteger =
      form == Form::IntegerSum || form == Form::IntegerLeast || form == Form::IntegerGreatest;
  return isInteger ? 2 * sizeof(int64_t) : 0;
}

std::optional<uint32_t> slotOf(const Layout& layout, const Layout::Call& call) {
  if (call.form == Form::Accumulated) return call.place;
  return call.form == Form::First || call.form == Form::Last ? layout.sets[call.place].slot : std::nullopt;
}

std::optional<uint32_t> slotOfSpelling(const Layout& layout) {
  return layout.spellings ? layout.sets[*layout.spellings].slot : std::nullopt;
}

void appendPart(std::string& stored, const std::optional<std::string>& part) {
  stored += bytesOf(part ? static_cast<uint32_t>(part->size()) : kUnknown);
  if (part) stored += *part;
}

std::optional<std::string> takePart(std::string_view& stored) {
  const auto size = load<uint32_t>(stored.data());
  stored.remove_prefix(sizeof size);
  if (size == kUnknown) return std::nullopt;
  std::string part(stored.substr(0, size));
  stored.remove_prefix(size);
  return part;
}

}  // namespace

GroupSummary GroupSummary::ofState(const Layout& layout, std::string_view state) {
  const std::string blank(state.empty() ? layout.fixedBytes() : 0, '\0');
  if (state.empty()) state = blank;
  GroupSummary summary{load<int64_t>(state.data())};
  for (const Layout::Call& call : layout.calls) {
    const std::optional<uint32_t> slot = slotOf(layout, call);
    const size_t words = wordBytesOf(call.form);
    summary.calls.emplace_back(slot ? slotIn(layout, state, *slot)
                                    : state.substr(words > 0 ? call.place : 0, words));
  }
  if (const std::optional<uint32_t> slot = slotOfSpelling(layout))
    summary.spelling = slotIn(layout, state, *slot);
  return summary;
}

GroupSummary GroupSummary::ofStored(const Layout& layout, std::string_view stored) {
  if (stored.starts_with(kStateVersion)) return ofState(layout, stored.substr(1));
  if (!stored.starts_with(kSummaryVersion))
    throw std::runtime_error("an aggregate's saved state was written by a newer version of Domino");
  GroupSummary summary{load<int64_t>(stored.data() + 1)};
  stored.remove_prefix(1 + sizeof summary.rows);
  summary.spelling = takePart(stored).value_or("");
  while (!stored.empty()) summary.calls.push_back(takePart(stored));
  return summary;
}

std::string GroupSummary::state(const Layout& layout) const {
  std::string state(layout.fixedBytes(), '\0');
  std::vector<std::string_view> slots(layout.slots);
  for (size_t i = 0; i < calls.size(); ++i) {
    const Layout::Call& call = layout.calls[i];
    const std::optional<std::string>& bytes = calls[i];
    if (!bytes) continue;
    if (const std::optional<uint32_t> slot = slotOf(layout, call)) slots[*slot] = *bytes;
    if (const size_t words = wordBytesOf(call.form); words > 0) bytes->copy(state.data() + call.place, words);
  }
  kernel::store(state.data(), rows);
  if (const std::optional<uint32_t> slot = slotOfSpelling(layout)) slots[*slot] = spelling;
  for (uint32_t slot = 0; slot < layout.slots; ++slot) {
    state += slots[slot];
    kernel::store(state.data() + layout.slotEndOffset(slot),
                  static_cast<uint32_t>(state.size() - layout.fixedBytes()));
  }
  return state;
}

std::string GroupSummary::stored() const {
  std::string stored(1, kSummaryVersion);
  stored += bytesOf(rows);
  appendPart(stored, spelling);
  for (const std::optional<std::string>& call : calls) appendPart(stored, call);
  return stored;
}

std::string storedState(std::string_view state) {
  return std::string(1, kStateVersion).append(state);
}

}  // namespace domino::dataflow
