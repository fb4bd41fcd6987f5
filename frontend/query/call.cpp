#include "frontend/query/call.h"

#include <algorithm>

#include "frontend/query/keys.h"
#include "ir/function_table.h"
#include "ir/lower.h"

namespace domino::frontend::query {
namespace {

using AggregateKind = ir::AggregateFunction::Kind;

void checkSyntax(const ast::FunctionCall& call, Span span) {
  if (call.withinGroup) {
    refuse(span, fmt::format("a stream cannot use the ordered-set aggregate {}", call.name.name),
           "keep a count for each value in the stream, and compute it from those when you read");
  }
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

AggregateKind compiledKind(Context& context, const BoundCall& bound) {
  const ir::FunctionInfo& function = *bound.function;
  // The min and max of citext follow that type's own order, as the built-in ones do.
  const bool known =
      (function.schema == "pg_catalog" && function.oid < ir::kFirstUserOid) || function.extension == "citext";
  const ir::AggregateCall shape{0, function.name, function.arguments,
                                std::vector<ColumnId>(function.arguments.size())};
  if (const ir::AggregateFunction* compiled = known ? ir::findAggregate(shape) : nullptr)
    return compiled->kind;
  std::string types;
  for (const ExprPtr& argument : bound.call.arguments) {
    types += (types.empty() ? "" : ", ") + context.catalog.displayName(argument->type.oid);
  }
  const ir::Unsupported refusal = ir::unsupportedAggregate(function.name, types);
  refuse(bound.call.span, refusal.what(), refusal.hint);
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
  const ResolvedCall resolved = expressions.resolve(written.name, arguments);
  call.name = resolved.function->name;
  call.signature = resolved.function->arguments;
  for (const ExprPtr& argument : resolved.arguments)
    call.arguments.push_back(expressions.resolveUnknown(argument));
  if (resolved.function->kind == ir::FunctionInfo::Kind::Aggregate && arguments.empty() && !written.star) {
    fail(state::WrongObjectType, expression.span,
         fmt::format("{}(*) must be used to call a parameterless aggregate function", call.name));
  }
  for (const ast::SortItem& item : written.orderBy) {
    const ExprPtr key = expressions.resolveUnknown(block.bind(*item.value, block.clause));
    call.order.push_back({key, item.descending, item.nullsFirst, item.value->span});
  }
  if (call.distinct) sortDistinct(call, arguments);
  return {std::move(call), resolved.function, resolved.result};
}

void admitAggregate(Context& context, BoundCall& bound, bool sorted) {
  Call& call = bound.call;
  const AggregateKind kind = compiledKind(context, bound);
  if (kind == AggregateKind::Least || kind == AggregateKind::Greatest) {
    requireOrder(context, call.arguments.front(), call.span);
    call.distinct = false;
  }
  if (call.distinct) {
    for (const ExprPtr& argument : call.arguments) requireEquality(context, argument, call.span);
  }
  // SQL's any_value passes over NULLs, and the IR's does not.
  if (kind == AggregateKind::AnyValue)
    call.filter = ir::makeAnd({call.filter, ir::makeIsNotNull(call.arguments.front())});
  if (kind != AggregateKind::Ordered) {
    call.order.clear();
    return;
  }
  if (call.order.empty() && !sorted) {
    refuse(call.span,
           fmt::format("{} in a stream needs an ORDER BY: its result depends on the order of the rows",
                       call.name),
           "add an ORDER BY to the call, or to its window, that leaves no ties between different values");
  }
  for (const SortedValue& key : call.order) requireOrder(context, key.value, key.span);
  if (call.name == "jsonb_agg" && call.arguments.front()->type.base != kernel::oid::Jsonb) {
    call.arguments = {
        context.expressions.applyFunction({"pg_catalog", "to_jsonb", call.span}, call.arguments)};
  }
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
         same(a.arguments, b.arguments) && same(a.filter, b.filter) && same(a.order, b.order);
}

ir::AggregateCall lowerCall(const Call& call, Projection& operands) {
  ir::AggregateCall lowered{
      .result = call.result, .name = call.name, .signature = call.signature, .distinct = call.distinct};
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
