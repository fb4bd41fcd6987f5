// The delta rule of ClockMap: a row gives itself with the terms' values, and new values give every row anew.
#include "ir/clock/time_function.h"
#include "runtime/dataflow/operator.h"
#include "runtime/state/multiset/filler.h"

namespace domino::dataflow {
namespace {

class Terms {
 public:
  Terms(const delta::Plan& plan, const delta::ClockMap& node) : environment_(plan.settings) {
    for (const ir::Assignment& each : node.assignments) functions_.emplace_back(each.value, environment_);
  }

  /// As an encoded row.
  std::string at(int64_t time) {
    std::string values;
    for (ir::TimeFunction& function : functions_) values += function.at(time);
    return values;
  }

 private:
  kernel::Environment environment_;
  std::vector<ir::TimeFunction> functions_;
};

class ClockMap : public Operator {
 public:
  ClockMap(Workspace& workspace, OperatorId id)
      : Operator(workspace, id),
        terms_(workspace.plan, node<delta::ClockMap>()),
        probe_(std::make_shared<Terms>(workspace.plan, node<delta::ClockMap>())),
        rows_(workspace.multiset(id), workspace.store.database(), [this] { workspace_.pollAndEvict(); }),
        stored_(workspace.table(id)) {
    if (const state::Cell* cell = stored_.find(kKey)) values_ = cell->value();
  }

  void accept(size_t, Records records) override {
    for (const Record& record : records) give(record.weight, record.row, Bytes::of(values_));
    send();
    rows_.add(records);
  }

  void flush() override { rows_.finish(); }

  void moveClock() override {
    std::string values = terms_.at(workspace_.clock);
    if (values == values_) return;
    state::Multiset::Cursor cursor(rows_.finish());
    for (cursor.first(kKey); cursor.valid(); cursor.next()) {
      give(-cursor.weight(), keep(cursor.row()), Bytes::of(values_));
      give(cursor.weight(), keep(cursor.row()), Bytes::of(values));
    }
    send();
    values_ = std::move(values);
    stored_.assign(stored_.lookup(kKey), values_);
  }

  DueTest dueTest() override {
    if (!state::Multiset::Cursor(rows_.finish()).first(kKey)) return {};
    return [probe = probe_, values = values_](int64_t time) { return probe->at(time) != values; };
  }

 private:
  /// The one key of its state.
  static constexpr std::string_view kKey{};

  Terms terms_;
  const std::shared_ptr<Terms> probe_;  ///< For the thread that calls a DueTest.
  state::Filler rows_;
  state::Table& stored_;
  std::string values_;
};

}  // namespace

std::unique_ptr<Operator> makeClockMap(Workspace& workspace, OperatorId id) {
  return std::make_unique<ClockMap>(workspace, id);
}

}  // namespace domino::dataflow
