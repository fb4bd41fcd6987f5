#include "frontend/query/call.h"

#include <algorithm>

namespace domino::frontend::query {
namespace {

void checkSyntax(const ast::FunctionCall& call, Span span) {
  if (call.variadic || !call.argumentNames.empty()) {
    refuse(span, "a stream cannot pass named or VARIADIC arguments to an aggregate or a window function",
           "pass them by position");
  }
}

/// With DISTINCT, PostgreSQL sorts by the arguments after any keys that were written.
void sortDistinct(Call& call, const std::vector<ExprPtr>& written) {
  for (SortedValue& key : call.order) {
    size_t i = 0;
    while (i < written.size() && !same(key.value, written[i]) && !same(key.value, call.arguments[i])) ++i;
    if (i == written.size()) {
      fail(state::InvalidColumnReference, key.span,
           "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
    }
    key.value = call.arguments[i];
  }
  for (const ExprPtr& argument : call.arguments) {
    if (std::holds_alternative<ir::Constant>(argument->node) && argument != call.arguments.front()) continue;
    if (std::ranges::any_of(call.order, [&](const SortedValue& key) { return same(key.value, argument); }))
      continue;
    call.order.push_back({argument, false, false, call.span});
  }
}

/// `written` are all the arguments before they were cast.
void separateDirect(ExpressionBinder& expressions, BoundCall& bound, std::vector<ExprPtr> written) {
  Call& call = bound.call;
  const size_t keys = call.order.size();
  // A hypothetical row has a value for each key, and both take one type.
  if (bound.function->variadic == kernel::oid::Any && written.size() == 2 * keys) {
    for (size_t i = 0; i < keys; ++i) {
      std::vector<ExprPtr> pair{written[keys + i], written[i]};
      expressions.unify(pair, "WITHIN GROUP", call.span);
      call.arguments[keys + i] = pair[0];
      call.arguments[i] = pair[1];
    }
  }
  if (call.arguments.size() < keys)
    fail(state::WrongObjectType, call.span, call.name + " is not an ordered-set aggregate");
  const auto firstKey = call.arguments.end() - static_cast<ptrdiff_t>(keys);
  bound.direct.emplace(call.arguments.begin(), firstKey);
  call.arguments.erase(call.arguments.begin(), firstKey);
  for (size_t i = 0; i < keys; ++i) call.order[i].value = call.arguments[i];
}

ExprPtr guarded(const ExprPtr& value, const ExprPtr& filter) {
  if (!filter || columnOf(value) || std::holds_alternative<ir::Constant>(value->node)) return value;
  return ir::makeCase({{filter, value}}, ir::nullConstant(value->type));
}

}  // namespace

BoundCall bindCall(Block& block, const ast::Expr& expression) {
  ExpressionBinder& expressions = block.context.expressions;
  const auto& written = std::get<ast::FunctionCall>(expression.node);
  checkSyntax(written, expression.span);
  std::vector<ExprPtr> arguments;
  for (const ast::ExprPtr& argument : written.arguments)
    arguments.push_back(block.bind(*argument, block.clause));
  Call call{.distinct = written.distinct, .span = expression.span};
  if (written.filter) call.filter = block.bindCondition(*written.filter, {"FILTER"}, "FILTER");
  for (const ast::SortItem& item : written.orderBy) {
    const ExprPtr key = expressions.resolveUnknown(block.bind(*item.value, block.clause));
    call.order.push_back({key, item.descending, item.nullsFirst, item.value->span});
    if (written.withinGroup) arguments.push_back(key);
  }
  for (const ExprPtr& operand : operandsOf({.arguments = arguments, .order = call.order})) {
    if (const auto place = block.setIn(operand))
      fail(state::Unsupported, *place,
           "aggregate and window function calls cannot contain set-returning function calls");
  }
  const ResolvedCall resolved = expressions.resolve(written.name, arguments);
  call.name = resolved.function->name;
  call.signature = resolved.function->arguments;
  for (const ExprPtr& argument : resolved.arguments)
    call.arguments.push_back(expressions.resolveUnknown(argument));
  if (resolved.function->kind == ir::FunctionInfo::Kind::Aggregate && arguments.empty() && !written.star) {
    fail(state::WrongObjectType, expression.span,
         fmt::format("{}(*) must be used to call a parameterless aggregate function", call.name));
  }
  if (call.distinct) sortDistinct(call, arguments);
  BoundCall bound{std::move(call), resolved.function, resolved.result};
  if (written.withinGroup) separateDirect(expressions, bound, arguments);
  return bound;
}

std::vector<ExprPtr> operandsOf(const Call& call) {
  std::vector<ExprPtr> operands = call.arguments;
  for (const SortedValue& key : call.order) operands.push_back(key.value);
  if (call.filter) operands.push_back(call.filter);
  return operands;
}

bool same(const ExprPtr& a, const ExprPtr& b) {
  return a && b ? ir::equal(*a, *b) : a == b;
}

bool same(const std::vector<ExprPtr>& a, const std::vector<ExprPtr>& b) {
  return std::ranges::equal(a, b, [](const ExprPtr& x, const ExprPtr& y) { return same(x, y); });
}

bool same(const std::vector<SortedValue>& a, const std::vector<SortedValue>& b) {
  return std::ranges::equal(a, b, [](const SortedValue& x, const SortedValue& y) {
    return x.descending == y.descending && x.nullsFirst == y.nullsFirst && same(x.value, y.value);
  });
}

bool same(const Call& a, const Call& b) {
  return a.name == b.name && a.signature == b.signature && a.distinct == b.distinct &&
         a.fraction == b.fraction && same(a.arguments, b.arguments) && same(a.filter, b.filter) &&
         same(a.order, b.order);
}

ir::AggregateCall lowerCall(const Call& call, Projection& operands) {
  ir::AggregateCall lowered{.result = call.result,
                            .name = call.name,
                            .signature = call.signature,
                            .distinct = call.distinct,
                            .fraction = call.fraction};
  if (call.filter) lowered.filter = operands.add(call.filter, "filter");
  for (const ExprPtr& argument : call.arguments) {
    lowered.arguments.push_back(operands.add(guarded(argument, call.filter)));
  }
  for (const SortedValue& key : call.order) {
    lowered.order.push_back({operands.add(guarded(key.value, call.filter)), key.descending, key.nullsFirst});
  }
  return lowered;
}

}  // namespace domino::frontend::query
