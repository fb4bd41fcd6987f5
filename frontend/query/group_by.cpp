// Binds GROUP BY, aggregates and grouping().
#include <algorithm>
#include <set>

#include "frontend/query/call.h"
#include "frontend/query/keys.h"

namespace domino::frontend::query {
namespace {

using Set = std::set<size_t>;
using Sets = std::vector<Set>;

/// Each is an aggregation of its own, with its own state.
constexpr size_t kMaxGroupingSets = 64;
constexpr size_t kMaxGroupingArguments = 31;

void checkCount(size_t sets, Span span) {
  if (sets <= kMaxGroupingSets) return;
  refuse(span, fmt::format("a stream cannot have more than {} grouping sets", kMaxGroupingSets),
         "list those that you need in GROUPING SETS, or split them among streams");
}

size_t bindKey(Block& block, const ast::Expr& item) {
  const size_t target = findTarget(block, item, {.name = "GROUP BY", .allowsSets = true});
  const ExprPtr value = block.targets[target].value;
  if (const auto place = block.aggregateIn(value)) {
    fail(state::Grouping, *place, "aggregate functions are not allowed in GROUP BY");
  }
  if (const auto place = block.windowIn(value)) {
    fail(state::Windowing, *place, "window functions are not allowed in GROUP BY");
  }
  // Two targets of one value are two keys: a grouping set may have one and not the other.
  if (std::ranges::count(block.groups.keys, target) > 0) return target;
  requireEquality(block.context, value, item.span);
  block.groups.keys.push_back(target);
  return target;
}

/// The union of each of `left` with each of `right`.
Sets product(const Sets& left, const Sets& right, Span span) {
  checkCount(left.size() * right.size(), span);
  Sets sets;
  for (const Set& first : left) {
    for (const Set& second : right) sets.emplace_back(first).insert(second.begin(), second.end());
  }
  return sets;
}

Sets expand(Block& block, const ast::GroupItem& item) {
  using Kind = ast::GroupItem::Kind;
  Sets sets(item.kind == Kind::Sets ? 0 : 1);
  for (const ast::ExprPtr& key : item.expressions) sets.front().insert(bindKey(block, *key));
  for (const ast::GroupItem& part : item.items) {
    Sets inner = expand(block, part);
    if (item.kind == Kind::Cube) {
      inner.emplace_back();
      sets = product(sets, inner, item.span);
      continue;
    }
    if (item.kind == Kind::Rollup) inner = product({sets.back()}, inner, item.span);
    sets.insert(sets.end(), inner.begin(), inner.end());
    checkCount(sets.size(), item.span);
  }
  return sets;
}

}  // namespace

void bindGroupBy(Block& block, const ast::SelectCore& core) {
  if (core.groupBy.empty()) return;
  Sets sets(1);
  for (const ast::GroupItem& item : core.groupBy) sets = product(sets, expand(block, item), item.span);
  std::set<Set> seen;
  for (const Set& set : sets) {
    if (seen.insert(set).second || !core.groupDistinct)
      block.groups.sets.emplace_back(set.begin(), set.end());
  }
}

ExprPtr Block::aggregate(const ast::Expr& expression) {
  BoundCall bound = bindCall(*this, expression);
  const std::vector<ExprPtr> operands = operandsOf(bound.call);
  Block& owner = ownerOf(operands);
  for (const ExprPtr& operand : operands) {
    if (const auto place = owner.aggregateIn(operand)) {
      fail(state::Grouping, *place, "aggregate function calls cannot be nested");
    }
    if (const auto place = owner.windowIn(operand)) {
      fail(state::Grouping, *place, "aggregate function calls cannot contain window function calls");
    }
  }
  if (!owner.clause.allowsAggregates) {
    fail(state::Grouping, expression.span,
         fmt::format("aggregate functions are not allowed in {}", owner.clause.name));
  }
  return computeAggregate(
      context, std::move(bound), owner.order, false, [&](Call call, const ir::Type& type) {
        for (const Call& known : owner.groups.aggregates) {
          if (same(known, call)) return context.reference(known.result);
        }
        call.result = context.addColumn(call.name, type);
        return context.reference(owner.groups.aggregates.emplace_back(std::move(call)).result);
      });
}

ExprPtr Block::grouping(const ast::Expr& expression) {
  const auto& written = std::get<ast::SpecialCall>(expression.node);
  if (written.arguments.size() > kMaxGroupingArguments) {
    fail(state::TooManyArguments, expression.span, "GROUPING must have fewer than 32 arguments");
  }
  std::vector<ExprPtr> arguments;
  for (const ast::ExprPtr& argument : written.arguments) arguments.push_back(bind(*argument, clause));
  Block& owner = ownerOf(arguments);
  if (!owner.clause.allowsAggregates) {
    fail(state::Grouping, expression.span,
         fmt::format("grouping operations are not allowed in {}", owner.clause.name));
  }
  for (const GroupingTest& known : owner.groups.tests) {
    if (same(known.arguments, arguments)) return context.reference(known.result);
  }
  const ColumnId result = context.addColumn("grouping", kernel::builtinType(kernel::oid::Int4));
  owner.groups.tests.push_back({result, std::move(arguments), expression.span});
  return context.reference(result);
}

}  // namespace domino::frontend::query
