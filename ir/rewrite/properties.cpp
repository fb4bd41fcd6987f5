#include "ir/rewrite/properties.h"

#include <algorithm>

#include "ir/clock/terms.h"
#include "ir/functions/window_functions.h"
#include "ir/one_of.h"
#include "ir/rewrite/predicates.h"

namespace domino::ir {
namespace {

using Keys = std::vector<ColumnSet>;

/// The keys of a chain of joins multiply, and a few are enough.
constexpr size_t kMostKeys = 8;

Keys keysOf(const Project& project, Trust trust) {
  Keys keys;
  for (ColumnSet wanted : uniqueKeys(*project.input, trust)) {
    ColumnSet key;
    for (const Assignment& each : project.columns) {
      const auto* column = std::get_if<ColumnRef>(&each.value->node);
      if (column && wanted.erase(column->id)) key.insert(each.column);
    }
    if (wanted.empty()) keys.push_back(std::move(key));
  }
  return keys;
}

Keys keysOf(const Join& join, Trust trust) {
  if (join.kind == Join::Kind::Full) return {};
  // Rows that met a dimension at different times may have met different rows of one key.
  const bool asOf = readsOf(*join.left).dimensions || readsOf(*join.right).dimensions;
  if (asOf && trust == Trust::Operators) return {};
  ColumnSet leftMatched;
  ColumnSet rightMatched;
  const ColumnSet leftColumns = columnSet(*join.left);
  const ColumnSet rightColumns = columnSet(*join.right);
  for (const ExprPtr& conjunct : conjuncts(join.condition)) {
    const std::optional<Equation> equation = asEquation(*conjunct, leftColumns, rightColumns);
    if (!equation) continue;
    if (const auto* column = std::get_if<ColumnRef>(&equation->left->node)) leftMatched.insert(column->id);
    if (const auto* column = std::get_if<ColumnRef>(&equation->right->node)) rightMatched.insert(column->id);
  }
  const Keys left = uniqueKeys(*join.left, trust);
  const Keys right = uniqueKeys(*join.right, trust);
  const auto covers = [](const Keys& keys, const ColumnSet& matched) {
    return std::ranges::any_of(keys, [&](const ColumnSet& key) { return isSubset(key, matched); });
  };
  Keys keys;
  if (covers(right, rightMatched)) keys = left;
  if (join.kind == Join::Kind::Inner && covers(left, leftMatched))
    keys.insert(keys.end(), right.begin(), right.end());
  if (keys.empty() && !left.empty() && !right.empty()) {
    keys = {left.front()};
    keys.front().insert(right.front().begin(), right.front().end());
  }
  keys.resize(std::min(keys.size(), kMostKeys));
  return keys;
}

}  // namespace

ColumnSet columnSet(const Relation& relation) {
  const std::vector<ColumnId> columns = outputColumns(relation);
  return {columns.begin(), columns.end()};
}

Reads readsOf(const Relation& relation) {
  if (const auto* shared = std::get_if<Shared>(&relation.node)) return shared->reads;
  if (const auto* working = std::get_if<WorkingTable>(&relation.node)) return working->reads;
  if (const auto* scan = std::get_if<Scan>(&relation.node)) {
    return {scan->mode != Mode::Dimension, scan->mode == Mode::Dimension, scan->mode != Mode::All};
  }
  Reads reads;
  for (const RelationPtr& input : children(relation)) reads.add(readsOf(*input));
  for (const ExprPtr& expression : expressions(relation)) {
    contains(*expression, [&](const Expression& part) {
      if (const auto* subquery = std::get_if<Subquery>(&part.node)) reads.add(readsOf(*subquery->query));
      reads.clock |= isClockValue(part);
      return false;
    });
  }
  return reads;
}

bool readsDimensionByClock(const Relation& relation) {
  const Reads reads = readsOf(relation);
  return reads.clock && onlyDimensions(reads);
}

bool isFallible(const Relation& relation, const kernel::Settings& settings) {
  const auto* unnest = std::get_if<Unnest>(&relation.node);
  return (unnest && unnest->kind != Unnest::Kind::Array) ||
         std::ranges::any_of(expressions(relation),
                             [&](const ExprPtr& each) { return isLikelyToFail(*each, settings); }) ||
         std::ranges::any_of(children(relation),
                             [&](const RelationPtr& each) { return isFallible(*each, settings); });
}

bool isFilterProjectOrJoin(const Relation& relation) {
  const auto& node = relation.node;
  return std::holds_alternative<Filter>(node) || std::holds_alternative<Project>(node) ||
         std::holds_alternative<Join>(node);
}

bool isLateralUnnest(const Join& join) {
  return join.kind == Join::Kind::Inner && std::holds_alternative<Unnest>(join.right->node);
}

bool isUnitRow(const Relation& relation) {
  const auto* values = std::get_if<Values>(&relation.node);
  return values && values->columns.empty() && values->rows.size() == 1;
}

std::vector<ColumnSet> uniqueKeys(const Relation& relation, Trust trust) {
  return std::visit(
      Overloaded{
          [&](const Scan& scan) {
            if (trust == Trust::Operators || scan.primaryKey.empty()) return Keys{};
            return Keys{ColumnSet(scan.primaryKey.begin(), scan.primaryKey.end())};
          },
          [](const Values& values) { return values.rows.size() <= 1 ? Keys(1) : Keys{}; },
          [&](const Project& project) { return keysOf(project, trust); },
          [&](const Join& join) { return keysOf(join, trust); },
          [&](const Aggregate& aggregate) {
            if (aggregate.byIdentity && trust == Trust::Operators) return Keys{};
            return Keys{ColumnSet(aggregate.keys.begin(), aggregate.keys.end())};
          },
          [&](const TopN& top) {
            Keys keys = uniqueKeys(*top.input, trust);
            if (top.limit == 1 && !top.withTies && !top.byIdentity) {
              keys.emplace_back(top.partition.begin(), top.partition.end());
            }
            return keys;
          },
          [&](const Shared& shared) {
            // Following every use of every shared body would take exponential time.
            return std::holds_alternative<Aggregate>(shared.body->node) ? uniqueKeys(*shared.body, trust)
                                                                        : Keys{};
          },
          [](const OneOf<SetOperation, Unnest, Recursion, WorkingTable> auto&) { return Keys{}; },
          [&](const OneOf<Filter, Window, Stamp> auto& node) { return uniqueKeys(*node.input, trust); }},
      relation.node);
}

bool hasOneRowAtMost(const Relation& relation) {
  return std::ranges::any_of(uniqueKeys(relation, Trust::Operators), &ColumnSet::empty);
}

std::optional<ColumnSet> tiedColumns(const Relation& relation, Trust trust) {
  const auto keysOf = [&](const auto& node) -> std::optional<ColumnSet> {
    ColumnSet keys(node.partition.begin(), node.partition.end());
    for (const SortKey& key : node.order) keys.insert(key.column);
    for (const ColumnSet& unique : uniqueKeys(*node.input, trust)) {
      if (isSubset(unique, keys)) return {};
    }
    return keys;
  };
  if (const auto* top = std::get_if<TopN>(&relation.node); top && (!top->withTies || top->offset > 0))
    return keysOf(*top);
  const auto* window = std::get_if<Window>(&relation.node);
  return window && std::ranges::any_of(window->calls, seesOrderOfPeers) ? keysOf(*window) : std::nullopt;
}

double estimateRows(const Relation& relation) {
  static constexpr double kRowsPerGroup = 4;
  const double rows = std::visit(
      Overloaded{
          [](const Scan& scan) { return scan.estimatedRows; },
          [](const Shared& shared) { return shared.estimatedRows; },
          [](const Values& values) { return static_cast<double>(values.rows.size()); },
          [](const OneOf<Unnest, WorkingTable> auto&) { return kRowsPerGroup; },
          [](const Recursion& recursion) {
            return estimateRows(*recursion.base.input) + estimateRows(*recursion.step.input);
          },
          [](const Filter& filter) { return estimateRows(*filter.input) * kSelectivity; },
          [](const Join& join) { return std::max(estimateRows(*join.left), estimateRows(*join.right)); },
          [](const SetOperation& all) {
            return estimateRows(*all.left.input) + estimateRows(*all.right.input);
          },
          [](const Aggregate& groups) {
            return groups.keys.empty() ? 1 : estimateRows(*groups.input) / kRowsPerGroup;
          },
          [](const OneOf<Project, TopN, Window, Stamp> auto& node) { return estimateRows(*node.input); }},
      relation.node);
  return std::max(rows, 1.0);
}

}  // namespace domino::ir
