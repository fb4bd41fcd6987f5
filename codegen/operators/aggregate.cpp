#include "codegen/operators/aggregate.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "codegen/record_loop.h"

namespace domino::codegen {

namespace {

using Call = AggregateLayout::Call;
using End = AggregateLayout::End;
using Form = Call::Form;
using Kind = ir::AggregateFunction::Kind;
using ValueSet = AggregateLayout::ValueSet;

uint32_t addWords(AggregateLayout& layout, uint32_t count) {
  return std::exchange(layout.wordBytes, layout.wordBytes + count * sizeof(int64_t));
}

/// Places a set of which only one end is read.
uint32_t addEnd(AggregateLayout& layout, ValueSet set, End end, bool insertOnly) {
  if (insertOnly) {
    set.slot = layout.slots++;
    set.end = end;
  } else if (set.skipsNull) {
    const auto same = std::find_if(layout.sets.begin(), layout.sets.end(), [&](const ValueSet& other) {
      return other.skipsNull && other.columns == set.columns && other.filter == set.filter &&
             other.order.size() == set.order.size() &&
             (other.order.empty() || !other.order.front().descending);
    });
    if (same != layout.sets.end()) return same - layout.sets.begin();
  }
  layout.sets.push_back(std::move(set));
  return layout.sets.size() - 1;
}

Call placeExtreme(AggregateLayout& layout, const ir::AggregateCall& call,
                  const ir::AggregateFunction& function, const ir::Type& type, bool insertOnly) {
  const bool greatest = function.kind == Kind::Greatest;
  if (insertOnly && isInteger(type.rep())) {
    return {greatest ? Form::IntegerGreatest : Form::IntegerLeast, addWords(layout, 2), &function};
  }
  ValueSet set{.columns = {call.arguments.front()}, .filter = call.filter, .skipsNull = true};
  if (function.kind != Kind::AnyValue) set.order = {{call.arguments.front()}};
  const uint32_t place = addEnd(layout, std::move(set), greatest ? End::Last : End::First, insertOnly);
  return {greatest ? Form::Last : Form::First, place, &function};
}

/// Percentiles of the same values share their set.
uint32_t addRanked(AggregateLayout& layout, const delta::Aggregate& aggregate,
                   const ir::AggregateCall& call) {
  for (size_t i = 0; i < layout.calls.size(); ++i) {
    const ir::AggregateCall& other = aggregate.calls[i];
    if (layout.calls[i].form == Form::Percentile && other.arguments == call.arguments &&
        other.filter == call.filter && other.order.front().descending == call.order.front().descending) {
      return layout.calls[i].place;
    }
  }
  layout.sets.push_back(
      {.columns = call.arguments, .order = call.order, .filter = call.filter, .skipsNull = true});
  return layout.sets.size() - 1;
}

Call place(AggregateLayout& layout, const delta::Plan& plan, const delta::Aggregate& aggregate,
           const ir::AggregateCall& call) {
  const ir::AggregateFunction* function = ir::findAggregate(call);
  if (function == nullptr) throw std::runtime_error("aggregate " + call.name + " cannot be kept current");
  switch (function->kind) {
    case Kind::Count:
      return {Form::Count, call.arguments.empty() && !call.filter ? 0 : addWords(layout, 1), function};
    case Kind::IntegerSum:
      return {Form::IntegerSum, addWords(layout, 2), function};
    case Kind::Accumulated:
      return {Form::Accumulated, layout.slots++, function};
    case Kind::Ordered: {
      ValueSet& set = layout.sets.emplace_back(ValueSet{.order = call.order, .filter = call.filter});
      for (const ir::SortKey& key : call.order) set.columns.push_back(key.column);
      addOnce(set.columns, call.tieBreakers);
      addOnce(set.columns, call.arguments);
      return {Form::Ordered, static_cast<uint32_t>(layout.sets.size() - 1), function};
    }
    case Kind::Percentile:
    case Kind::Below:
    case Kind::Above:
      return {Form::Percentile, addRanked(layout, aggregate, call), function};
    default:
      return placeExtreme(layout, call, *function, plan.columns[call.arguments.front()].type,
                          aggregate.insertOnly);
  }
}

}  // namespace

AggregateLayout::AggregateLayout(const delta::Plan& plan, const delta::Aggregate& aggregate) {
  for (const ir::AggregateCall& call : aggregate.calls) {
    calls.push_back(place(*this, plan, aggregate, call));
    addOnce(row, call.arguments);
    if (call.filter) addOnce(row, {&*call.filter, 1});
  }
  const std::vector<KeyPart> key = groupKey(plan, aggregate.keys, aggregate.byIdentity);
  if (std::any_of(key.begin(), key.end(), [](const KeyPart& part) { return part.equality.has_value(); })) {
    spellings = addEnd(*this, {.columns = aggregate.keys}, End::First, aggregate.insertOnly);
  }
  for (const ValueSet& set : sets) addOnce(row, set.columns);
  absorbs = sets.empty() && key.size() <= kernel::RecentGroups::kMostParts &&
            std::ranges::all_of(aggregate.keys,
                                [&](ColumnId column) { return isInteger(plan.columns[column].type.rep()); });
}

Interface interfaceOf(const delta::Plan& plan, const delta::Aggregate& aggregate, const Columns&) {
  const Intake intake{aggregate.input, groupKey(plan, aggregate.keys, aggregate.byIdentity),
                      AggregateLayout(plan, aggregate).row};
  Interface result{.intakes = {intake}, .tail = aggregate.keys};
  for (const ir::AggregateCall& call : aggregate.calls) result.tail.push_back(call.result);
  return result;
}

void emitValues(Emitter& e, const delta::Plan& plan, const AggregateLayout& layout, const ValueSet& set) {
  RecordLoop loop(e);
  Row row = Row::ofRecord(e, plan, {}, layout.row, loop.index());
  if (set.filter) e.jumpIf(!row.get(*set.filter).isTrue(), loop.skip());
  if (set.skipsNull) e.jumpIf(row.get(set.columns.front()).null, loop.skip());
  const RowWriter::Written values =
      loop.encode(row, std::vector<RowWriter::Field>(set.columns.begin(), set.columns.end()));
  const Value key = row.record() + offsetof(kernel::Record, key);
  loop.close(
      row.weight(),
      {e.loadWord(key + offsetof(kernel::Bytes, data)), e.loadWord(key + offsetof(kernel::Bytes, size))},
      values, /*recycles=*/false);
}

}  // namespace domino::codegen
