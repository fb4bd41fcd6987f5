#include "codegen/operators/accumulation.h"

#include "kernel/aggregate/bins.h"

namespace domino::codegen {

namespace {

using Call = AggregateLayout::Call;
using Form = Call::Form;

/// Writes what one row does to its group.
class Accumulation {
 public:
  /// The address of the state is at `place`, and the address of the group's own copy of that at `owner`.
  Accumulation(Emitter& e, const AggregateLayout& layout, Links& links, Row& row, Value place, Value owner)
      : e_(e),
        layout_(layout),
        links_(links),
        row_(row),
        place_(place),
        owner_(owner),
        state_(e.loadWord(place)) {}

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
        state_ = e_.loadWord(place_);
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

  /// The usual case of kernel/aggregate/bins.h: the first bin is the value's, and keeps its size.
  void addToFirstBin(const SqlValue& value, Value bin, Value size, const Label& done) {
    using kernel::aggregate::StoredBin;
    constexpr int64_t kLimbs = 2;
    const Label longWay = e_.label("kernel");
    const bool isNumeric = value.rep == Rep::Numeric;
    e_.jumpIf(size < StoredBin::kSumOffset + kLimbs * sizeof(int64_t), longWay, {}, Odds::Rare);
    // A wide numeric has bits above its scale, and so matches no heading.
    const Value heading = (isNumeric ? value.high : e_.word(0)) | kLimbs << 16;
    e_.jumpIf(e_.load(Machine::I32, bin).toUnsigned(Machine::I64) != heading, longWay, {}, Odds::Rare);
    const auto exact = [&](const Checked& result) {
      e_.jumpIf(result.overflow, longWay, {}, Odds::Rare);
      return result.value;
    };
    const Value count = e_.loadWord(bin + StoredBin::kCountOffset) + row_.weight();
    e_.jumpIf(count == 0, longWay, {}, Odds::Rare);
    const Value sum = bin + StoredBin::kSumOffset;
    const Value before = e_.loadWord(sum);
    const Value low = exact(e_.add(before, exact(e_.multiply(value.low.to(Machine::I64), row_.weight()))));
    // As the low limb has not overflowed as a signed number, it carries only where its sign changes.
    const Value high = exact(e_.add(e_.loadWord(sum + sizeof(int64_t)), (before >> 63) - (low >> 63)));
    e_.store(bin + StoredBin::kCountOffset, count);
    e_.store(sum, low);
    e_.store(sum + sizeof(int64_t), high);
    e_.jump(done);
    e_.enter(longWay);
  }

  void accumulate(const ir::AggregateCall& call, const Call& placed) {
    using kernel::AccumulatorState;
    const Label done = e_.label("accumulated");
    const Value begin = placed.place == 0 ? e_.word(0) : slotEnd(placed.place - 1);
    const Value size = slotEnd(placed.place) - begin;
    const Value data = state_ + begin + layout_.fixedBytes();
    if (placed.function->accumulator.sumsByScale)
      addToFirstBin(row_.get(call.arguments.front()), data, size, done);

    const Value slot = e_.loadWord(e_.frame() + offsetof(kernel::Frame, slot));
    e_.store(slot + offsetof(AccumulatorState, data), data);
    e_.store(slot + offsetof(AccumulatorState, size), size);
    const Value group = e_.loadWord(owner_);
    e_.store(slot + offsetof(AccumulatorState, owner), group);
    e_.store(slot + offsetof(AccumulatorState, index), e_.number(Machine::I32, placed.place));

    std::vector<SqlValue> arguments;
    for (const ColumnId column : call.arguments) arguments.push_back(row_.get(column));
    links_.callAccumulator({placed.function, &call}, slot, arguments, row_.weight());
    e_.store(place_, e_.loadWord(group));
    e_.jump(done);
    e_.enter(done);
  }

  Emitter& e_;
  const AggregateLayout& layout_;
  Links& links_;
  Row& row_;
  Value place_;
  Value owner_;
  Value state_;  ///< An accumulator may move it.
};

}  // namespace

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
  const Value owner = groups + index * sizeof(char**);
  Accumulation(e, layout, links, row, e.loadWord(owner), owner).emit(aggregate.calls);
  e.jump(loop, {index + 1});

  e.enter(done);
  e.leave(e.end());
}

void emitAbsorption(Emitter& e, const delta::Aggregate& aggregate, const AggregateLayout& layout,
                    Links& links, Row& row, const Label& done) {
  using kernel::Frame;
  using kernel::RecentGroups;
  const Label missed = e.label("missed");
  std::vector<Value> parts;
  Value hash = e.word(0);
  for (const ColumnId column : aggregate.keys) {
    const SqlValue part = row.get(column);
    e.jumpIf(part.null, missed, {}, Odds::Rare);
    parts.push_back(part.low.to(Machine::I64));
    hash = (hash ^ parts.back()) * static_cast<int64_t>(RecentGroups::kMultiplier);
  }
  const auto recent = [&](size_t offset) { return e.loadOnce(e.frame(), offsetof(Frame, recent) + offset); };
  const Value place = hash >> recent(offsetof(RecentGroups, shift));
  const auto offsetOf = [](size_t part) { return (RecentGroups::kLeadingWords + part) * sizeof(int64_t); };
  const Value entry = recent(offsetof(RecentGroups, entries)) + place * offsetOf(parts.size());
  e.jumpIf(e.loadWord(entry) == 0, missed, {}, Odds::Rare);
  for (size_t i = 0; i < parts.size(); ++i)
    e.jumpIf(e.loadWord(entry + offsetOf(i)) != parts[i], missed, {}, Odds::Rare);

  Accumulation(e, layout, links, row, entry, entry + sizeof(int64_t)).emit(aggregate.calls);
  const Value absorbed = e.frame() + offsetof(Frame, absorbed);
  e.store(absorbed, e.loadWord(absorbed) + 1);
  e.jump(done);
  e.enter(missed);
}

}  // namespace domino::codegen
