#include "codegen/stage.h"

#include <algorithm>

#include "codegen/expression.h"
#include "codegen/operators/accumulation.h"
#include "codegen/record_loop.h"
#include "ir/traits.h"
#include "ir/walk.h"

namespace domino::codegen {

namespace {

/// Nothing for an operator that stands between stages.
std::optional<OperatorId> fusableInput(const delta::Plan& plan, OperatorId id) {
  const delta::Operator& op = plan.operators[id];
  return delta::traitsOf(op).isFused ? std::optional(delta::inputs(op).front()) : std::nullopt;
}

/// The stage's consumer, if that is an aggregate with recent groups.
const delta::Aggregate* absorberOf(const delta::Plan& plan, const Stage& stage) {
  if (stage.consumer == plan.operators.size()) return nullptr;
  const auto* aggregate = std::get_if<delta::Aggregate>(&plan.operators[stage.consumer].node);
  return aggregate != nullptr && AggregateLayout(plan, *aggregate).absorbs ? aggregate : nullptr;
}

class StageWriter {
 public:
  StageWriter(Emitter& e, const delta::Plan& plan, bool isPlain, std::vector<LinkSpec>& specs)
      : e_(e), plan_(plan), isPlain_(isPlain), links_(e, specs), loop_(e) {}

  void emit(const Stage& stage, const Interface& producer, const Intake& intake) {
    Row row = read(stage.producer, producer, loop_.index());
    for (const OperatorId id : stage.fused) apply(id, row);
    if (const delta::Aggregate* aggregate = absorberOf(plan_, stage))
      emitAbsorption(e_, *aggregate, AggregateLayout(plan_, *aggregate), links_, row, loop_.skip());
    std::vector<RowWriter::Field> keyFields;
    for (const KeyPart& part : intake.key) keyFields.push_back(keyField(part, row));
    const RowWriter::Written key = loop_.encode(row, keyFields);
    const RowWriter::Written rest =
        loop_.encode(row, std::vector<RowWriter::Field>(intake.row.begin(), intake.row.end()));
    loop_.close(intake.negate ? -row.weight() : row.weight(), key, rest, links_.allocates());
  }

 private:
  Row read(OperatorId id, const Interface& producer, Value index) {
    if (!std::holds_alternative<delta::Source>(plan_.operators[id].node)) {
      return Row::ofRecord(e_, plan_, producer.head, producer.tail, index);
    }
    Row row = Row::ofBatch(e_, plan_, producer.tail, index, isPlain_);
    e_.jumpIf(row.weight() == 0, loop_.skip(), {}, Odds::Rare);
    return row;
  }

  void apply(OperatorId id, Row& row) {
    const Label failure = e_.label("failure");
    const Label passed = e_.label("passed");
    Evaluator evaluator(e_, links_, row, plan_.settings, failure);
    if (const auto* filter = std::get_if<delta::Filter>(&plan_.operators[id].node)) {
      evaluator.require(filter->predicate, loop_.skip());
    } else {
      for (const auto& [column, value] : std::get<delta::Map>(plan_.operators[id].node).assignments) {
        if (const std::optional<ColumnId> original = ir::renamedColumn(*value)) {
          row.alias(column, *original);
        } else {
          row.set(column, evaluator.evaluate(value));
        }
      }
    }
    e_.jump(passed);
    e_.enter(failure);
    e_.jump(loop_.failed(), {e_.word(id)});
    e_.enter(passed);
  }

  RowWriter::Field keyField(const KeyPart& part, Row& row) {
    if (part.dropsNull) e_.jumpIf(row.get(part.column).null, loop_.skip());
    if (!part.equality) return part.column;
    const SqlValue value = row.get(part.column);
    Choice key(e_, value.rep);
    key.giveIf(value.null, value);
    return key.otherwise(links_.callKernel(KeyLink{*part.equality}, {&value, 1}, false, value.rep).value);
  }

  Emitter& e_;
  const delta::Plan& plan_;
  const bool isPlain_;
  Links links_;
  RecordLoop loop_;
};

}  // namespace

std::vector<Stage> cutIntoStages(const delta::Plan& plan, const std::vector<Interface>& interfaces) {
  const auto isFusable = [&](OperatorId id) { return id < plan.operators.size() && fusableInput(plan, id); };
  std::vector<size_t> consumers(interfaces.size());
  for (OperatorId id = 0; id < interfaces.size(); ++id) {
    for (const Intake& intake : interfaces[id].intakes) {
      ++consumers[isFusable(id) ? *fusableInput(plan, id) : intake.input];
    }
  }
  const auto isFused = [&](OperatorId id) { return isFusable(id) && consumers[id] <= 1; };

  std::vector<Stage> stages;
  for (OperatorId id = 0; id < interfaces.size(); ++id) {
    if (isFused(id)) continue;
    for (size_t port = 0; port < interfaces[id].intakes.size(); ++port) {
      Stage stage{.producer = interfaces[id].intakes[port].input, .consumer = id, .port = port};
      while (stage.producer == id || isFused(stage.producer)) {
        stage.fused.push_back(stage.producer);
        stage.producer = *fusableInput(plan, stage.producer);
      }
      std::reverse(stage.fused.begin(), stage.fused.end());
      stages.push_back(std::move(stage));
    }
  }
  return stages;
}

bool hasPlainLoop(const delta::Plan& plan, const Stage& stage) {
  return std::holds_alternative<delta::Source>(plan.operators[stage.producer].node) &&
         absorberOf(plan, stage) != nullptr;
}

void emitStage(Emitter& e, const delta::Plan& plan, const std::vector<Interface>& interfaces,
               const Stage& stage, bool isPlain, std::vector<LinkSpec>& links) {
  StageWriter(e, plan, isPlain, links)
      .emit(stage, interfaces[stage.producer], interfaces[stage.consumer].intakes[stage.port]);
}

}  // namespace domino::codegen
