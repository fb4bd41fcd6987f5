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
  if (limit.withTies && !ordering.limit) {
    fail(state::InvalidLimit, limit.keyword, "row count cannot be null in FETCH FIRST ... WITH TIES clause");
  }
}

void bindDistinctOn(Block& block, const ast::SelectCore& core, Ordering& ordering) {
  for (const ast::ExprPtr& item : core.distinctOn) {
    const size_t target = findTarget(block, *item, {"DISTINCT ON", true, true, true});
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
void checkKeys(Block& block, const Ordering& ordering) {
  const size_t firstUsed = cutsRows(ordering)            ? 0
                           : ordering.distinctOn.empty() ? ordering.keys.size()
                                                         : ordering.distinctOn.size();
  for (size_t i = 0; i < ordering.keys.size(); ++i) {
    const Target& target = block.targets[ordering.keys[i].target];
    (i < firstUsed ? requireServerOrder : requireOrder)(block.context, target.value, target.span);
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
  block.order = {};
  block.relation = ir::makeRelation(std::move(groups));
}

/// Gives these targets columns. The others are computed later, so that a row that is cut off raises no error.
std::vector<ColumnId> computeTargets(Block& block, const std::vector<size_t>& targets) {
  Projection values(block.context, block.relation);
  std::vector<ColumnId> ids;
  for (const size_t index : targets)
    ids.push_back(values.add(block.targets[index].value, block.targets[index].name));
  for (size_t i = 0; i < ids.size(); ++i) block.targets[targets[i]].value = block.context.reference(ids[i]);
  block.relation = values.withInput();
  return ids;
}

std::vector<ir::SortKey> computeKeys(Block& block, const Ordering& ordering) {
  std::vector<size_t> targets;
  for (const SortedTarget& key : ordering.keys) targets.push_back(key.target);
  std::vector<ir::SortKey> keys;
  for (const ColumnId id : computeTargets(block, targets))
    keys.push_back({id, ordering.keys[keys.size()].descending, ordering.keys[keys.size()].nullsFirst});
  return keys;
}

/// Rows that tie keep the order in which they came.
std::vector<ir::SortKey> withInputOrder(Block& block, std::vector<ir::SortKey> keys) {
  for (const ir::SortKey& key : usableKeys(block.context, block.order, keys.empty(),
                                           block.targets.empty() ? Span{} : block.targets.front().span)) {
    if (std::ranges::count(keys, key.column, &ir::SortKey::column) == 0) keys.push_back(key);
  }
  return keys;
}

void applyDistinctOn(Block& block, const Ordering& ordering) {
  // Under an ORDER BY, the server expands the sets after this, unless it sorts by one.
  const auto isSet = [&](size_t target) { return block.setIn(block.targets[target].value).has_value(); };
  if (ordering.keys.empty() || std::ranges::any_of(ordering.distinctOn, isSet) ||
      std::ranges::any_of(ordering.keys, isSet, &SortedTarget::target)) {
    applySets(block);
  }
  std::vector<ir::SortKey> keys = computeKeys(block, ordering);
  const std::vector<ColumnId> partition = computeTargets(block, ordering.distinctOn);
  keys.erase(keys.begin(), keys.begin() + static_cast<ptrdiff_t>(std::min(keys.size(), partition.size())));
  if (keys.empty() && showsMoreThanKeys(block, ordering)) acceptAnyOrder(block, "DISTINCT ON");
  block.relation = ir::makeRelation(ir::TopN{block.relation, partition, withInputOrder(block, keys), 0, 1});
  // The server has sorted the rows to find the first of each.
  block.order = {};
  for (const ColumnId id : partition) block.order.keys.push_back({id});
}

void applyLimit(Block& block, const Ordering& ordering) {
  std::vector<ir::SortKey> keys = computeKeys(block, ordering);
  if (keys.empty()) acceptAnyOrder(block, "LIMIT");
  if (!ordering.withTies) keys = withInputOrder(block, std::move(keys));
  block.relation = ir::makeRelation(
      ir::TopN{block.relation, {}, keys, ordering.offset, ordering.limit, ordering.withTies});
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

void acceptAnyOrder(Block& block, std::string_view construct) {
  if (block.order.binds()) return;
  block.context.notice(
      fmt::format("no ORDER BY fixes the result of {}, so it may differ from PostgreSQL's", construct));
}

Ordering bindOrdering(Block& block, const ast::Select& query) {
  Ordering ordering;
  for (const ast::SortItem& item : query.orderBy) {
    const size_t target = findTarget(block, *item.value, {"ORDER BY", true, true, true});
    if (std::ranges::count(ordering.keys, target, &SortedTarget::target) > 0) continue;
    ordering.keys.push_back({target, item.descending, item.nullsFirst});
  }
  if (const auto* core = std::get_if<ast::SelectCore>(&query.body); core && core->distinct) {
    core->distinctOn.empty() ? checkDistinct(block, ordering) : bindDistinctOn(block, *core, ordering);
  }
  if (query.limit) bindLimit(block, *query.limit, ordering);
  checkKeys(block, ordering);
  return ordering;
}

Rows applyOrdering(Block& block, const Ordering& ordering, bool distinct) {
  const std::vector<Target> written = block.targets;
  if (!ordering.distinctOn.empty()) applyDistinctOn(block, ordering);
  applySets(block);
  if (distinct) applyDistinct(block);
  if (cutsRows(ordering)) applyLimit(block, ordering);
  Projection list(block.context, block.relation);
  Rows rows;
  for (size_t i = 0; i < block.outputs; ++i) {
    const Target& target = block.targets[i];
    const ColumnId id = list.add(block.context.expressions.resolveUnknown(target.value), target.name);
    rows.columns.push_back({target.name, id, written[i].value, target.span});
  }
  for (const SortedTarget& key : ordering.keys)
    rows.order.keys.push_back({list.add(block.targets[key.target].value), key.descending, key.nullsFirst});
  for (const ir::SortKey& key : block.order.keys)
    rows.order.keys.push_back(
        {list.add(block.context.reference(key.column)), key.descending, key.nullsFirst});
  rows.order.isWritten = !ordering.keys.empty() || block.order.isWritten;
  rows.order.isWhole = block.order.isWhole;
  rows.relation = list.alone();
  return rows;
}

}  // namespace domino::frontend::query
