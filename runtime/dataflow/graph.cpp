#include "runtime/dataflow/graph.h"

#include <algorithm>
#include <numeric>

#include "ir/one_of.h"
#include "ir/walk.h"
#include "runtime/dataflow/aggregate/aggregate.h"
#include "runtime/dataflow/operators/source.h"

namespace domino::dataflow {

namespace {

/// Each operator after its inputs, and all that makes a dimension before what may look it up.
std::vector<OperatorId> flushOrder(const delta::Plan& plan) {
  std::vector<bool> makesDimension(plan.operators.size());
  for (size_t id = plan.operators.size(); id-- > 0;) {
    if (const auto* lookup = std::get_if<delta::Lookup>(&plan.operators[id].node))
      makesDimension[lookup->dimension] = true;
    if (!makesDimension[id]) continue;
    for (const OperatorId input : delta::inputs(plan.operators[id])) makesDimension[input] = true;
  }
  std::vector<OperatorId> order(plan.operators.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](OperatorId id) { return makesDimension[id]; });
  return order;
}

}  // namespace

Graph::Graph(const codegen::Program& program, const delta::StateIds& stateIds, state::Store& store,
             Host& host)
    : environment_(program.plan->settings),
      workspace_{program, stateIds, environment_, store, host},
      order_(flushOrder(workspace_.plan)) {
  for (OperatorId id = 0; id < workspace_.plan.operators.size(); ++id) operators_.push_back(make(id));
  for (const codegen::Stage& stage : program.stages) connect(stage);
}

std::unique_ptr<Operator> Graph::make(OperatorId id) {
  using Made = std::unique_ptr<Operator>;
  return std::visit(
      ir::Overloaded{
          [&](const delta::Source&) -> Made {
            auto source = std::make_unique<Source>(workspace_, id);
            partitions_.addSource(id, *source);
            return source;
          },
          [&](const ir::OneOf<delta::Seed, delta::Filter, delta::Map, delta::Union,
                              delta::WorkingTable> auto&) {
            return std::make_unique<Operator>(workspace_, id);
          },
          [&](const delta::ServerCall&) { return makeServerCall(workspace_, id); },
          [&](const delta::Unnest&) { return makeUnnest(workspace_, id); },
          [&](const delta::Join& join) { return (join.band ? makeBandJoin : makeJoin)(workspace_, id); },
          [&](const delta::Lookup&) { return makeLookup(workspace_, id); },
          [&](const delta::Pad&) { return makePad(workspace_, id); },
          [&](const delta::Aggregate&) -> Made { return std::make_unique<Aggregate>(workspace_, id); },
          [&](const delta::TopN&) { return makeTopN(workspace_, id); },
          [&](const delta::Window&) { return makeWindow(workspace_, id); },
          [&](const delta::Crossing&) { return makeCrossing(workspace_, id); },
          [&](const delta::ClockMap&) { return makeClockMap(workspace_, id); },
          [&](const delta::Numbering&) {
            netsEachTransaction_ = true;
            return makeNumbering(workspace_, id);
          },
          [&](const delta::Recursion&) {
            std::vector<Operator*> loop;
            for (const OperatorId part : delta::loopOf(workspace_.plan, id))
              loop.push_back(operators_[part].get());
            return makeRecursion(workspace_, id, std::move(loop));
          },
          [&](const delta::Take& take) { return makeTake(take, id); },
          [&](const delta::Ledger& ledger) -> Made {
            return std::make_unique<Ledger>(workspace_, id, at<Take>(ledger.take));
          }},
      workspace_.plan.operators[id].node);
}

std::unique_ptr<Operator> Graph::makeTake(const delta::Take& node, OperatorId id) {
  auto take = std::make_unique<Take>(workspace_, id);
  if (auto* source = dynamic_cast<Source*>(operators_[node.input].get())) {
    source->takes.push_back(take.get());
  } else {
    netsEachTransaction_ = true;
  }
  return take;
}

void Graph::connect(const codegen::Stage& stage) {
  Pipe::Consumer consumer{[&host = workspace_.host](Records records) { host.output(records); }};
  if (stage.consumer < operators_.size()) {
    Operator* op = operators_[stage.consumer].get();
    consumer = {[this, op, &stage](Records records) {
                  const Timesheet::Scope time(workspace_.timesheet, stage.consumer);
                  op->accept(stage.port, records);
                },
                [op](kernel::Frame& frame) { op->prepare(frame); }};
    consumer = partitions_.watch(stage, *op, std::move(consumer));
  }
  const Pipe& pipe = operators_[stage.producer]->connect(stage, std::move(consumer));

  // The rows are counted only where the stage ends, which is also where the Maps that end it begin.
  const auto& key = workspace_.program.interfaces[stage.consumer].intakes[stage.port].key;
  bool isCounted =
      std::none_of(key.begin(), key.end(), [](const codegen::KeyPart& part) { return part.dropsNull; });
  for (auto id = stage.fused.rbegin(); id != stage.fused.rend(); ++id) {
    fused_[*id] = isCounted ? &pipe : nullptr;
    isCounted &= std::holds_alternative<delta::Map>(workspace_.plan.operators[*id].node);
  }
}

void Graph::seed() {
  const Record row{1, {}, {}};
  for (const OperatorId id : order_) {
    if (std::holds_alternative<delta::Seed>(workspace_.plan.operators[id].node))
      operators_[id]->accept(0, {&row, 1});
  }
}

// The later operators move first, so that the rows which the earlier ones give meet them only once.
void Graph::moveClock(int64_t time) {
  workspace_.clock = time;
  for (OperatorId id = operators_.size(); id-- > 0;) {
    const Timesheet::Scope scope(workspace_.timesheet, id);
    operators_[id]->moveClock();
  }
}

DueTest Graph::dueTest() {
  std::vector<DueTest> tests;
  for (const auto& op : operators_) {
    if (DueTest test = op->dueTest()) tests.push_back(std::move(test));
  }
  if (tests.empty()) return {};
  return [tests = std::move(tests)](int64_t time) {
    return std::ranges::any_of(tests, [&](const DueTest& test) { return test(time); });
  };
}

std::optional<int64_t> Graph::cutoff(OperatorId source) {
  return at<Source>(source).cutoff();
}

void Graph::push(OperatorId source, kernel::Oid partition, Slice rows, bool present, uint64_t round) {
  const Weights weights = at<Source>(source).select(partition, round, rows, present);
  give(source, partition, rows, weights, /*isPurge=*/false);
}

void Graph::purge(OperatorId source, kernel::Oid partition, Slice rows) {
  const Weights weights = at<Source>(source).select(partition, 0, rows, /*present=*/false);
  give(source, partition, rows, weights, /*isPurge=*/true);
}

void Graph::give(OperatorId source, kernel::Oid partition, const Slice& rows, const Weights& weights,
                 bool isPurge) {
  workspace_.unflushedRows += rows.end - rows.begin;
  Origin origin = partitions_.admit(source, partition, rows, weights);
  origin.isPurge = isPurge;
  const OriginScope scope(workspace_.origin, origin);
  at<Source>(source).emit(rows, weights);
}

void Graph::retractPartition(OperatorId source, kernel::Oid partition) {
  const delta::Plan& plan = workspace_.plan;
  if (!plan.hasHistory) return partitions_.retract(source, partition);
  const bool isStreamed = std::get<delta::Source>(plan.operators[source].node).mode != ir::Mode::Dimension;
  const OriginScope scope(workspace_.origin, {.isPurge = plan.keepsPurged && isStreamed});
  for (Take* take : at<Source>(source).takes) take->retractPartition(partition);
}

void Graph::forgetColumn(OperatorId source, size_t position) {
  const ColumnId column = workspace_.program.interfaces.at(source).tail.at(position);
  for (Take* take : at<Source>(source).takes) take->forgetColumn(column);
}

void Graph::finishReconcile(OperatorId source, uint64_t round) {
  for (Take* take : at<Source>(source).takes) take->finishReconcile(round);
}

void Graph::flush() {
  for (const OperatorId id : order_) {
    if (fused_.contains(id)) continue;
    const Timesheet::Scope time(workspace_.timesheet, id);
    operators_[id]->flush();
  }
  for (const auto& op : operators_) op->release();
  partitions_.release();
  workspace_.unflushedRows = 0;
  workspace_.context.arena = {};
  environment_.rethrowFailure();
}

void Graph::restoreGroup(OperatorId aggregate, std::string_view key, std::string_view state) {
  at<Aggregate>(aggregate).restore(
      key, GroupSummary::ofStored(workspace_.program.aggregates.at(aggregate).layout, state));
}

std::optional<uint64_t> Graph::rowsOut(OperatorId id) const {
  const auto fused = fused_.find(id);
  if (fused == fused_.end()) return operators_.at(id)->rowsOut();
  return fused->second != nullptr ? std::optional(fused->second->rowsOut()) : std::nullopt;
}

}  // namespace domino::dataflow
