// Projections are pulled above joins and filters, as PostgreSQL pulls up subqueries, so that they meet no row
// that it would have dropped first.
#include <algorithm>

#include "ir/clock/terms.h"
#include "ir/one_of.h"
#include "ir/rewrite/join_order.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"
#include "kernel/comparer.h"

namespace domino::ir {
namespace {

using Role = JoinGraph::Member::Role;

/// A larger expression is computed where it stands, as copies of copies would grow exponentially.
constexpr size_t kLargestPulledUp = 100;

bool isLarge(const Expression& expression) {
  size_t nodes = 0;
  return contains(expression, [&](const Expression&) { return ++nodes > kLargestPulledUp; });
}

/// What becomes of the mark of a subquery's rows, once they are joined by an inner join.
bool isAlwaysTrue(const Expression& test) {
  const auto* negation = std::get_if<Logical>(&test.node);
  if (!negation || negation->kind != Logical::Kind::Not) return false;
  const auto* isNull = std::get_if<IsNull>(&negation->operands.front()->node);
  return isNull && booleanValue(*isNull->input).has_value();
}

/// An outer join need not pad rows that a filter above it drops.
Join reduced(Join join, const ColumnSet& required) {
  if (join.kind == Join::Kind::Full && intersects(required, columnSet(*join.left)))
    join.kind = Join::Kind::Left;
  if (join.kind == Join::Kind::Inner || !intersects(required, columnSet(*join.right))) return join;
  if (join.kind == Join::Kind::Left) return {Join::Kind::Inner, join.left, join.right, join.condition};
  return {Join::Kind::Left, join.right, join.left, join.condition};
}

class Flattener {
 public:
  explicit Flattener(Query& query) : query_(query) {}

  /// `required` are the columns that filters above need not to be NULL.
  void add(const RelationPtr& relation, ColumnSet required) {
    const size_t first = graph_.members.size();
    if (const auto* filter = std::get_if<Filter>(&relation->node)) {
      required.merge(requiredColumns(*filter->predicate));
      add(filter->input, required);
      addPredicate(filter->predicate, first);
    } else if (const auto* project = std::get_if<Project>(&relation->node); project && project->isBarrier) {
      const RelationPtr body = arrange(query_, makeRelation(Project{project->input, project->columns}));
      graph_.members.push_back({.relation = barrierOver(query_, body), .arranged = true});
    } else if (project) {
      add(*project, required);
    } else if (const auto* join = std::get_if<Join>(&relation->node)) {
      add(reduced(*join, required), required);
    } else {
      graph_.members.push_back({relation});
    }
  }

  RelationPtr finish(const std::vector<ColumnId>& columns) {
    Project project{orderJoins(query_, graph_)};
    for (const ColumnId id : columns) project.columns.push_back({id, valueOf(reference(query_.columns, id))});
    return isSubset({columns.begin(), columns.end()}, columnSet(*project.input))
               ? project.input
               : makeRelation(std::move(project));
  }

 private:
  ExprPtr valueOf(const ExprPtr& expression) const { return substitute(expression, values_); }

  void addPredicate(const ExprPtr& predicate, size_t first) {
    if (!predicate) return;
    for (const ExprPtr& test : factoredConjuncts(valueOf(predicate), query_.settings)) {
      if (!isAlwaysTrue(*test)) graph_.predicates.push_back({test, {first, graph_.members.size()}});
    }
  }

  void add(const Project& project, const ColumnSet& required) {
    ColumnSet below;
    for (const Assignment& each : project.columns) {
      if (required.contains(each.column)) below.merge(strictColumns(*each.value));
    }
    const size_t first = graph_.members.size();
    const size_t firstPredicate = graph_.predicates.size();
    add(project.input, below);
    Project whole;
    for (const Assignment& each : project.columns)
      whole.columns.push_back({each.column, valueOf(each.value)});
    if (std::ranges::none_of(whole.columns, [](const Assignment& each) { return isLarge(*each.value); })) {
      for (const Assignment& each : whole.columns) values_[each.column] = each.value;
      return;
    }
    whole.input = orderJoins(query_, cutOff(first, firstPredicate));
    for (const Assignment& each : whole.columns) values_.erase(each.column);
    graph_.members.push_back({.relation = makeRelation(std::move(whole)), .arranged = true});
  }

  JoinGraph cutOff(size_t first, size_t firstPredicate) {
    JoinGraph part{{graph_.members.begin() + first, graph_.members.end()},
                   {graph_.predicates.begin() + firstPredicate, graph_.predicates.end()}};
    graph_.members.resize(first);
    graph_.predicates.resize(firstPredicate);
    for (JoinGraph::Member& member : part.members) {
      if (member.role != Role::Plain) member.left = {member.left.first - first, member.left.end - first};
    }
    for (JoinGraph::Predicate& each : part.predicates)
      each.written = {each.written.first - first, each.written.end - first};
    return part;
  }

  void add(const Join& join, ColumnSet required) {
    const size_t first = graph_.members.size();
    if (join.kind == Join::Kind::Full) {
      const Join full{join.kind, arrange(query_, join.left), arrange(query_, join.right), join.condition};
      graph_.members.push_back({.relation = makeRelation(full), .arranged = true});
      return;
    }
    if (join.kind == Join::Kind::Inner && join.condition) required.merge(requiredColumns(*join.condition));
    add(join.left, required);
    const JoinGraph::Range left{first, graph_.members.size()};
    if (join.kind == Join::Kind::Left) {
      addOptional(join, left);
      return;
    }
    if (isLateralUnnest(join)) {
      graph_.members.push_back(
          {mapExpressions(join.right, [&](const ExprPtr& value) { return valueOf(value); }), Role::Elements,
           left});
    } else if (!isUnitRow(*join.right)) {
      add(join.right, required);
    }
    addPredicate(join.condition, first);
  }

  void addOptional(const Join& join, JoinGraph::Range left) {
    JoinGraph::Member member{.role = Role::Optional, .left = left, .arranged = true};
    const ColumnSet own = columnSet(*join.right);
    std::vector<ExprPtr> filters;
    ColumnSet tested;
    const std::vector<ExprPtr> tests =
        factoredConjuncts(join.condition ? valueOf(join.condition) : nullptr, query_.settings);
    const bool guardsKey = std::ranges::any_of(tests, [&](const ExprPtr& test) {
      return !isSubset(usedColumns(*test), own) &&
             intersects(fallibleKeyColumns(*test, query_.settings), own);
    });
    for (const ExprPtr& test : tests) {
      ColumnSet used = usedColumns(*test);
      const bool goesFirst =
          guardsKey || !isFallible(*test, query_.settings) || isTimeTest(*test, query_.settings);
      if (!used.empty() && isSubset(used, own) && goesFirst) {
        filters.push_back(test);
      } else {
        member.condition.push_back(test);
        tested.merge(used);
      }
    }
    member.relation = deferFallible(arrange(query_, join.right, filters), tested);
    graph_.members.push_back(std::move(member));
  }

  /// Leaves the fallible columns of a left join's right side to be computed for the rows that find a partner.
  RelationPtr deferFallible(const RelationPtr& right, const ColumnSet& tested) {
    const auto* project = std::get_if<Project>(&right->node);
    if (!project || project->isBarrier) return right;
    Project kept{project->input};
    ExprPtr matched;
    ColumnSet operands;
    for (const Assignment& each : project->columns) {
      if (tested.contains(each.column) || isLarge(*each.value) || !isFallible(*each.value, query_.settings)) {
        kept.columns.push_back(each);
        continue;
      }
      if (!matched) {
        const ExprPtr mark = booleanConstant(true);
        kept.columns.push_back({addColumn(query_.columns, "matched", mark->type), mark});
        matched = reference(query_.columns, kept.columns.back().column);
      }
      values_[each.column] = guarded(matched, each.value);
      operands.merge(usedColumns(*each.value));
    }
    for (const Assignment& each : kept.columns) operands.erase(each.column);
    for (const ColumnId id : operands) kept.columns.push_back({id, reference(query_.columns, id)});
    return makeRelation(std::move(kept));
  }

  Query& query_;
  JoinGraph graph_;
  Substitution values_;
};

/// The greatest rank that a test such as `place <= 3` lets through.
std::optional<int64_t> greatestAllowed(const Expression& test, ColumnId rank) {
  const auto* call = std::get_if<Call>(&test.node);
  const std::string_view comparison =
      call ? comparisonOf(*call, {"int8", "int84", "int82", "int48", "int28"}) : "";
  if (comparison.empty()) return {};
  for (const size_t side : {0, 1}) {
    const auto* column = std::get_if<ColumnRef>(&call->arguments[side]->node);
    const std::optional<int64_t> bound = integerValue(*call->arguments[1 - side]);
    if (!column || column->id != rank || !bound || *bound < 1) continue;
    if (comparison == "eq" || comparison.starts_with(side == 0 ? 'l' : 'g')) return bound;
  }
  return {};
}

/// A rank depends only on the rows before it, so a limit on it spares the window the rest of the partition.
void limitRanks(Window& window, const std::vector<ExprPtr>& filters) {
  const auto isRank = [](const WindowCall& each) {
    return each.call.name == "row_number" || each.call.name == "rank" || each.call.name == "dense_rank";
  };
  if (!std::ranges::all_of(window.calls, isRank) || std::holds_alternative<TopN>(window.input->node)) return;
  for (const WindowCall& each : window.calls) {
    for (const ExprPtr& test : filters) {
      const std::optional<int64_t> limit = greatestAllowed(*test, each.call.result);
      if (!limit || each.call.name == "dense_rank") continue;
      window.input = makeRelation(TopN{window.input, window.partition, window.order, 0, limit,
                                       each.call.name == "rank", window.byIdentity});
      return;
    }
  }
}

/// Whether the expression has one value for all spellings of equal columns.
bool ignoresSpelling(const Query& query, const Expression& expression) {
  if (const auto* column = std::get_if<ColumnRef>(&expression.node))
    return kernel::isItsOwnKey(query.columns[column->id].type);
  const auto* call = std::get_if<Call>(&expression.node);
  const bool compares =
      call && (call->name == "= any" ||
               !comparisonOf(*call, {"numeric_", "float4", "float8", "float48", "float84", "interval_",
                                     "text", "text_", "bpchar", "citext.citext_", "jsonb_", "array_"})
                    .empty());
  return std::ranges::all_of(children(expression), [&](const ExprPtr& operand) {
    if (const std::optional<ColumnId> id = renamedColumn(*operand)) {
      const Type& type = query.columns[*id].type;
      if (std::holds_alternative<IsNull>(expression.node)) return true;
      if (compares && operand->type.family == type.family && call->collation.oid == type.collation.oid)
        return true;
    }
    return ignoresSpelling(query, *operand);
  });
}

/// Moves the filters that keep or drop whole groups below the grouping.
RelationPtr belowGroups(Query& query, const RelationPtr& input, const std::vector<ColumnId>& keys,
                        std::vector<ExprPtr>& filters) {
  const auto moved = std::ranges::stable_partition(filters, [&](const ExprPtr& test) {
    return keys.empty() || isFallible(*test, query.settings) ||
           !isSubset(usedColumns(*test), {keys.begin(), keys.end()}) || !ignoresSpelling(query, *test);
  });
  const std::vector<ExprPtr> below(moved.begin(), moved.end());
  filters.erase(moved.begin(), moved.end());
  return arrange(query, input, below);
}

void arrangeBranches(Query& query, SetOperation& all, std::vector<ExprPtr>& filters) {
  for (SetOperation::Side* side : {&all.left, &all.right}) {
    Substitution own;
    for (size_t i = 0; i < all.columns.size(); ++i)
      own[all.columns[i]] = reference(query.columns, side->columns[i]);
    std::vector<ExprPtr> below;
    for (const ExprPtr& test : filters) below.push_back(substitute(test, own));
    side->input = arrange(query, side->input, below);
  }
  filters.clear();
}

}  // namespace

RelationPtr arrange(Query& query, const RelationPtr& relation, std::vector<ExprPtr> filters) {
  if (isFilterProjectOrJoin(*relation)) {
    Flattener flattener(query);
    flattener.add(filtered(relation, filters), {});
    return flattener.finish(outputColumns(*relation));
  }
  // From inside, liftClockTests could not bring a test of the clock above a dimension.
  const auto staying = std::ranges::stable_partition(filters, [&](const ExprPtr& test) {
    return std::holds_alternative<Scan>(relation->node) || !readsClock(*test) ||
           !readsOf(*query.root).dimensions;
  });
  const std::vector<ExprPtr> above(staying.begin(), staying.end());
  filters.erase(staying.begin(), staying.end());
  Relation copy = *relation;
  std::visit(
      Overloaded{
          [&](Aggregate& groups) { groups.input = belowGroups(query, groups.input, groups.keys, filters); },
          [&](TopN& top) { top.input = belowGroups(query, top.input, top.partition, filters); },
          [&](Window& window) {
            window.input = belowGroups(query, window.input, window.partition, filters);
            limitRanks(window, filters);
          },
          [&](SetOperation& all) { arrangeBranches(query, all, filters); },
          [&](Stamp& stamp) { stamp.input = arrange(query, stamp.input); },
          [&](Recursion& recursion) {
            recursion.base.input = arrange(query, recursion.base.input);
            recursion.step.input = arrange(query, recursion.step.input);
          },
          [](OneOf<Scan, Values, Filter, Project, Join, Unnest, Shared, WorkingTable> auto&) {}},
      copy.node);
  filters.insert(filters.begin(), above.begin(), above.end());
  return filtered(std::make_shared<const Relation>(std::move(copy)), filters);
}

}  // namespace domino::ir
