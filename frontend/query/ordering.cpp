#include <algorithm>

#include "frontend/query/block.h"
#include "frontend/query/keys.h"

namespace domino::frontend::query {
namespace {

/// Whether it matters which row of a DISTINCT ON group is kept.
bool showsMoreThanKeys(const Block& block, const Ordering& ordering) {
  for (size_t i = 0; i < block.outputs; ++i) {
    if (std::ranges::count(ordering.distinctOn, i) == 0) return true;
  }
  return false;
}

std::optional<int64_t> bindCount(Block& block, const ast::ExprPtr& written, std::string_view clause,
                                 std::string_view stateIfNegative) {
  if (!written) return std::nullopt;
  const std::optional<int64_t> count = bindConstantInteger(block, *written, {clause}, clause);
  if (count && *count < 0)
    fail(stateIfNegative, written->span, fmt::format("{} must not be negative", clause));
  return count;
}

void bindLimit(Block& block, const ast::Limit& limit, Ordering& ordering) {
  ordering.offset = bindCount(block, limit.offset, "OFFSET", state::InvalidOffset).value_or(0);
  ordering.limit = bindCount(block, limit.count, "LIMIT", state::InvalidLimit);
  ordering.withTies = limit.withTies;
  if (limit.withTies && ordering.keys.empty()) {
    fail(state::Syntax, limit.keyword, "WITH TIES cannot be specified without ORDER BY clause");
  }
  if (limit.withTies && !ordering.limit) {
    fail(state::InvalidLimit, limit.keyword, "row count cannot be null in FETCH FIRST ... WITH TIES clause");
  }
}

void bindDistinctOn(Block& block, const ast::SelectCore& core, Ordering& ordering) {
  for (const ast::ExprPtr& item : core.distinctOn) {
    const size_t target = findTarget(block, *item, {"DISTINCT ON", true, true});
    requireEquality(block.context, block.targets[target].value, item->span);
    if (std::ranges::count(ordering.distinctOn, target) == 0) ordering.distinctOn.push_back(target);
  }
  const size_t leading = std::min(ordering.keys.size(), ordering.distinctOn.size());
  for (size_t i = 0; i < leading; ++i) {
    if (std::ranges::count(ordering.distinctOn, ordering.keys[i].target) > 0) continue;
    fail(state::InvalidColumnReference, core.distinctOn.front()->span,
         "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
  }
}

void checkDistinct(Block& block, const Ordering& ordering) {
  for (const SortedTarget& key : ordering.keys) {
    if (key.target < block.outputs) continue;
    fail(state::InvalidColumnReference, block.targets[key.target].span,
         "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
  }
  for (size_t i = 0; i < block.outputs; ++i) {
    Target& target = block.targets[i];
    target.value = block.context.expressions.resolveUnknown(target.value);
    requireEquality(block.context, target.value, target.span);
  }
}

bool cutsRows(const Ordering& ordering) {
  return ordering.limit || ordering.offset > 0;
}

/// The keys that decide which rows stay: those of DISTINCT ON do so only through LIMIT.
void checkKeys(Block& block, const ast::Select& query, const Ordering& ordering) {
  const size_t firstUsed = cutsRows(ordering)            ? 0
                           : ordering.distinctOn.empty() ? ordering.keys.size()
                                                         : ordering.distinctOn.size();
  for (size_t i = 0; i < ordering.keys.size(); ++i) {
    const Target& target = block.targets[ordering.keys[i].target];
    (i < firstUsed ? requireServerOrder : requireOrder)(block.context, target.value, target.span);
  }
  if (!ordering.keys.empty() && !cutsRows(ordering) && ordering.distinctOn.empty()) {
    block.context.notice("ORDER BY without LIMIT is dropped: the rows of a stream have no order");
  }
  if (cutsRows(ordering) && ordering.keys.empty()) acceptAnyOrder(block, "LIMIT", query.limit->keyword);
  if (!ordering.distinctOn.empty() && ordering.keys.size() <= ordering.distinctOn.size() &&
      showsMoreThanKeys(block, ordering)) {
    acceptAnyOrder(block, "DISTINCT ON", *std::get<ast::SelectCore>(query.body).distinct);
  }
}

void applyDistinct(Block& block) {
  Projection values(block.context, block.relation);
  ir::Aggregate groups;
  for (size_t i = 0; i < block.outputs; ++i) {
    Target& target = block.targets[i];
    const ColumnId id = values.add(target.value, target.name);
    if (std::ranges::count(groups.keys, id) == 0) groups.keys.push_back(id);
    target.value = block.context.reference(id);
  }
  groups.input = values.withInput();
  block.relation = ir::makeRelation(std::move(groups));
}

/// Only the keys are computed below it, so that a row that is cut off raises no other error.
void applyTopN(Block& block, const Ordering& ordering) {
  Projection keys(block.context, block.relation);
  std::vector<std::pair<size_t, ColumnId>> computed;
  const auto columnFor = [&](size_t index) {
    const Target& target = block.targets[index];
    const ColumnId id = keys.add(target.value, target.name);
    computed.emplace_back(index, id);
    return id;
  };
  std::vector<ir::SortKey> order;
  for (const SortedTarget& key : ordering.keys)
    order.push_back({columnFor(key.target), key.descending, key.nullsFirst});
  std::vector<ColumnId> partition;
  for (const size_t target : ordering.distinctOn) partition.push_back(columnFor(target));
  for (const auto& [target, id] : computed) block.targets[target].value = block.context.reference(id);

  block.relation = keys.withInput();
  if (!partition.empty()) {
    const auto rest = order.begin() + static_cast<ptrdiff_t>(std::min(order.size(), partition.size()));
    block.relation = ir::makeRelation(ir::TopN{block.relation, partition, {rest, order.end()}, 0, 1});
  }
  if (cutsRows(ordering)) {
    block.relation = ir::makeRelation(
        ir::TopN{block.relation, {}, order, ordering.offset, ordering.limit, ordering.withTies});
  }
}

}  // namespace

std::optional<int64_t> bindConstantInteger(Block& block, const ast::Expr& written, Clause clause,
                                           std::string_view construct) {
  ExpressionBinder& expressions = block.context.expressions;
  const ExprPtr value =
      expressions.coerce(block.bind(written, clause), kernel::builtinType(kernel::oid::Int8),
                         ir::CastInfo::Context::Assignment, construct, written.span);
  const ir::ColumnSet used = ir::usedColumns(*value);
  if (std::ranges::any_of(used, [&](ColumnId id) { return block.origins.contains(id); })) {
    fail(state::InvalidColumnReference, written.span,
         fmt::format("argument of {} must not contain variables", construct));
  }
  if (!used.empty() || ir::hasSubquery(*value)) {
    refuse(written.span, fmt::format("a stream needs a constant for {}", construct),
           "write a number, or compare row_number() with the value");
  }
  return expressions.constantInteger(value, construct, written.span);
}

void acceptAnyOrder(Block& block, std::string_view construct, Span span) {
  if (block.readsSortedRows) {
    refuse(span, fmt::format("{} in a stream cannot rely on the order of a subquery", construct),
           fmt::format("give {} an ORDER BY of its own", construct));
  }
  block.context.notice(
      fmt::format("no ORDER BY fixes the result of {}, so it may differ from PostgreSQL's", construct));
}

Ordering bindOrdering(Block& block, const ast::Select& query) {
  Ordering ordering;
  for (const ast::SortItem& item : query.orderBy) {
    const size_t target = findTarget(block, *item.value, {"ORDER BY", true, true});
    if (std::ranges::count(ordering.keys, target, &SortedTarget::target) > 0) continue;
    ordering.keys.push_back({target, item.descending, item.nullsFirst});
  }
  if (const auto* core = std::get_if<ast::SelectCore>(&query.body); core && core->distinct) {
    core->distinctOn.empty() ? checkDistinct(block, ordering) : bindDistinctOn(block, *core, ordering);
  }
  if (query.limit) bindLimit(block, *query.limit, ordering);
  checkKeys(block, query, ordering);
  return ordering;
}

Rows applyOrdering(Block& block, const Ordering& ordering, bool distinct) {
  const std::vector<Target> written = block.targets;
  if (distinct) applyDistinct(block);
  if (cutsRows(ordering) || !ordering.distinctOn.empty()) applyTopN(block, ordering);
  Projection list(block.context, block.relation);
  Rows rows;
  for (size_t i = 0; i < block.outputs; ++i) {
    const Target& target = block.targets[i];
    const ColumnId id = list.add(block.context.expressions.resolveUnknown(target.value), target.name);
    rows.columns.push_back({target.name, id, written[i].value, target.span});
  }
  rows.relation = list.alone();
  return rows;
}

}  // namespace domino::frontend::query
