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
             other.order.size() == set.order.size();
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

Call place(AggregateLayout& layout, const delta::Plan& plan, const ir::AggregateCall& call, bool insertOnly) {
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
      addOnce(set.columns, call.arguments);
      return {Form::Ordered, static_cast<uint32_t>(layout.sets.size() - 1), function};
    }
    default:
      return placeExtreme(layout, call, *function, plan.columns[call.arguments.front()].type, insertOnly);
  }
}

/// Writes what one row does to its group.
class Accumulation {
 public:
  Accumulation(Emitter& e, const AggregateLayout& layout, Links& links, Row& row, Value group)
      : e_(e), layout_(layout), links_(links), row_(row), group_(group), state_(e.loadWord(group)) {}

  void emit(const std::vector<ir::AggregateCall>& calls) {
    increase(0, row_.weight());
    for (size_t i = 0; i < calls.size(); ++i) emit(calls[i], layout_.calls[i]);
  }

 private:
  void emit(const ir::AggregateCall& call, const Call& placed) {
    switch (placed.form) {
      case Form::Count:
        if (placed.place != 0) increase(placed.place, weightFor(call));
        return;
      case Form::IntegerSum: {
        const Value weight = weightFor(call);
        increase(placed.place, weight);
        increase(placed.place + sizeof(int64_t), integerArgument(call) * weight);
        return;
      }
      case Form::IntegerLeast:
      case Form::IntegerGreatest:
        keepExtreme(call, placed);
        return;
      case Form::Accumulated:
        e_.when(takes(call), [&] { accumulate(call, placed); });
        state_ = e_.loadWord(group_);
        return;
      default:
        return;
    }
  }

  Value takes(const ir::AggregateCall& call) {
    const Value passes = call.filter ? row_.get(*call.filter).isTrue() : e_.bit(true);
    return call.arguments.empty() ? passes : passes & !row_.get(call.arguments.front()).null;
  }
  Value weightFor(const ir::AggregateCall& call) { return e_.select(takes(call), row_.weight(), e_.word(0)); }
  Value integerArgument(const ir::AggregateCall& call) {
    return row_.get(call.arguments.front()).low.to(Machine::I64);
  }
  void increase(size_t offset, Value amount) {
    e_.store(state_ + offset, e_.loadWord(state_ + offset) + amount);
  }

  void keepExtreme(const ir::AggregateCall& call, const Call& placed) {
    const Value weight = weightFor(call);
    const Value value = integerArgument(call);
    const Value address = state_ + (placed.place + sizeof(int64_t));
    const Value kept = e_.loadWord(address);
    const Value isFirst = e_.loadWord(state_ + placed.place) == 0;
    const Value isBetter = placed.form == Form::IntegerLeast ? value < kept : value > kept;
    e_.store(address, e_.select((weight != 0) & (isFirst | isBetter), value, kept));
    increase(placed.place, weight);
  }

  Value slotEnd(uint32_t slot) {
    return e_.load(Machine::I32, state_ + layout_.slotEndOffset(slot)).toUnsigned(Machine::I64);
  }

  void accumulate(const ir::AggregateCall& call, const Call& placed) {
    using kernel::AccumulatorState;
    const Value slot = e_.loadWord(e_.frame() + offsetof(kernel::Frame, slot));
    const Value begin = placed.place == 0 ? e_.word(0) : slotEnd(placed.place - 1);
    const Value size = slotEnd(placed.place) - begin;
    e_.store(slot + offsetof(AccumulatorState, data), state_ + begin + layout_.fixedBytes());
    e_.store(slot + offsetof(AccumulatorState, size), size);
    e_.store(slot + offsetof(AccumulatorState, owner), group_);
    e_.store(slot + offsetof(AccumulatorState, index), e_.number(Machine::I32, placed.place));

    std::vector<SqlValue> arguments;
    for (const ColumnId column : call.arguments) arguments.push_back(row_.get(column));
    links_.callAccumulator({placed.function, &call}, slot, arguments, row_.weight());
  }

  Emitter& e_;
  const AggregateLayout& layout_;
  Links& links_;
  Row& row_;
  Value group_;
  Value state_;  ///< An accumulator may move it.
};

}  // namespace

AggregateLayout::AggregateLayout(const delta::Plan& plan, const delta::Aggregate& aggregate) {
  for (const ir::AggregateCall& call : aggregate.calls) {
    calls.push_back(place(*this, plan, call, aggregate.insertOnly));
    addOnce(row, call.arguments);
    if (call.filter) addOnce(row, {&*call.filter, 1});
  }
  const std::vector<KeyPart> key = groupKey(plan, aggregate.keys, aggregate.byIdentity);
  if (std::any_of(key.begin(), key.end(), [](const KeyPart& part) { return part.equality.has_value(); })) {
    spellings = addEnd(*this, {.columns = aggregate.keys}, End::First, aggregate.insertOnly);
  }
  for (const ValueSet& set : sets) addOnce(row, set.columns);
}

Interface interfaceOf(const delta::Plan& plan, const delta::Aggregate& aggregate, const Columns&) {
  const Intake intake{aggregate.input, groupKey(plan, aggregate.keys, aggregate.byIdentity),
                      AggregateLayout(plan, aggregate).row};
  Interface result{.intakes = {intake}, .tail = aggregate.keys};
  for (const ir::AggregateCall& call : aggregate.calls) result.tail.push_back(call.result);
  return result;
}

void emitAccumulation(Emitter& e, const delta::Plan& plan, const delta::Aggregate& aggregate,
                      const AggregateLayout& layout, std::vector<LinkSpec>& specs) {
  Links links(e, specs);
  const Value groups = e.loadWord(e.frame() + offsetof(kernel::Frame, groups));
  const Label loop = e.label("row", {Machine::I64});
  const Label done = e.label("done");
  e.jump(loop, {e.begin()});

  const Value index = e.enter(loop)[0];
  e.jumpIf(index == e.end(), done);
  Row row = Row::ofRecord(e, plan, {}, layout.row, index);
  Accumulation(e, layout, links, row, e.loadWord(groups + index * sizeof(char**))).emit(aggregate.calls);
  e.jump(loop, {index + 1});

  e.enter(done);
  e.leave(e.end());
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
