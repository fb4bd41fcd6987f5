// The delta rule of Crossing: a row gives itself with its result, and a move of the threshold gives anew the
// rows between the old one and the new.
//
// A threshold that rises has a *floor*, below which it will never be again. Rows below that are not kept.
#include <algorithm>
#include <map>

#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "runtime/dataflow/operator.h"

namespace domino::dataflow {
namespace {

using Bound = ir::TimeFunction::Bound;

constexpr std::string_view kNull{"\0", 1};

/// What a DueTest needs, for the thread that calls it.
struct Probe {
  Probe(const delta::Plan& plan, const delta::Crossing& node)
      : environment(plan.settings),
        threshold(node.threshold, environment),
        order(node.threshold->type, environment) {}

  kernel::Environment environment;
  ir::TimeFunction threshold;
  RowOrder order;
};

class Crossing : public Operator {
 public:
  Crossing(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        node_(node<delta::Crossing>()),
        rises_(ir::rises(*node_.threshold)),
        threshold_(node_.threshold, workspace.environment),
        order_(node_.threshold->type, workspace.environment),
        layout_(workspace.plan, {node_.position, node_.position}),
        rows_(workspace.multiset(id, 0, order_.function())),
        stored_(workspace.table(id)),
        probe_(std::make_shared<Probe>(workspace.plan, node_)) {
    state::Table::Scan scan(stored_);
    for (auto cells = scan.next(); !cells.empty(); cells = scan.next()) {
      for (const state::Cell* cell : cells) {
        const std::vector<std::string_view> fields = layout_.split(cell->value());
        fronts_.emplace(cell->key(), Front{std::string(fields[0]), std::string(fields[1])});
      }
    }
  }

  void accept(size_t, Records records) override {
    std::vector<Record> kept;
    for (const Record& record : records) {
      const std::string_view row = record.row.view();
      const Front* front = isNull(row) ? &kNowhere : frontOf(record);
      if (front == nullptr) continue;
      if (isNull(front->threshold)) {
        give(record.weight, record.row, Bytes::of(kNull));
        continue;
      }
      if (!isBelowFloor(row, *front)) kept.push_back(record);
      give(record.weight, record.row, resultOf(node_.test.of(order_.compare(row, front->threshold))));
    }
    send();
    rows_.add(kept);
  }

  void moveClock() override {
    for (auto& [key, front] : fronts_) {
      Front next = frontAtClock(key);
      if (!isNull(front.floor) && order_.compare(next.floor, front.floor) < 0) next.floor = front.floor;
      if (next == front) continue;
      sweep(key, front.threshold, next.threshold);
      front = std::move(next);
      store(key, front);
      forget(key, front);
    }
  }

  DueTest dueTest() override {
    std::vector<Gap> gaps;
    for (const auto& [key, front] : fronts_) {
      Gap gap = gapAround(key, front.threshold);
      if (gap.below || gap.above) gaps.push_back(std::move(gap));
    }
    if (gaps.empty()) return {};
    return [probe = probe_, gaps = std::move(gaps)](int64_t time) {
      return std::ranges::any_of(gaps, [&](const Gap& gap) {
        const std::string threshold = probe->threshold.at(time, Bound::Exact, gap.key);
        return threshold != gap.threshold &&
               ((gap.below && probe->order.compare(threshold, *gap.below) <= 0) ||
                (gap.above && probe->order.compare(threshold, *gap.above) >= 0));
      });
    };
  }

 private:
  /// Where the clock stands among one key's rows. The floor is NULL if the threshold does not rise.
  struct Front {
    std::string threshold;
    std::string floor;

    bool operator==(const Front&) const = default;
  };
  inline static const Front kNowhere{std::string(kNull), std::string(kNull)};

  /// The positions of the nearest rows on each side of a threshold. One at the threshold is on both.
  struct Gap {
    std::string key;
    std::string threshold;
    std::optional<std::string> below;
    std::optional<std::string> above;
  };

  static Bytes resultOf(bool holds) { return Bytes::of(holds ? "\1\1" : std::string_view("\1\0", 2)); }

  bool isBelowFloor(std::string_view row, const Front& front) {
    return !isNull(front.floor) && order_.compare(row, front.floor) < 0;
  }

  Front frontAtClock(std::string_view key) {
    return {threshold_.at(workspace_.clock, Bound::Exact, key),
            rises_ ? threshold_.at(workspace_.clock, Bound::Lowest, key) : std::string(kNull)};
  }

  void store(std::string_view key, const Front& front) {
    stored_.assign(stored_.lookup(key), front.threshold + front.floor);
  }

  /// Null if the threshold raises an error, which is then the row's.
  const Front* frontOf(const Record& record) try {
    const std::string_view key = record.key.view();
    auto found = fronts_.find(key);
    if (found == fronts_.end()) {
      found = fronts_.emplace(key, frontAtClock(key)).first;
      store(key, found->second);
    }
    return &found->second;
  } catch (const ir::TimeFunction::Failure& failure) {
    workspace_.errors.report(id_, {}, interface().head, record, failure.error);
    return nullptr;
  }

  /// To the first row that is not below a position. Equal positions may be spelled otherwise.
  bool seek(state::Multiset::Cursor& cursor, std::string_view key, std::string_view position) {
    cursor.seekBefore(key, position);
    while (cursor.valid() && order_.compare(cursor.row(), position) == 0) cursor.previous();
    return cursor.valid() ? cursor.next() : cursor.first(key);
  }

  void sweep(std::string_view key, std::string_view from, std::string_view to) {
    const int direction = order_.compare(from, to);
    if (direction == 0) return;
    state::Multiset::Cursor cursor(rows_);
    for (seek(cursor, key, direction < 0 ? from : to);
         cursor.valid() && order_.compare(cursor.row(), direction < 0 ? to : from) <= 0; cursor.next()) {
      const bool held = node_.test.of(order_.compare(cursor.row(), from));
      if (held == node_.test.of(order_.compare(cursor.row(), to))) continue;
      give(-cursor.weight(), keep(cursor.row()), resultOf(held));
      give(cursor.weight(), keep(cursor.row()), resultOf(!held));
    }
    send();
  }

  void forget(std::string_view key, const Front& front) {
    state::Multiset::Cursor cursor(rows_);
    for (size_t count = 1; cursor.first(key) && isBelowFloor(cursor.row(), front); ++count) {
      cursor.close();
      rows_.add(key, cursor.row(), -cursor.weight());
      if (count % kernel::kBatchRows == 0) workspace_.pollAndEvict();
    }
  }

  Gap gapAround(const std::string& key, const std::string& threshold) {
    Gap gap{key, threshold};
    state::Multiset::Cursor cursor(rows_);
    if (seek(cursor, key, threshold)) gap.above = layout_.field(cursor.row(), 0);
    if (gap.above && order_.compare(*gap.above, threshold) == 0) {
      gap.below = gap.above;
    } else if (cursor.seekBefore(key, threshold)) {
      gap.below = layout_.field(cursor.row(), 0);
    }
    return gap;
  }

  const delta::Crossing& node_;
  const bool rises_;
  ir::TimeFunction threshold_;
  RowOrder order_;
  const RowLayout layout_;  ///< Of a stored Front, and of a row's beginning.
  state::Multiset& rows_;
  state::Table& stored_;
  /// By key. One stays when its rows have gone, for its floor must never sink.
  std::map<std::string, Front, std::less<>> fronts_;
  const std::shared_ptr<Probe> probe_;
};

}  // namespace

std::unique_ptr<Operator> makeCrossing(Workspace& workspace, OperatorId id) {
  return std::make_unique<Crossing>(workspace, id);
}

}  // namespace domino::dataflow
