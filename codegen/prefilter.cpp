#include "codegen/prefilter.h"

#include <algorithm>

#include "codegen/arithmetic.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::codegen {

namespace {

using kernel::Column;
using kernel::Frame;
using kernel::kPrefilterRows;

/// A bit for each of the rows.
constexpr Machine kMask = Machine::I16;
static_assert(kPrefilterRows == 16);
/// Vector code is slow to compile, and all of it runs for every row.
constexpr int kMostNodes = 48;

/// Whether Prefilter can compute the expression. Each node takes one from `room`.
bool fits(const ir::Expression& expression, const kernel::Settings& settings, int& room) {
  const Rep rep = expression.type.rep();
  if (--room < 0 || !(isInteger(rep) || rep == Rep::Float32 || rep == Rep::Float64)) return false;
  const auto allFit = [&](std::span<const ir::ExprPtr> parts) {
    return std::ranges::all_of(parts, [&](const ir::ExprPtr& part) { return fits(*part, settings, room); });
  };
  if (const auto* call = std::get_if<ir::Call>(&expression.node)) {
    const ir::Function* function = ir::findFunction(expression, settings);
    return function != nullptr && function->inlined != ir::Inline::None && function->strict &&
           hasVectorShortcut(function->inlined, expression) && allFit(call->arguments);
  }
  if (const auto* logical = std::get_if<ir::Logical>(&expression.node)) return allFit(logical->operands);
  if (const auto* test = std::get_if<ir::IsNull>(&expression.node)) return allFit({&test->input, 1});
  if (const auto* relabel = std::get_if<ir::Relabel>(&expression.node)) return allFit({&relabel->input, 1});
  const auto* constant = std::get_if<ir::Constant>(&expression.node);
  return constant != nullptr ? constant->wire.has_value()
                             : std::holds_alternative<ir::ColumnRef>(expression.node);
}

/// Tests one group of rows.
class Prefilter {
 public:
  Prefilter(Emitter& e, const delta::Source& source, const kernel::Settings& settings, Value columns,
            Value group)
      : e_(e),
        source_(source),
        settings_(settings),
        columns_(columns),
        group_(group),
        undecided_(mask(false)) {}

  /// The rows that pass this term, and those that may fail in it or in an earlier one.
  Value keptBy(const ir::Expression& term) {
    const Rows rows = evaluate(term);
    return (rows.values & rows.valid) | undecided_;
  }

 private:
  struct Rows {
    Value values;  ///< A vector; but for a boolean, a mask.
    Value valid;
  };

  Value mask(bool bit) { return e_.number(kMask, bit ? -1 : 0); }

  Rows evaluate(const ir::Expression& expression) {
    const Rep rep = expression.type.rep();
    if (const auto* column = std::get_if<ir::ColumnRef>(&expression.node)) return load(column->id, rep);
    if (const auto* logical = std::get_if<ir::Logical>(&expression.node)) return combine(*logical);
    if (const auto* relabel = std::get_if<ir::Relabel>(&expression.node)) return evaluate(*relabel->input);
    if (const auto* test = std::get_if<ir::IsNull>(&expression.node))
      return {!evaluate(*test->input).valid, mask(true)};
    if (const auto* constant = std::get_if<ir::Constant>(&expression.node)) {
      const SqlValue value = SqlValue::constant(e_, rep, kernel::fromWire(rep, *constant->wire));
      return rowsOf(e_.repeat(value.low, kPrefilterRows), mask(true));
    }
    return compute(expression);
  }

  Rows rowsOf(Value vector, Value valid) {
    return {vector.type() == Machine::Bit ? e_.pack(vector, kMask) : vector, valid};
  }

  Rows load(ColumnId id, Rep rep) {
    const auto position =
        std::ranges::find(source_.columns, id, &ir::TableColumn::id) - source_.columns.begin();
    const Value column = columns_ + position * sizeof(Column);
    const Value address =
        e_.loadWord(column + offsetof(Column, values)) + group_ * (kPrefilterRows * sizeOf(rep));
    const Value values = rep == Rep::Bool ? e_.loadVector(Machine::I8, kPrefilterRows, address) != 0
                                          : e_.loadVector(machineOf(rep), kPrefilterRows, address);
    return rowsOf(values, e_.load(kMask, e_.loadWord(column + offsetof(Column, valid)) + group_ * 2));
  }

  Rows combine(const ir::Logical& logical) {
    if (logical.kind == ir::Logical::Kind::Not) {
      const Rows rows = evaluate(*logical.operands.front());
      return {!rows.values, rows.valid};
    }
    const bool isOr = logical.kind == ir::Logical::Kind::Or;
    Value decided = mask(false);
    Value allValid = mask(true);
    for (const ir::ExprPtr& operand : logical.operands) {
      const Rows rows = evaluate(*operand);
      decided = decided | (rows.valid & (isOr ? rows.values : !rows.values));
      allValid = allValid & rows.valid;
    }
    return {isOr ? decided : !decided, decided | allValid};
  }

  Rows compute(const ir::Expression& call) {
    std::vector<SqlValue> arguments;
    Value valid = mask(true);
    for (const ir::ExprPtr& argument : std::get<ir::Call>(call.node).arguments) {
      const Rows rows = evaluate(*argument);
      arguments.push_back(SqlValue::of(e_, argument->type.rep(), rows.values));
      valid = valid & rows.valid;
    }
    const Shortcut shortcut =
        emitShortcut(e_, ir::findFunction(call, settings_)->inlined, call, arguments).value();
    if (shortcut.missed) undecided_ = undecided_ | (e_.pack(*shortcut.missed, kMask) & valid);
    return rowsOf(shortcut.value.low, valid);
  }

  Emitter& e_;
  const delta::Source& source_;
  const kernel::Settings& settings_;
  const Value columns_;
  const Value group_;
  /// Rows for which a short way did not apply. Only the stage can tell their results and errors.
  Value undecided_;
};

}  // namespace

PrefilterTerms prefilterTerms(const delta::Plan& plan, const Stage& stage) {
  if (!std::holds_alternative<delta::Source>(plan.operators[stage.producer].node) || stage.fused.empty())
    return {};
  const auto* filter = std::get_if<delta::Filter>(&plan.operators[stage.fused.front()].node);
  if (filter == nullptr) return {};
  PrefilterTerms terms;
  int room = kMostNodes;
  for (const ir::ExprPtr& term : ir::conjuncts(filter->predicate)) {
    if (int left = room; fits(*term, plan.settings, left)) {
      terms.push_back(term);
      room = left;
    } else if (ir::isFallible(*term, plan.settings)) {
      break;  // A row that would have failed must not be struck out.
    }
  }
  return terms;
}

void emitPrefilter(Emitter& e, const delta::Plan& plan, const Stage& stage, const PrefilterTerms& terms) {
  const Value marks = e.loadWord(e.frame() + offsetof(Frame, marks));
  const Value columns = e.loadWord(e.frame() + offsetof(Frame, columns));
  const Label loop = e.label("rows", {Machine::I64});
  const Label done = e.label("done");
  e.jump(loop, {e.begin()});

  const Value group = e.enter(loop)[0];
  e.jumpIf(group >= e.end(), done);
  Prefilter prefilter(e, std::get<delta::Source>(plan.operators[stage.producer].node), plan.settings, columns,
                      group);
  Value left = e.load(kMask, marks + group * 2);
  for (const ir::ExprPtr& term : terms) left = left & prefilter.keptBy(*term);
  e.store(marks + group * 2, left);
  e.jump(loop, {group + 1});

  e.enter(done);
  e.leave(e.end());
}

}  // namespace domino::codegen
