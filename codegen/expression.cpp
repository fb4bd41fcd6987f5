#include "codegen/expression.h"

#include <stdexcept>

#include "codegen/arithmetic.h"
#include "kernel/wire.h"

namespace domino::codegen {

/// Evaluates an expression that is computed for certain. What is computed after it, up to the end of the
/// scope, lies on only some paths, and is then forgotten.
class Evaluator::Certain {
 public:
  Certain(Evaluator& evaluator, const ir::ExprPtr& expression) : known_(evaluator.known_) {
    evaluator.evaluate(expression);
    count_ = known_.size();
  }
  Certain(const Certain&) = delete;
  ~Certain() { known_.resize(count_); }

 private:
  Known& known_;
  size_t count_;
};

SqlValue Evaluator::evaluate(const ir::ExprPtr& expression) {
  for (const auto& [computed, value] : known_) {
    if (computed == expression.get()) return value;
  }
  const SqlValue value =
      std::visit([&](const auto& node) { return emit(*expression, node); }, expression->node);
  known_.emplace_back(expression.get(), value);
  return value;
}

void Evaluator::require(const ir::ExprPtr& predicate, const Label& otherwise) {
  const auto* logical = std::get_if<ir::Logical>(&predicate->node);
  if (logical != nullptr && logical->kind == ir::Logical::Kind::And) {
    for (const ir::ExprPtr& term : logical->operands) require(term, otherwise);
  } else {
    e_.jumpIf(!evaluate(predicate).isTrue(), otherwise);
  }
}

SqlValue Evaluator::emit(const ir::Expression&, const ir::ColumnRef& column) {
  return row_.get(column.id);
}

SqlValue Evaluator::emit(const ir::Expression& expression, const ir::Constant& constant) {
  const Rep rep = expression.type.rep();
  if (!constant.wire) return SqlValue::nullOf(e_, rep);
  return SqlValue::constant(e_, rep, kernel::fromWire(rep, *constant.wire));
}

SqlValue Evaluator::emit(const ir::Expression& expression, const ir::Call& call) {
  const ir::Function* function = ir::findFunction(expression, settings_);
  if (function == nullptr) {
    throw std::runtime_error(call.spelling + " was planned as compiled code, but cannot be compiled here");
  }
  std::vector<SqlValue> arguments;
  Value anyNull = e_.bit(false);
  for (const ir::ExprPtr& argument : call.arguments) {
    arguments.push_back(evaluate(argument));
    anyNull = anyNull | arguments.back().null;
  }
  if (!function->strict) return callKernel(*function, expression, arguments);

  const Rep rep = expression.type.rep();
  std::optional<Shortcut> shortcut = emitShortcut(e_, function->inlined, expression, arguments);
  if (!shortcut) {
    Choice result(e_, rep);
    result.giveIf(anyNull, SqlValue::nullOf(e_, rep));
    return result.otherwise(callKernel(*function, expression, arguments));
  }
  shortcut->value.null = anyNull;
  if (!shortcut->missed) return shortcut->value;

  Choice result(e_, rep);
  const Label longWay = e_.label("kernel");
  e_.jumpIf(*shortcut->missed & !anyNull, longWay, {}, Odds::Rare);
  result.give(shortcut->value);
  e_.enter(longWay);
  return result.otherwise(callKernel(*function, expression, arguments));
}

SqlValue Evaluator::callKernel(const ir::Function& function, const ir::Expression& call,
                               std::span<const SqlValue> arguments) {
  const Links::Outcome outcome =
      links_.callKernel(FunctionLink{&function, &call}, arguments, !function.strict, call.type.rep());
  e_.jumpIf(outcome.failed, failure_, {}, Odds::Rare);
  return outcome.value;
}

SqlValue Evaluator::emit(const ir::Expression&, const ir::Relabel& relabel) {
  return evaluate(relabel.input);
}

SqlValue Evaluator::emit(const ir::Expression&, const ir::Logical& logical) {
  if (logical.kind == ir::Logical::Kind::Not) {
    SqlValue value = evaluate(logical.operands.front());
    value.low = !value.low;
    return value;
  }
  const bool isOr = logical.kind == ir::Logical::Kind::Or;
  const Certain certain(*this, logical.operands.front());
  Choice result(e_, Rep::Bool);
  SqlValue undecided = SqlValue::of(e_, Rep::Bool, e_.bit(!isOr));
  for (const ir::ExprPtr& operand : logical.operands) {
    const SqlValue value = evaluate(operand);
    result.giveIf(isOr ? value.isTrue() : value.isFalse(), SqlValue::of(e_, Rep::Bool, e_.bit(isOr)));
    undecided.null = undecided.null | value.null;
  }
  return result.otherwise(undecided);
}

SqlValue Evaluator::emit(const ir::Expression&, const ir::IsNull& test) {
  return SqlValue::of(e_, Rep::Bool, evaluate(test.input).null);
}

SqlValue Evaluator::emit(const ir::Expression& expression, const ir::Case& choice) {
  if (choice.branches.empty()) return evaluate(choice.otherwise);
  const Certain certain(*this, choice.branches.front().condition);
  Choice result(e_, expression.type.rep());
  for (const ir::Case::Branch& branch : choice.branches) {
    const Certain condition(*this, branch.condition);
    const Label next = e_.label("else");
    e_.jumpIf(!evaluate(branch.condition).isTrue(), next);
    result.give(evaluate(branch.result));
    e_.enter(next);
  }
  return result.otherwise(evaluate(choice.otherwise));
}

SqlValue Evaluator::emit(const ir::Expression& expression, const ir::Coalesce& coalesce) {
  const Certain certain(*this, coalesce.operands.front());
  Choice result(e_, expression.type.rep());
  for (size_t i = 0; i + 1 < coalesce.operands.size(); ++i) {
    const SqlValue value = evaluate(coalesce.operands[i]);
    result.giveIf(!value.null, value);
  }
  return result.otherwise(evaluate(coalesce.operands.back()));
}

SqlValue Evaluator::emit(const ir::Expression& expression, const ir::Raise& raise) {
  e_.jumpIf(links_.callKernel(RaiseLink{&raise}, {}, false, Rep::Bool).failed, failure_);
  return SqlValue::nullOf(e_, expression.type.rep());
}

SqlValue Evaluator::emit(const ir::Expression&, const ir::Subquery&) {
  throw std::logic_error("a delta plan has a subquery");
}

}  // namespace domino::codegen
