// The window functions that are no aggregates.
#include "runtime/dataflow/window/function.h"

#include "ir/functions/window_functions.h"
#include "runtime/dataflow/window/frame.h"

namespace domino::dataflow {

namespace {

/// A function of where the row stands in the partition.
class Ranking : public WindowFunction {
 public:
  using Rule = Datum (*)(const Current& current, const Partition& all);

  Ranking(const Partition& partition, Rep rep, Rule rule) : partition_(partition), rep_(rep), rule_(rule) {}

  bool append(std::string& results, const Current& current) override {
    kernel::appendValue(results, rep_, rule_(current, partition_));
    return true;
  }

 private:
  const Partition& partition_;
  Rep rep_;
  Rule rule_;
};

Datum share(int64_t part, int64_t whole) {
  return {.float64 = whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole)};
}

class WithArguments : public WindowFunction {
 public:
  WithArguments(Partition& partition, const ir::AggregateCall& call) : partition_(partition) {
    for (const ColumnId column : call.arguments) positions_.push_back(partition.layout.positionOf(column));
  }

 protected:
  size_t arity() const { return positions_.size(); }
  std::string_view argument(std::string_view row, size_t index) const {
    return partition_.layout.field(row, positions_[index]);
  }
  std::optional<int64_t> integer(std::string_view row, size_t index) const {
    const std::string_view field = argument(row, index);
    if (isNull(field)) return std::nullopt;
    return integerOf(field, partition_.layout.rep(positions_[index]));
  }
  bool fail(std::string_view sqlState, std::string_view message) {
    partition_.workspace.context.fail(sqlState, message);
    return false;
  }

  Partition& partition_;

 private:
  std::vector<size_t> positions_;
};

/// The first row whose argument is not NULL sets the number of buckets, and begins the first.
class Tiles : public WithArguments {
 public:
  using WithArguments::WithArguments;

  bool append(std::string& results, const Current& current) override {
    if (!buckets_) {
      buckets_ = integer(current.row, 0);
      first_ = current.position;
    }
    if (!buckets_) {
      kernel::appendNull(results);
      return true;
    }
    if (*buckets_ <= 0) return fail("22014", "argument of ntile must be greater than zero");
    const int64_t rows = partition_.size / *buckets_;
    const int64_t larger = partition_.size % *buckets_;
    const int64_t place = current.position - first_;
    const int64_t bucket = place < larger * (rows + 1) ? place / (rows + 1) : (place - larger) / rows;
    kernel::appendValue(results, Rep::Int32, {.int32 = static_cast<int32_t>(bucket + 1)});
    return true;
  }
  void close() override { buckets_.reset(); }

 private:
  std::optional<int64_t> buckets_;
  int64_t first_ = 0;
};

/// lag and lead.
class Neighbour : public WithArguments {
 public:
  Neighbour(Partition& partition, const ir::AggregateCall& call)
      : WithArguments(partition, call), direction_(call.name == "lag" ? -1 : 1), reader_(partition) {}

  bool append(std::string& results, const Current& current) override {
    const std::optional<int64_t> distance = arity() > 1 ? integer(current.row, 1) : 1;
    const int64_t position = current.position + direction_ * distance.value_or(0);
    if (distance && position >= 0 && position < partition_.size) {
      results += argument(reader_.at(position), 0);
    } else if (distance && arity() > 2) {
      results += argument(current.row, 2);
    } else {
      kernel::appendNull(results);
    }
    return true;
  }
  void close() override { reader_.close(); }

 private:
  int64_t direction_;
  Reader reader_;
};

/// first_value, last_value and nth_value.
class FrameValue : public WithArguments {
 public:
  FrameValue(Partition& partition, const ir::WindowCall& call)
      : WithArguments(partition, call.call),
        isLast_(call.call.name == "last_value"),
        finder_(partition, call.frame),
        reader_(partition) {}

  bool append(std::string& results, const Current& current) override {
    const Ranges frame = finder_.find(current);
    const std::optional<int64_t> nth = arity() > 1 ? integer(current.row, 1) : 1;
    if (nth && *nth <= 0) return fail("22016", "argument of nth_value must be greater than zero");
    int64_t left = (isLast_ ? frame[0].size() + frame[1].size() + frame[2].size() : nth.value_or(0)) - 1;
    for (const Range& range : frame) {
      if (left >= 0 && left < range.size()) {
        results += argument(reader_.at(range.begin + left), 0);
        return true;
      }
      left -= range.size();
    }
    kernel::appendNull(results);
    return true;
  }
  void close() override {
    finder_.close();
    reader_.close();
  }

 private:
  bool isLast_;
  FrameFinder finder_;
  Reader reader_;
};

std::unique_ptr<WindowFunction> makeWindowFunction(Partition& partition, const ir::WindowCall& call,
                                                   Scratch scratch) {
  const std::optional<ir::WindowFunction> function = ir::findWindowFunction(call.call.name);
  if (!function) return makeFrameAggregate(partition, call, scratch);
  const auto ranking = [&](Ranking::Rule rule) {
    return std::make_unique<Ranking>(partition, partition.workspace.plan.columns[call.call.result].type.rep(),
                                     rule);
  };
  switch (*function) {
    using enum ir::WindowFunction;
    case RowNumber:
      return ranking([](const Current& row, const Partition& all) {
        return Datum{.int64 = all.rowsBefore + row.position + 1};
      });
    case Rank:
      return ranking([](const Current& row, const Partition& all) {
        return Datum{.int64 = all.rowsBefore + row.peers.begin + 1};
      });
    case DenseRank:
      return ranking([](const Current& row, const Partition& all) {
        return Datum{.int64 = all.groupsBefore + row.group + 1};
      });
    case PercentRank:
      return ranking(
          [](const Current& row, const Partition& all) { return share(row.peers.begin, all.size - 1); });
    case CumeDist:
      return ranking([](const Current& row, const Partition& all) { return share(row.peers.end, all.size); });
    case Ntile:
      return std::make_unique<Tiles>(partition, call.call);
    case Lag:
    case Lead:
      return std::make_unique<Neighbour>(partition, call.call);
    case FirstValue:
    case LastValue:
    case NthValue:
      return std::make_unique<FrameValue>(partition, call);
  }
  throw std::logic_error("a window function is unknown");
}

}  // namespace

WindowFunctions makeWindowFunctions(Partition& partition) {
  WindowFunctions functions;
  for (const ir::WindowCall& call : partition.window.calls) {
    functions.push_back(
        makeWindowFunction(partition, call, {partition.id, static_cast<uint32_t>(functions.size() + 1)}));
  }
  return functions;
}

}  // namespace domino::dataflow
