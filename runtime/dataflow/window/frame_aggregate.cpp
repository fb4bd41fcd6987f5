// Aggregates over a frame. A row is added when it enters the frame, and taken out when it leaves.
#include <deque>
#include <stdexcept>

#include "runtime/dataflow/accumulation.h"
#include "runtime/dataflow/window/frame.h"
#include "runtime/dataflow/window/function.h"

namespace domino::dataflow {

namespace {

using Kind = ir::AggregateFunction::Kind;

class FrameAggregate : public WindowFunction {
 public:
  FrameAggregate(Partition& partition, const ir::WindowCall& call, Kind kind)
      : partition_(partition),
        call_(call.call),
        isRunning_(call.frame.start.kind == ir::Frame::Bound::Kind::UnboundedPreceding),
        skipsNull_(kind != Kind::Ordered && !call_.arguments.empty()),
        finder_(partition, call.frame) {
    for (size_t i = 0; i < 2 * frame_.size(); ++i) readers_.emplace_back(partition);
  }

  bool append(std::string& results, const Current& current) override {
    const Ranges frame = finder_.find(current);
    if (frame != frame_ || current.position == 0) {
      moveTo(frame);
      frame_ = frame;
      result_.clear();
      error_.reset();
      if (!finish(result_)) error_ = partition_.workspace.context.error;
    }
    if (error_) partition_.workspace.context.error = *error_;
    results += result_;
    return !error_;
  }

  void close() override {
    finder_.close();
    for (Reader& reader : readers_) reader.close();
    frame_ = {};
    discard(result_);
    clear();
  }

  void pass(std::string_view row, int64_t weight) override {
    if (isRunning_) addIfCounted(row, weight);
  }

 protected:
  virtual void add(std::string_view row, int64_t weight) = 0;
  virtual bool finish(std::string& result) = 0;
  virtual void clear() = 0;

  virtual void moveTo(const Ranges& frame) {
    for (size_t i = 0; i < frame.size(); ++i) {
      const Range old = frame_[i];
      addRange(readers_[2 * i], {old.begin, std::min(old.end, frame[i].begin)}, -1);
      addRange(readers_[2 * i + 1], {std::max(old.end, frame[i].begin), frame[i].end}, 1);
    }
  }

  /// For an aggregate that depends on the order of its rows.
  void startOver(const Ranges& frame) {
    clear();
    for (const Range& range : frame) addRange(readers_.front(), range, 1);
  }

  std::string_view field(std::string_view row, ColumnId column) const {
    return partition_.layout.field(row, partition_.layout.positionOf(column));
  }

  Partition& partition_;
  const ir::AggregateCall& call_;
  const bool isRunning_;

 private:
  void addIfCounted(std::string_view row, int64_t weight) {
    if (call_.filter && !isTrue(field(row, *call_.filter))) return;
    if (!skipsNull_ || !isNull(field(row, call_.arguments.front()))) add(row, weight);
  }

  void addRange(Reader& reader, Range range, int64_t sign) {
    while (range.begin < range.end) {
      const std::string_view row = reader.at(range.begin);
      const int64_t copies = std::min(reader.endOfCopies(), range.end) - range.begin;
      range.begin += copies;
      addIfCounted(row, sign * copies);
    }
  }

  bool skipsNull_;
  FrameFinder finder_;
  std::deque<Reader> readers_;
  Ranges frame_{};
  std::string result_;
  std::optional<kernel::Error> error_;
};

/// count, and the sum of small integers.
class Total : public FrameAggregate {
 public:
  Total(Partition& partition, const ir::WindowCall& call, Kind kind)
      : FrameAggregate(partition, call, kind), isSum_(kind == Kind::IntegerSum) {}

  std::string runningState() const override {
    return count_ == 0 ? std::string() : std::string(bytesOf(count_)).append(bytesOf(sum_));
  }
  void resume(std::string_view state) override {
    count_ = load<int64_t>(state.data());
    sum_ = load<uint64_t>(state.data() + sizeof count_);
  }

 private:
  void add(std::string_view row, int64_t weight) override {
    count_ += weight;
    if (!isSum_) return;
    const size_t position = partition_.layout.positionOf(call_.arguments.front());
    const int64_t value = integerOf(partition_.layout.field(row, position), partition_.layout.rep(position));
    sum_ += static_cast<uint64_t>(value) * weight;
  }
  bool finish(std::string& result) override {
    if (isSum_ && count_ == 0) {
      kernel::appendNull(result);
    } else {
      appendBigint(result, isSum_ ? static_cast<int64_t>(sum_) : count_);
    }
    return true;
  }
  void clear() override {
    count_ = 0;
    sum_ = 0;
  }

  bool isSum_;
  int64_t count_ = 0;
  uint64_t sum_ = 0;
};

class Accumulated : public FrameAggregate {
 public:
  Accumulated(Partition& partition, const ir::WindowCall& call, Kind kind)
      : FrameAggregate(partition, call, kind),
        isOrdered_(kind == Kind::Ordered),
        accumulation_(partition.workspace, call.call, partition.layout) {}

  std::string runningState() const override { return accumulation_.state(); }
  void resume(std::string_view state) override { accumulation_.restore(state); }

 private:
  void moveTo(const Ranges& frame) override { isOrdered_ ? startOver(frame) : FrameAggregate::moveTo(frame); }
  void add(std::string_view row, int64_t weight) override { accumulation_.add(row, weight); }
  bool finish(std::string& result) override { return accumulation_.finish(result); }
  void clear() override { accumulation_.clear(); }

  bool isOrdered_;
  Accumulation accumulation_;
};

/// min, max and any_value. The frame's values lie in the store, as they may be many.
class Extreme : public FrameAggregate {
 public:
  Extreme(Partition& partition, const ir::WindowCall& call, Kind kind, Scratch scratch)
      : FrameAggregate(partition, call, kind),
        onlyGrows_(isRunning_ && call.frame.exclusion == ir::Frame::Exclusion::None),
        order_(partition.workspace.plan, keysOf(call.call, kind), partition.workspace.environment),
        values_(partition.workspace.multiset(scratch.id, scratch.index, order_.function())),
        cursor_(values_) {}

  std::string runningState() const override { return best_; }
  void resume(std::string_view state) override { best_ = state; }

 private:
  static std::vector<ir::SortKey> keysOf(const ir::AggregateCall& call, Kind kind) {
    if (kind == Kind::AnyValue) return {};
    return {{call.arguments.front(), kind == Kind::Greatest}};
  }

  void add(std::string_view row, int64_t weight) override {
    const std::string_view value = field(row, call_.arguments.front());
    if (!onlyGrows_) {
      values_.add({}, value, weight);
    } else if (best_.empty() || order_.compareWholly(value, best_) < 0) {
      best_ = value;
    }
  }
  bool finish(std::string& result) override {
    if (!onlyGrows_) best_ = cursor_.first(std::string_view()) ? cursor_.row() : std::string_view();
    cursor_.close();
    result += best_;
    if (best_.empty()) kernel::appendNull(result);
    return true;
  }
  void clear() override {
    discard(best_);
    while (!onlyGrows_ && cursor_.first(std::string_view())) {
      values_.add({}, std::string(cursor_.row()), -cursor_.weight());
      partition_.workspace.pollAndEvict();
    }
  }

  bool onlyGrows_;
  RowOrder order_;
  state::Multiset& values_;
  state::Multiset::Cursor cursor_;
  std::string best_;
};

}  // namespace

std::unique_ptr<WindowFunction> makeFrameAggregate(Partition& partition, const ir::WindowCall& call,
                                                   Scratch scratch) {
  const ir::AggregateFunction* function = ir::findAggregate(call.call);
  if (function == nullptr)
    throw std::runtime_error("window function " + call.call.name + " cannot be kept current");
  switch (function->kind) {
    case Kind::Count:
    case Kind::IntegerSum:
      return std::make_unique<Total>(partition, call, function->kind);
    case Kind::Accumulated:
    case Kind::Ordered:
      return std::make_unique<Accumulated>(partition, call, function->kind);
    default:
      return std::make_unique<Extreme>(partition, call, function->kind, scratch);
  }
}

}  // namespace domino::dataflow
