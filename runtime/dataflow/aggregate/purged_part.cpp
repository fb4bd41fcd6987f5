#include "runtime/dataflow/aggregate/purged_part.h"

#include "runtime/dataflow/shares.h"

namespace domino::dataflow {

PurgedPart::PurgedPart(Workspace& workspace, OperatorId id, Groups& groups)
    : workspace_(workspace),
      id_(id),
      groups_(groups),
      states_(workspace, id, kFirstShareIndex + 1),
      values_(workspace.table(id, kFirstShareIndex + 2)),
      changed_(workspace.store.database(), state::NetBuffer::Netting::Always) {
  using Form = Layout::Call::Form;
  const Layout& layout = groups.layout();
  for (size_t place = 0; place < layout.calls.size(); ++place) {
    const Layout::Call& call = layout.calls[place];
    if (call.form == Form::First) ends_[place] = {call.place, Layout::End::First};
    if (call.form == Form::Last) ends_[place] = {call.place, Layout::End::Last};
  }
  if (layout.spellings) ends_[layout.calls.size()] = {*layout.spellings, Layout::End::First};
}

void PurgedPart::addRows(Records retractions) {
  std::vector<Record> rows(retractions.begin(), retractions.end());
  for (Record& row : rows) {
    row.weight = -row.weight;
    changed_.add({1, row.key, {}});
  }
  states_.add(rows);
}

void PurgedPart::addState(std::string_view key, std::string_view state) {
  states_.add(key, state);
  changed_.add({1, Bytes::of(key), {}});
}

void PurgedPart::addValues(size_t set, Records retractions) {
  for (const auto& [place, end] : ends_) {
    if (end.set != set) continue;
    for (const Record& value : retractions) offer(value.key.view(), place, value.row.view());
  }
}

state::Cell& PurgedPart::cellOf(std::string_view key, size_t place) {
  return values_.lookup(std::string(key).append(bytesOf(static_cast<uint32_t>(place))));
}

void PurgedPart::offer(std::string_view key, size_t place, std::string_view value) {
  const auto [set, end] = ends_.at(place);
  state::Cell& kept = cellOf(key, place);
  if (kept.size > 0) {
    if (!groups_.isBeyond(set, end, value, kept.value())) return;
    groups_.addValues(set, std::array{Record{-1, Bytes::of(key), Bytes::of(kept.value())}});
  }
  groups_.addValues(set, std::array{Record{1, Bytes::of(key), Bytes::of(value)}});
  values_.assign(kept, value);
}

void PurgedPart::restore(std::string_view key, const GroupSummary& summary) {
  addState(key, summary.state(groups_.layout()));
  for (const auto& [place, end] : ends_) {
    const std::string value =
        place < summary.calls.size() ? summary.calls[place].value_or("") : summary.spelling;
    if (!value.empty()) offer(key, place, value);
  }
}

void PurgedPart::flush() {
  if (changed_.empty()) return;
  changed_.drain([&](Records changed) {
    for (const Record& record : changed) {
      const std::string_view key = record.key.view();
      GroupSummary summary = GroupSummary::ofState(groups_.layout(), states_.table().lookup(key).value());
      for (const auto& [place, end] : ends_) {
        const std::string value(cellOf(key, place).value());
        if (place < summary.calls.size()) summary.calls[place] = value;
        if (place == summary.calls.size()) summary.spelling = value;
      }
      groups_.blankUnknown(key, summary);
      workspace_.host.groupChanged(id_, key, summary.stored());
    }
    workspace_.pollAndEvict();
  });
  changed_.clear();
}

}  // namespace domino::dataflow
