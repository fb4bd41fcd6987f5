#include "ir/rewrite/predicates.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"
#include "ir/clock/terms.h"
#include "ir/function_table.h"
#include "ir/records.h"
#include "kernel/comparer.h"

namespace domino::ir {
namespace {

constexpr std::string_view kIdentical = "identical";

/// LIKE fails only on a pattern that ends in its escape character.
bool isSafeLike(const Call& call) {
  if (!call.name.ends_with("like") || call.arguments.size() != 2) return false;
  const auto* pattern = std::get_if<Constant>(&call.arguments[1]->node);
  return pattern && !pattern->text.ends_with('\\');
}

bool mayFailItself(const Expression& expression, const kernel::Settings& settings) {
  if (const auto* call = std::get_if<Call>(&expression.node)) {
    // A clock term's error is no row's.
    if (call->name == kIdentical || isClockTerm(expression)) return false;
    const Function* function = findFunction(expression, settings);
    return !function || (function->fallible && !isSafeLike(*call));
  }
  return std::holds_alternative<Raise>(expression.node) || std::holds_alternative<Subquery>(expression.node);
}

Type underCollation(Type type, const Collation& collation) {
  if (type.collation.oid == 0) return type;
  type.collation = collation;
  if (type.element) type.element = std::make_shared<const Type>(underCollation(*type.element, collation));
  return type;
}

ExprPtr both(const ExprPtr& guard, const ExprPtr& condition) {
  return makeAnd({guard, condition});
}

const Logical* asLogical(const Expression& expression, Logical::Kind kind) {
  const auto* logical = std::get_if<Logical>(&expression.node);
  return logical && logical->kind == kind ? logical : nullptr;
}

bool has(const std::vector<ExprPtr>& list, const ExprPtr& wanted) {
  return std::ranges::any_of(list, [&](const ExprPtr& each) { return equal(*each, *wanted); });
}

void factor(const Logical& either, const kernel::Settings& settings, std::vector<ExprPtr>& result) {
  std::vector<ExprPtr> common = conjuncts(either.operands.front());
  std::erase_if(common, [&](const ExprPtr& each) { return isFallible(*each, settings); });
  for (const ExprPtr& branch : either.operands) {
    const std::vector<ExprPtr> parts = conjuncts(branch);
    std::erase_if(common, [&](const ExprPtr& each) { return !has(parts, each); });
  }
  std::vector<ExprPtr> branches;
  for (const ExprPtr& branch : either.operands) {
    std::vector<ExprPtr> parts = conjuncts(branch);
    std::erase_if(parts, [&](const ExprPtr& each) { return has(common, each); });
    branches.push_back(makeAnd(parts));
  }
  result.insert(result.end(), common.begin(), common.end());
  result.push_back(makeOr(branches));
}

}  // namespace

bool isSubset(const ColumnSet& part, const ColumnSet& whole) {
  return std::ranges::all_of(part, [&](ColumnId id) { return whole.contains(id); });
}

bool intersects(const ColumnSet& a, const ColumnSet& b) {
  return std::ranges::any_of(a, [&](ColumnId id) { return b.contains(id); });
}

bool isFallible(const Expression& expression, const kernel::Settings& settings) {
  return contains(expression, [&](const Expression& part) { return mayFailItself(part, settings); });
}

bool isLikelyToFail(const Expression& expression, const kernel::Settings& settings) {
  return contains(expression, [&](const Expression& part) {
    const auto* call = std::get_if<Call>(&part.node);
    const bool onlyOverflows =
        call && (call->name == "numeric_add" || call->name == "numeric_sub" || call->name == "numeric_mul");
    return !onlyOverflows && mayFailItself(part, settings);
  });
}

bool isTimeTest(const Expression& test, const kernel::Settings& settings) {
  return readsClock(test) && !contains(test, [&](const Expression& part) {
           const auto* call = std::get_if<Call>(&part.node);
           return mayFailItself(part, settings) && !(call && isArithmetic(*call));
         });
}

bool Equation::isFallible(const kernel::Settings& settings) const {
  return ir::isFallible(*left, settings) || ir::isFallible(*right, settings);
}

std::optional<Equation> asEquation(const Expression& expression) {
  const auto* call = std::get_if<Call>(&expression.node);
  if (!call || call->arguments.size() != 2) return std::nullopt;
  const ExprPtr& left = call->arguments[0];
  const ExprPtr& right = call->arguments[1];
  if (call->name == kIdentical) return Equation{left, right, true};
  if (!call->isEquality || left->type.family != right->type.family) return std::nullopt;
  if (left->type.base != right->type.base && left->type.family != kernel::Family::Text) return std::nullopt;
  if (isAnonymous(left->type) && !kernel::areAlike(left->type, right->type)) return std::nullopt;
  const Type type = underCollation(left->type, call->collation);
  if (!kernel::hasEquality(type)) return std::nullopt;
  return Equation{withType(left, type), withType(right, underCollation(right->type, call->collation))};
}

std::optional<Equation> asEquation(const Expression& expression, const ColumnSet& left,
                                   const ColumnSet& right) {
  std::optional<Equation> equation = asEquation(expression);
  if (!equation) return std::nullopt;
  const ColumnSet first = usedColumns(*equation->left);
  const ColumnSet second = usedColumns(*equation->right);
  if (first.empty() || second.empty()) return std::nullopt;
  if (isSubset(first, left) && isSubset(second, right)) return equation;
  if (!isSubset(first, right) || !isSubset(second, left)) return std::nullopt;
  std::swap(equation->left, equation->right);
  return equation;
}

ColumnSet fallibleKeyColumns(const Expression& test, const kernel::Settings& settings) {
  const std::optional<Equation> equation = asEquation(test);
  ColumnSet columns;
  if (!equation) return columns;
  for (const ExprPtr& side : {equation->left, equation->right}) {
    if (isFallible(*side, settings)) columns.merge(usedColumns(*side));
  }
  return columns;
}

std::string_view comparisonOf(const Call& call, std::initializer_list<std::string_view> types) {
  const std::string_view name = call.name;
  for (const std::string_view comparison : {"eq", "ne", "lt", "le", "gt", "ge"}) {
    if (name.ends_with(comparison) && std::ranges::count(types, name.substr(0, name.size() - 2)) > 0)
      return comparison;
  }
  return {};
}

ExprPtr makeIdentical(ExprPtr left, ExprPtr right) {
  return makeExpression(kernel::builtinType(kernel::oid::Bool),
                        Call{.name = std::string(kIdentical),
                             .arguments = {std::move(left), std::move(right)},
                             .spelling = "IS IDENTICAL TO",
                             .isOperator = true,
                             .strict = false});
}

ExprPtr guarded(const ExprPtr& guard, const ExprPtr& value) {
  return guard ? makeCase({{guard, value}}, nullConstant(value->type)) : value;
}

ExprPtr mapGuarded(const ExprPtr& expression, const ExprPtr& guard,
                   const std::function<ExprPtr(const ExprPtr&, const ExprPtr&)>& mapper) {
  const auto* choice = std::get_if<Case>(&expression->node);
  ExprPtr reached = guard;
  ExprPtr condition;  // Of the CASE branch whose result comes next.
  size_t position = 0;
  return mapChildren(expression, [&](const ExprPtr& child) {
    if (condition) {
      ExprPtr result = mapper(child, both(reached, condition));
      reached = both(reached, makeNot(std::exchange(condition, nullptr)));
      return result;
    }
    ExprPtr mapped = mapper(child, reached);
    if (choice) {
      if (position++ < choice->branches.size()) condition = makeIsTrue(mapped);
    } else if (std::holds_alternative<Coalesce>(expression->node)) {
      reached = both(reached, makeIsNull(mapped));
    } else if (asLogical(*expression, Logical::Kind::And)) {
      reached = both(reached, makeCoalesce({mapped, booleanConstant(true)}));
    } else if (asLogical(*expression, Logical::Kind::Or)) {
      reached = both(reached, makeNot(makeIsTrue(mapped)));
    }
    return mapped;
  });
}

ColumnSet strictColumns(const Expression& expression) {
  if (const auto* column = std::get_if<ColumnRef>(&expression.node)) return {column->id};
  const auto* call = std::get_if<Call>(&expression.node);
  ColumnSet columns;
  if ((call && call->strict) || std::holds_alternative<Relabel>(expression.node) ||
      asLogical(expression, Logical::Kind::Not)) {
    for (const ExprPtr& child : children(expression)) columns.merge(strictColumns(*child));
  }
  return columns;
}

ColumnSet requiredColumns(const Expression& predicate) {
  ColumnSet columns;
  if (const Logical* all = asLogical(predicate, Logical::Kind::And)) {
    for (const ExprPtr& operand : all->operands) columns.merge(requiredColumns(*operand));
    return columns;
  }
  if (const Logical* either = asLogical(predicate, Logical::Kind::Or)) {
    columns = requiredColumns(*either->operands.front());
    for (size_t i = 1; i < either->operands.size(); ++i) {
      const ColumnSet other = requiredColumns(*either->operands[i]);
      std::erase_if(columns, [&](ColumnId id) { return !other.contains(id); });
    }
    return columns;
  }
  const Logical* negation = asLogical(predicate, Logical::Kind::Not);
  const auto* isNull = negation ? std::get_if<IsNull>(&negation->operands.front()->node) : nullptr;
  return strictColumns(isNull ? *isNull->input : predicate);
}

std::vector<ExprPtr> factoredConjuncts(const ExprPtr& predicate, const kernel::Settings& settings) {
  std::vector<ExprPtr> result;
  for (const ExprPtr& conjunct : conjuncts(predicate)) {
    if (const Logical* either = asLogical(*conjunct, Logical::Kind::Or)) {
      factor(*either, settings, result);
    } else {
      result.push_back(conjunct);
    }
  }
  return result;
}

ExprPtr withType(const ExprPtr& expression, const Type& type) {
  const Type& has = expression->type;
  const bool same =
      has.oid == type.oid && has.typmod == type.typmod && has.collation.oid == type.collation.oid;
  return same ? expression : makeExpression(type, Relabel{expression});
}

}  // namespace domino::ir
