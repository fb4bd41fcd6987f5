#include "runtime/dataflow/history/translation.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "kernel/aggregate/bins.h"
#include "runtime/dataflow/accumulation.h"

namespace domino::dataflow {
namespace {

using Form = codegen::AggregateLayout::Call::Form;

const delta::Aggregate& aggregateAt(const delta::Plan& plan, OperatorId id) {
  return std::get<delta::Aggregate>(plan.operators[id].node);
}

bool readsSet(const codegen::AggregateLayout::Call& call) {
  return call.form == Form::First || call.form == Form::Last;
}

/// Gives the state that `fill` makes of an empty one.
template <typename Fill>
std::string accumulated(const Fill& fill) {
  std::string bytes;
  kernel::AccumulatorState state = stateIn(bytes);
  fill(state);
  return bytes;
}

/// The sum of bigints is an accumulator, where that of smaller integers is a count and a total.
std::string accumulatorOfSum(const std::string& words) {
  return accumulated([&](kernel::AccumulatorState& state) {
    kernel::aggregate::addToBin(state, 0, load<int64_t>(words.data() + sizeof(int64_t)), 1);
    kernel::aggregate::addToBin(state, 0, 0, load<int64_t>(words.data()) - 1);
  });
}

/// The same bytes for the same values, in whatever order they came.
std::string normalized(const codegen::AggregateLayout::Call& call, const std::string& bytes) {
  if (call.form != Form::Accumulated) return bytes;
  return accumulated(
      [&](kernel::AccumulatorState& state) { call.function->accumulator.merge(state, bytes, 1); });
}

}  // namespace

RowTranslation::RowTranslation(PlanPair plans, const Columns& earlier, const Columns& later,
                               delta::Succession::Places places)
    : earlier_(plans.earlier, earlier), later_(plans.later, later), places_(std::move(places)) {}

std::vector<std::string> RowTranslation::fields(std::string_view earlierRow) const {
  const std::vector<std::string_view> old = earlier_.split(earlierRow);
  std::vector<std::string> fields(places_.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<size_t>& place = places_[i];
    place ? appendWidened(fields[i], old[*place], earlier_.rep(*place), later_.rep(i))
          : kernel::appendNull(fields[i]);
  }
  return fields;
}

std::string RowTranslation::row(std::string_view earlierRow) const {
  return absl::StrJoin(fields(earlierRow), "");
}

std::string RowTranslation::shared(std::string_view laterRow) const {
  std::string values;
  for (size_t i = 0; const std::string_view field : later_.split(laterRow)) {
    if (places_[i++]) values += field;
  }
  return values;
}

GroupTranslation::GroupTranslation(PlanPair plans, const delta::Succession::Groups& pair)
    : plans_(plans),
      pair_(pair),
      earlier_(plans.earlier, aggregateAt(plans.earlier, pair.earlier)),
      later_(plans.later, aggregateAt(plans.later, pair.later)),
      keys_(plans, aggregateAt(plans.earlier, pair.earlier).keys, aggregateAt(plans.later, pair.later).keys,
            pair.keys) {}

GroupSummary GroupTranslation::summary(const GroupSummary& earlier) const {
  GroupSummary summary{earlier.rows};
  if (!earlier.spelling.empty()) summary.spelling = keys_.row(earlier.spelling);
  summary.calls.resize(pair_.calls.size());
  for (size_t i = 0; i < pair_.calls.size(); ++i) {
    const std::optional<size_t>& place = pair_.calls[i];
    if (!place) continue;
    if (const std::optional<std::string>& bytes = earlier.calls.at(*place))
      summary.calls[i] = call(i, *place, *bytes);
  }
  return summary;
}

std::string GroupTranslation::call(size_t place, size_t earlierPlace, const std::string& bytes) const {
  const auto& before = earlier_.calls[earlierPlace];
  const auto& after = later_.calls[place];
  if (before.form == Form::IntegerSum && after.form == Form::Accumulated) return accumulatorOfSum(bytes);
  if (!readsSet(after) || bytes.empty()) return bytes;
  return RowTranslation(plans_, earlier_.sets[before.place].columns, later_.sets[after.place].columns, {0})
      .row(bytes);
}

// Rows may have been updated or replaced since, which the calls that were kept all along can show.
void GroupTranslation::complete(GroupSummary& summary, const GroupSummary& present) const {
  if (summary.rows != present.rows) return;
  for (size_t i = 0; i < summary.calls.size(); ++i) {
    const std::optional<std::string>& kept = summary.calls[i];
    if (kept &&
        normalized(later_.calls[i], *kept) != normalized(later_.calls[i], present.calls[i].value_or("")))
      return;
  }
  for (size_t i = 0; i < summary.calls.size(); ++i) {
    if (!pair_.calls[i]) summary.calls[i] = present.calls[i];
  }
}

std::pair<size_t, RowTranslation> GroupTranslation::sourceOfSet(size_t laterSet) const {
  if (later_.spellings == laterSet) return {earlier_.spellings.value(), keys_};
  const auto reader = std::ranges::find_if(
      later_.calls, [&](const auto& call) { return readsSet(call) && call.place == laterSet; });
  const size_t set = earlier_.calls[pair_.calls.at(reader - later_.calls.begin()).value()].place;
  return {set, {plans_, earlier_.sets[set].columns, later_.sets[laterSet].columns, {0}}};
}

}  // namespace domino::dataflow
