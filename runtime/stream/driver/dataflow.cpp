#include "runtime/stream/driver/dataflow.h"

#include <algorithm>
#include <numeric>

#include "ir/walk.h"
#include "runtime/stream/driver/operators/aggregate.h"
#include "runtime/stream/driver/operators/ledger.h"

namespace domino::driver {

namespace {

constexpr Weights kPresent{1, 1, 1, 1};

Weights weightsOf(ir::Mode mode) {
  switch (mode) {
    case ir::Mode::Insert:
      return {1, 0, 0, 0};
    case ir::Mode::Delete:
      return {0, -1, 0, 0};
    case ir::Mode::Update:
      return {0, 0, 1, -1};
    default:
      return {1, -1, 1, -1};
  }
}

class Source : public Operator {
 public:
  using Operator::Operator;

  void push(kernel::Oid partition, uint64_t round, const kernel::Batch& batch, uint32_t begin, uint32_t end,
            bool present) {
    for (Take* take : takes) take->expect(partition, round);
    emit(batch, begin, end, present ? kPresent : weightsOf(node<delta::Source>().mode));
  }

  std::vector<Take*> takes;
};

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

struct Dataflow::Graph {
  Graph(const codegen::Program& program, kernel::Environment& environment, state::Store& store, Host& host)
      : workspace{program, environment, store, host}, order(flushOrder(workspace.plan)) {
    for (const delta::Operator& op : workspace.plan.operators) {
      operators.push_back(
          std::visit([&](const auto& node) { return make(node, operators.size()); }, op.node));
    }
    for (const codegen::Stage& stage : program.stages) connect(stage);
  }

  template <typename Node>
  std::unique_ptr<Operator> make(const Node& node, OperatorId id) {
    if constexpr (std::is_same_v<Node, delta::Source>) return std::make_unique<Source>(workspace, id);
    if constexpr (std::is_same_v<Node, delta::ServerCall>) return makeServerCall(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Unnest>) return makeUnnest(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Join>) return makeJoin(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Lookup>) return makeLookup(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Pad>) return makePad(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Aggregate>) return std::make_unique<Aggregate>(workspace, id);
    if constexpr (std::is_same_v<Node, delta::TopN>) return makeTopN(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Window>) return makeWindow(workspace, id);
    if constexpr (std::is_same_v<Node, delta::Take>) return makeTake(node, id);
    if constexpr (std::is_same_v<Node, delta::Ledger>)
      return std::make_unique<Ledger>(workspace, id, at<Take>(node.take));
    return std::make_unique<Operator>(workspace, id);
  }

  std::unique_ptr<Operator> makeTake(const delta::Take& node, OperatorId id) {
    auto take = std::make_unique<Take>(workspace, id);
    if (auto* source = dynamic_cast<Source*>(operators[node.input].get())) {
      source->takes.push_back(take.get());
    } else {
      netsBeforeTake = true;
    }
    return take;
  }

  void connect(const codegen::Stage& stage) {
    Pipe::Consumer consumer = [&host = workspace.host](Records records) { host.output(records); };
    if (stage.consumer < operators.size()) {
      consumer = [op = operators[stage.consumer].get(), port = stage.port](Records records) {
        op->accept(port, records);
      };
    }
    const Pipe& pipe = operators[stage.producer]->connect(stage.run, std::move(consumer));

    // The rows are counted only where the stage ends, which is also where the Maps that end it begin.
    const auto& key = workspace.program.interfaces[stage.consumer].intakes[stage.port].key;
    bool isCounted =
        std::none_of(key.begin(), key.end(), [](const codegen::KeyPart& part) { return part.dropsNull; });
    for (auto id = stage.fused.rbegin(); id != stage.fused.rend(); ++id) {
      fused[*id] = isCounted ? &pipe : nullptr;
      isCounted &= std::holds_alternative<delta::Map>(workspace.plan.operators[*id].node);
    }
  }

  template <typename Kind>
  Kind& at(OperatorId id) {
    return dynamic_cast<Kind&>(*operators.at(id));
  }

  Workspace workspace;
  std::vector<OperatorId> order;
  std::vector<std::unique_ptr<Operator>> operators;
  /// For each Filter and Map, the pipe that counts its rows, if one does.
  std::map<OperatorId, const Pipe*> fused;
  bool netsBeforeTake = false;
};

Dataflow::Dataflow(const codegen::Program& program, kernel::Environment& environment, state::Store& store,
                   Host& host)
    : graph_(std::make_unique<Graph>(program, environment, store, host)) {}

Dataflow::~Dataflow() = default;

void Dataflow::seed() {
  const Record row{1, {}, {}};
  for (const OperatorId id : graph_->order) {
    if (std::holds_alternative<delta::Seed>(graph_->workspace.plan.operators[id].node)) {
      graph_->operators[id]->accept(0, {&row, 1});
    }
  }
}

void Dataflow::push(OperatorId source, kernel::Oid partition, const kernel::Batch& batch, uint32_t begin,
                    uint32_t end, bool present) {
  graph_->at<Source>(source).push(partition, 0, batch, begin, end, present);
}

void Dataflow::retractPartition(OperatorId source, kernel::Oid partition) {
  for (Take* take : graph_->at<Source>(source).takes) take->retractPartition(partition);
}

void Dataflow::forgetColumn(OperatorId source, size_t position) {
  const ColumnId column = graph_->workspace.program.interfaces.at(source).tail.at(position);
  for (Take* take : graph_->at<Source>(source).takes) take->forgetColumn(column);
}

void Dataflow::reconcile(OperatorId source, kernel::Oid partition, const kernel::Batch& batch,
                         uint64_t round) {
  graph_->at<Source>(source).push(partition, round, batch, 0, batch.rows, /*present=*/true);
}

void Dataflow::finishReconcile(OperatorId source, uint64_t round) {
  for (Take* take : graph_->at<Source>(source).takes) take->finishReconcile(round);
}

void Dataflow::flush() {
  for (const OperatorId id : graph_->order) graph_->operators[id]->flush();
  for (const auto& op : graph_->operators) op->release();
  graph_->workspace.context.arena = {};
}

bool Dataflow::flushesEachTransaction() const {
  return graph_->netsBeforeTake;
}

void Dataflow::restoreGroup(OperatorId aggregate, std::string_view key, std::string_view state) {
  graph_->at<Aggregate>(aggregate).restore(key, state);
}

std::optional<uint64_t> Dataflow::rowsOut(OperatorId id) const {
  const auto fused = graph_->fused.find(id);
  if (fused == graph_->fused.end()) return graph_->operators.at(id)->rowsOut();
  return fused->second != nullptr ? std::optional(fused->second->rowsOut()) : std::nullopt;
}

uint64_t Dataflow::stateBytes(OperatorId id) const {
  const auto& node = graph_->workspace.plan.operators.at(id).node;
  if (std::holds_alternative<delta::Take>(node)) return 0;
  const auto* ledger = std::get_if<delta::Ledger>(&node);
  return graph_->workspace.store.approximateBytes(ledger != nullptr ? ledger->take : id);
}

}  // namespace domino::driver
