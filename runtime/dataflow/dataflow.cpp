#include "runtime/dataflow/dataflow.h"

#include <algorithm>

#include "ir/clock/terms.h"
#include "runtime/dataflow/input_bytes.h"
#include "runtime/dataflow/lanes.h"

namespace domino::dataflow {

Dataflow::Dataflow(const codegen::Program& program, delta::StateIds stateIds, state::Store& store, Host& host,
                   Parallelism parallelism)
    : plan_(*program.plan),
      stateIds_(std::move(stateIds)),
      store_(store),
      lanes_(std::make_unique<Lanes>(program, stateIds_, store, host, std::move(parallelism))),
      readsClock_(ir::clockPaceOf(plan_) != ir::ClockPace::None) {}

Dataflow::~Dataflow() = default;

std::vector<kernel::Oid> Dataflow::enumTypes() const {
  return lanes_->first().environment().enumTypes();
}

void Dataflow::setEnumLabels(kernel::Oid type, const std::vector<std::string>& inOrder) {
  for (Graph& graph : lanes_->graphs()) graph.environment().setEnumLabels(type, inOrder);
}

bool Dataflow::missedEnumLabel() const {
  return std::ranges::any_of(lanes_->graphs(),
                             [](Graph& graph) { return graph.environment().missedEnumLabel(); });
}

void Dataflow::push(OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
                    uint32_t end, bool present) {
  store_.database().footprint().addInput(inputBytes(plan_, source, batch, begin, end));
  lanes_->push(source, partition, {batch, begin, end}, present, nullptr, 0);
}

void Dataflow::lend(OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
                    uint32_t end, std::shared_ptr<const void> owner, size_t bytes) {
  store_.database().footprint().addInput(inputBytes(plan_, source, batch, begin, end));
  lanes_->push(source, partition, {batch, begin, end}, /*present=*/false, std::move(owner), bytes);
}

void Dataflow::drain() {
  lanes_->drain();
}

void Dataflow::flush() {
  lanes_->flush();
}

bool Dataflow::hasNegativeCounts() const {
  return store_.hasNegativeRows() || std::ranges::any_of(lanes_->graphs(), &Graph::hasNegativeGroups);
}

// Only a plan in one lane has a clock, Seeds, ledgers or groups that are restored.

void Dataflow::resumeClock(std::optional<int64_t> time) {
  clock_ = time;
  if (time) lanes_->first().resumeClock(*time);
}

void Dataflow::moveClock(int64_t time) {
  if (!readsClock_ || clock_ >= time) return;
  clock_ = time;
  lanes_->first().moveClock(time);
}

DueTest Dataflow::dueTest() {
  return lanes_->first().dueTest();
}

std::optional<int64_t> Dataflow::cutoff(OperatorId source) {
  return lanes_->first().cutoff(source);
}

void Dataflow::seed() {
  for (Graph& graph : lanes_->graphs()) graph.partitions().start();
  lanes_->first().seed();
}

void Dataflow::purge(OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
                     uint32_t end) {
  store_.database().footprint().addInput(inputBytes(plan_, source, batch, begin, end));
  lanes_->first().purge(source, partition, {batch, begin, end});
}

bool Dataflow::retractPartition(OperatorId source, kernel::Oid partition) {
  drain();
  if (!plan_.hasHistory) {
    int64_t rows = 0;
    bool canRetract = true;
    for (Graph& graph : lanes_->graphs()) {
      const std::optional<int64_t> own = graph.partitions().rowsOf(source, partition);
      if (!own) return false;
      rows += *own;
      canRetract &= graph.partitions().canRetract(source, partition);
    }
    if (rows != 0 && !canRetract) return false;
  }
  for (Graph& graph : lanes_->graphs()) graph.retractPartition(source, partition);
  return true;
}

void Dataflow::giveResult() {
  for (Graph& graph : lanes_->graphs()) graph.at<Operator>(plan_.sink.input).giveResult();
  flush();
}

Graph& Dataflow::graph() {
  return lanes_->first();
}

void Dataflow::forgetColumn(OperatorId source, size_t position) {
  lanes_->first().forgetColumn(source, position);
}

void Dataflow::reconcile(OperatorId source, kernel::Oid partition, const kernel::Batch& batch,
                         uint64_t round) {
  store_.database().footprint().addInput(inputBytes(plan_, source, batch, 0, batch.rows));
  lanes_->first().push(source, partition, {batch, 0, batch.rows}, /*present=*/true, round);
}

void Dataflow::finishReconcile(OperatorId source, uint64_t round) {
  lanes_->first().finishReconcile(source, round);
}

bool Dataflow::flushesEachTransaction() const {
  return lanes_->first().flushesEachTransaction();
}

void Dataflow::restoreGroup(OperatorId aggregate, std::string_view key, std::string_view state) {
  lanes_->first().restoreGroup(aggregate, key, state);
}

std::optional<uint64_t> Dataflow::rowsOut(OperatorId id) const {
  uint64_t total = 0;
  for (const Graph& graph : lanes_->graphs()) {
    const std::optional<uint64_t> rows = graph.rowsOut(id);
    if (!rows) return std::nullopt;
    total += *rows;
  }
  return total;
}

double Dataflow::seconds(OperatorId id) const {
  double total = 0;
  for (Graph& graph : lanes_->graphs()) total += graph.workspace().timesheet.secondsOf(id);
  return total;
}

uint64_t Dataflow::stateBytes(OperatorId id) const {
  const auto& node = plan_.operators.at(id).node;
  if (std::holds_alternative<delta::Take>(node)) return 0;
  const auto* ledger = std::get_if<delta::Ledger>(&node);
  return store_.approximateBytes(stateIds_[ledger != nullptr ? ledger->take : id]);
}

}  // namespace domino::dataflow
