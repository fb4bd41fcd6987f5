// Builds the aggregation of a grouped query.
#include <algorithm>

#include "frontend/query/call.h"

namespace domino::frontend::query {
namespace {

class Grouper {
 public:
  explicit Grouper(Block& block)
      : block_(block), context_(block.context), groups_(block.groups), operands_(context_, block.relation) {
    if (groups_.sets.empty()) groups_.sets.emplace_back();
    for (const size_t index : groups_.keys) {
      const Target& target = block.targets[index];
      const ColumnId input = operands_.add(target.value, target.name);
      const ir::ColumnInfo column = context_.columns[input];
      const ColumnId output = groups_.sets.size() == 1 ? input : context_.addColumn(column.name, column.type);
      keys_.push_back({index, target.value, input, output});
    }
    for (const Call& call : groups_.aggregates) calls_.push_back(lowerCall(call, operands_));
  }

  /// A constant is a key only where it was named as one: elsewhere, no grouping set makes it NULL.
  ExprPtr overGroups(size_t target) {
    const auto key = std::ranges::find(keys_, target, &Key::target);
    return key == keys_.end() ? overGroups(block_.targets[target].value) : context_.reference(key->output);
  }

  ExprPtr overGroups(const ExprPtr& value) {
    if (!value || std::holds_alternative<ir::Constant>(value->node)) return value;
    if (const Key* key = findKey(value)) return context_.reference(key->output);
    if (const auto id = columnOf(value); id && block_.origins.contains(*id)) {
      return dependent(
          value, "column \"{}.{}\" must appear in the GROUP BY clause or be used in an aggregate function");
    }
    ExprPtr mapped = ir::mapChildren(value, [&](const ExprPtr& child) { return overGroups(child); });
    if (!std::holds_alternative<ir::Subquery>(value->node)) return mapped;
    ir::Subquery inner = std::get<ir::Subquery>(mapped->node);
    inner.query = withKeys(inner.query);
    mapped = ir::makeExpression(value->type, inner);
    ir::Substitution correlation;
    for (const ColumnId id : ir::freeColumns(*inner.query)) {
      if (!block_.origins.contains(id)) continue;
      const ExprPtr column = context_.reference(id);
      const Key* key = findKey(column);
      correlation[id] = key ? context_.reference(key->output)
                            : dependent(column, "subquery uses ungrouped column \"{}.{}\" from outer query");
    }
    return ir::substitute(mapped, correlation);
  }

  RelationPtr build() {
    const RelationPtr input = operands_.withInput();
    const std::vector<std::vector<size_t>>& sets = groups_.sets;
    if (sets.size() == 1 && groups_.tests.empty()) return aggregate(input, sets.front());
    context_.grow((sets.size() - 1) * (context_.size - block_.sizeAtStart),
                  block_.targets.empty() ? Span{} : block_.targets.front().span);
    RelationPtr all = padded(input, sets.front());
    const std::vector<ColumnId> columns = ir::outputColumns(*all);
    for (size_t i = 1; i < sets.size(); ++i) {
      all = ir::makeRelation(ir::SetOperation{
          ir::SetOperation::Kind::Union, true, {all, columns}, {padded(input, sets[i]), columns}, columns});
    }
    return all;
  }

 private:
  struct Key {
    size_t target;
    ExprPtr value;
    ColumnId input;
    ColumnId output;  ///< NULL in the grouping sets that leave the key out.
  };

  /// Of several keys with that value, PostgreSQL takes the first in the select list.
  const Key* findKey(const ExprPtr& value) const {
    const Key* first = nullptr;
    for (const Key& key : keys_) {
      if ((!first || key.target < first->target) && same(key.value, value)) first = &key;
    }
    return first;
  }

  /// A function's body has its arguments in it, which may be keys that are no plain columns.
  RelationPtr withKeys(const RelationPtr& relation) const {
    const ir::ExpressionMapper replace = [&](const ExprPtr& part) {
      const Key* key = columnOf(part) || ir::usedColumns(*part).empty() ? nullptr : findKey(part);
      return key ? context_.reference(key->output) : ir::mapChildren(part, replace);
    };
    return ir::mapExpressions(
        ir::mapNested(relation, [&](const RelationPtr& input) { return withKeys(input); }), replace);
  }

  bool inEverySet(ColumnId column) const {
    return std::ranges::any_of(keys_, [&](const Key& key) {
      return same(key.value, context_.reference(column)) &&
             std::ranges::all_of(groups_.sets, [&](const auto& set) { return has(set, key); });
    });
  }

  static bool has(const std::vector<size_t>& set, const Key& key) {
    return std::ranges::binary_search(set, key.target);
  }

  /// A column that is no key has one value in a group if its table's primary key is among the keys.
  ExprPtr dependent(const ExprPtr& column, std::string_view messageIfNot) {
    const ColumnId id = *columnOf(column);
    const Block::Origin& origin = block_.origins.at(id);
    const std::vector<ColumnId>& primaryKey = origin.range->primaryKey;
    if (primaryKey.empty() ||
        !std::ranges::all_of(primaryKey, [&](ColumnId part) { return inEverySet(part); })) {
      const std::string table = origin.range->name.empty() ? "unnamed_subquery" : origin.range->name;
      fail(state::Grouping, block_.placeOf(column),
           fmt::format(fmt::runtime(messageIfNot), table, origin.name),
           "add it to GROUP BY, or aggregate it");
    }
    const auto [known, isNew] = dependents_.try_emplace(id);
    if (isNew) {
      known->second = context_.addColumn(origin.name, column->type);
      calls_.push_back({known->second, "any_value", {kernel::oid::AnyElement}, {id}});
    }
    return context_.reference(known->second);
  }

  RelationPtr aggregate(const RelationPtr& input, const std::vector<size_t>& set) const {
    ir::Aggregate node{input, {}, calls_};
    for (const Key& key : keys_) {
      if (has(set, key) && std::ranges::count(node.keys, key.input) == 0) node.keys.push_back(key.input);
    }
    return ir::makeRelation(std::move(node));
  }

  /// One bit for each argument that the set leaves out.
  int32_t mask(const GroupingTest& test, const std::vector<size_t>& set) const {
    int32_t bits = 0;
    for (const ExprPtr& argument : test.arguments) {
      // Here it takes the first in GROUP BY.
      const auto key =
          std::ranges::find_if(keys_, [&](const Key& known) { return same(known.value, argument); });
      if (key == keys_.end()) {
        fail(state::Grouping, test.span,
             "arguments to GROUPING must be grouping expressions of the associated query level");
      }
      bits = bits << 1 | (has(set, *key) ? 0 : 1);
    }
    return bits;
  }

  /// One set's groups, with the columns that all sets share.
  RelationPtr padded(const RelationPtr& input, const std::vector<size_t>& set) const {
    ir::Project project{aggregate(input, set), {}};
    for (const Key& key : keys_) {
      if (std::ranges::count(project.columns, key.output, &ir::Assignment::column) > 0) continue;
      project.columns.push_back(
          {key.output, has(set, key) ? context_.reference(key.input) : ir::nullConstant(key.value->type)});
    }
    for (const ir::AggregateCall& call : calls_)
      project.columns.push_back({call.result, context_.reference(call.result)});
    for (const GroupingTest& test : groups_.tests)
      project.columns.push_back({test.result, ir::int4Constant(mask(test, set))});
    return ir::makeRelation(std::move(project));
  }

  Block& block_;
  Context& context_;
  Grouping& groups_;
  Projection operands_;
  std::vector<Key> keys_;
  std::vector<ir::AggregateCall> calls_;
  std::map<ColumnId, ColumnId> dependents_;
};

}  // namespace

void applyGrouping(Block& block) {
  std::vector<ExprPtr> keys;
  for (const size_t key : block.groups.keys) keys.push_back(block.targets[key].value);
  applySets(block, keys);
  // Those that are left come after the grouping.
  for (const SelectedSet& set : block.sets) block.origins.erase(set.result);
  block.order = {};
  Grouper grouper(block);
  const auto rewrite = [&](ExprPtr& value) { value = grouper.overGroups(value); };
  for (size_t i = 0; i < block.targets.size(); ++i) block.targets[i].value = grouper.overGroups(i);
  for (auto& [call, window] : block.windowCalls) {
    for (ExprPtr& argument : call.arguments) rewrite(argument);
    for (ExprPtr& key : window.partition) rewrite(key);
    for (SortedValue& key : window.order) rewrite(key.value);
    for (ExprPtr* value : {&call.filter, &window.startLimit, &window.endLimit}) rewrite(*value);
  }
  for (SelectedSet& set : block.sets) {
    for (ExprPtr& argument : set.call.resolved.arguments) rewrite(argument);
  }
  rewrite(block.groups.having);
  block.relation = grouper.build();
  if (block.groups.having) block.relation = ir::makeRelation(ir::Filter{block.relation, block.groups.having});
}

}  // namespace domino::frontend::query
