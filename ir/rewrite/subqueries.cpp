// Each subquery becomes a grouping that has at most one row for each outer row, and is joined to those rows.
// The work goes from the top down, so the outer rows never have free columns themselves.
#include <algorithm>

#include "ir/lower.h"
#include "ir/one_of.h"
#include "ir/rewrite/correlation.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

/// Whether it has a row exactly if its input has one.
bool isEmptyWithItsInput(const Relation& relation) {
  return std::visit(Overloaded{[](const Project&) { return true; }, [](const Window&) { return true; },
                               [](const Aggregate& groups) { return !groups.keys.empty(); },
                               [](const TopN& top) { return top.offset == 0 && top.limit != 0; },
                               [](const OneOf<Scan, Values, Filter, Join, SetOperation, Unnest, Shared, Stamp,
                                              Recursion, WorkingTable> auto&) { return false; }},
                    relation.node);
}

/// Rows that are decorrelated, and gain columns as subqueries are joined to them.
class Outer {
 public:
  Outer(Query& query, RelationPtr rows) : query_(query), rows_(std::move(rows)) {}

  const RelationPtr& rows() const { return rows_; }

  /// The expression without subqueries. It is evaluated only where `guard` holds.
  ExprPtr lift(const ExprPtr& expression, const ExprPtr& guard = nullptr) {
    if (!hasSubquery(*expression)) return expression;
    const auto* subquery = std::get_if<Subquery>(&expression->node);
    if (!subquery)
      return mapGuarded(expression, guard,
                        [&](const ExprPtr& child, const ExprPtr& reached) { return lift(child, reached); });
    if (subquery->kind == Subquery::Kind::Scalar) return withType(scalar(*subquery, guard), expression->type);
    if (subquery->kind == Subquery::Kind::Exists) return exists(subquery->query, guard);
    const ExprPtr found = exists(filtered(subquery->query, {subquery->test}), guard);
    return makeCase(
        {{found, booleanConstant(true)}, {isUnknown(*subquery, guard), nullConstant(found->type)}},
        booleanConstant(false));
  }

  /// Subqueries come last, as in PostgreSQL.
  void filter(const ExprPtr& predicate) {
    std::vector<ExprPtr> parts = conjuncts(predicate);
    const auto rest = std::stable_partition(parts.begin(), parts.end(),
                                            [](const ExprPtr& part) { return !hasSubquery(*part); });
    rows_ = filtered(rows_, {parts.begin(), rest});
    for (auto part = rest; part != parts.end(); ++part) {
      // Here NULL and false come to the same.
      const auto* any = std::get_if<Subquery>(&(*part)->node);
      const ExprPtr lifted = any && any->kind == Subquery::Kind::Any
                                 ? exists(filtered(any->query, {any->test}), nullptr)
                                 : lift(*part);
      rows_ = filtered(rows_, {lifted});
    }
  }

  void joinLateral(Join::Kind kind, const RelationPtr& right, const ExprPtr& condition) {
    Freed freed = free(right, nullptr);
    freed.conditions.push_back(condition);
    rows_ = makeRelation(Join{kind, rows_, freed.relation, makeAnd(freed.conditions)});
  }

 private:
  ExprPtr column(ColumnId id) const { return reference(query_.columns, id); }

  bool isAmongStreams(const Relation& inner) const {
    return readsOf(inner).streams && readsOf(*rows_).streams;
  }

  /// Keeps a value that is made of an uncorrelated subquery's results from being computed on that side, as a
  /// key.
  void computeForRowsAlone(const Expression& value, const Relation& inner) {
    if (isLikelyToFail(value, query_.settings) && freeColumns(inner).empty() && isAmongStreams(inner))
      rows_ = barrierOver(query_, rows_);
  }

  RelationPtr share(const RelationPtr& relation) {
    const RelationPtr body = arrange(query_, relation);
    return makeRelation(Shared{body, outputColumns(*body), readsOf(*body), estimateRows(*body)});
  }

  RelationPtr group(const Freed& freed, const std::vector<AggregateCall>& calls) {
    Aggregate groups{freed.relation, freed.keys, calls};
    if (groups.keys.empty() && calls.empty()) {
      Extension keyed(query_, groups.input);
      groups.keys.push_back(keyed.add(booleanConstant(true), "any_row"));
      groups.input = keyed.finish();
    }
    return makeRelation(std::move(groups));
  }

  /// With `calls`, it is grouped by its keys.
  Freed free(const RelationPtr& inner, const ExprPtr& guard,
             const std::vector<AggregateCall>* calls = nullptr) {
    ColumnSet outer = freeColumns(*inner);
    const Reads reads = readsOf(*inner);
    // Its errors count only while some row needs its value.
    const bool needsGuard =
        (guard || (outer.empty() && isAmongStreams(*inner))) && isFallible(*inner, query_.settings);
    std::optional<Freed> freed;
    const bool isForEachRow = readsDimensionByClock(*inner) && readsOf(*rows_).streams;
    if (!isForEachRow && (!outer.empty() || !needsGuard || !reads.streams))
      freed = freeByEquations(query_, inner, outer, guard);
    if (freed && calls) freed->relation = group(*freed, *calls);
    if (!freed) {
      RelationPtr asking;
      if (onlyDimensions(reads) && readsOf(*rows_).streams) {
        // Rows with equal values may have come at different times, and must each see the dimension of their
        // own.
        const ColumnId stamp = addColumn(query_.columns, "arrival", kernel::builtinType(kernel::oid::Int8));
        rows_ = beforeClock(query_, rows_, outer, stamp, [&](const RelationPtr& rows) {
          return asking = share(makeRelation(Stamp{rows, stamp}));
        });
        outer.insert(stamp);
      } else {
        if (outer.empty()) {
          Extension marked(query_, rows_);
          outer.insert(marked.add(guard ? makeIsTrue(guard) : booleanConstant(true), "reached"));
          rows_ = marked.finish();
        }
        asking = rows_ = share(rows_);
      }
      if (needsGuard && (!guard || isSubset(usedColumns(*guard), columnSet(*asking))))
        asking = filtered(asking, {guard});
      const Aggregate domain{asking, {outer.begin(), outer.end()}, {}, true};
      freed = freeByDomain(query_, inner, outer, share(makeRelation(domain)), calls);
    }
    freed->relation = decorrelate(query_, freed->relation);
    return *freed;
  }

  /// Gives each row the results of the calls over its own rows of `inner`. Without calls there is one
  /// result, which is NULL if there are no such rows.
  std::vector<ExprPtr> summarize(const RelationPtr& inner, std::vector<AggregateCall> calls,
                                 const ExprPtr& guard) {
    for (AggregateCall& call : calls) call.result = cloneColumn(query_, call.result);
    const Freed freed = free(inner, guard, &calls);
    const bool isAlwaysThere = !calls.empty() && freed.keys.empty() && freed.conditions.empty();
    std::vector<ExprPtr> results;
    for (const AggregateCall& call : calls) {
      results.push_back(call.name == "count" && !isAlwaysThere
                            ? makeCoalesce({column(call.result), int8Constant(0)})
                            : column(call.result));
    }
    Extension right(query_, freed.relation);
    if (results.empty()) results.push_back(column(right.add(booleanConstant(true), "found")));
    rows_ = makeRelation(Join{isAlwaysThere ? Join::Kind::Inner : Join::Kind::Left, rows_, right.finish(),
                              makeAnd(freed.conditions)});
    return results;
  }

  /// PostgreSQL does not evaluate the select list of EXISTS.
  ExprPtr exists(RelationPtr inner, const ExprPtr& guard) {
    while (isEmptyWithItsInput(*inner)) inner = children(*inner).front();
    return makeIsNotNull(summarize(inner, {}, guard).front());
  }

  /// Whether the test of ANY is NULL for some row.
  ExprPtr isUnknown(const Subquery& any, const ExprPtr& guard) {
    const ColumnSet own = columnSet(*any.query);
    std::optional<Equation> equation = asEquation(*any.test);
    if (!equation || intersects(usedColumns(*equation->left), own) ||
        !isSubset(usedColumns(*equation->right), own)) {
      return exists(filtered(any.query, {makeIsNull(any.test)}), guard);
    }
    Extension tested(query_, any.query);
    const ColumnId isNull = tested.add(makeIsNull(equation->right), "is_null");
    const AggregateCall call{isNull, "bool_or", {kernel::oid::Bool}, {isNull}};
    const ExprPtr hasNull = summarize(tested.finish(), {call}, guard).front();
    return makeAnd({makeIsNotNull(hasNull), makeOr({hasNull, makeIsNull(lift(equation->left, guard))})});
  }

  ExprPtr scalar(const Subquery& subquery, const ExprPtr& guard) {
    // The select list above a single group is computed outside, for the rows that ask for it.
    RelationPtr inner = subquery.query;
    ExprPtr value = column(subquery.value);
    if (const auto* project = std::get_if<Project>(&inner->node)) {
      value = std::ranges::find(project->columns, subquery.value, &Assignment::column)->value;
      inner = project->input;
    }
    if (isUnitRow(*inner)) return lift(value, guard);
    if (const auto* aggregate = std::get_if<Aggregate>(&inner->node);
        aggregate && aggregate->keys.empty() && !aggregate->calls.empty()) {
      Substitution results;
      for (const ExprPtr& result : summarize(aggregate->input, aggregate->calls, guard)) {
        results.emplace(aggregate->calls[results.size()].result, result);
      }
      computeForRowsAlone(*value, *inner);
      return lift(substitute(value, results), guard);
    }
    const AggregateCall one{.result = subquery.value, .name = "any_value", .arguments = {subquery.value}};
    if (hasOneRowAtMost(*subquery.query)) return summarize(subquery.query, {one}, guard).front();
    const std::vector<ExprPtr> results = summarize(subquery.query, {countRows(query_), one}, guard);
    const Raise several{"21000", "more than one row returned by a subquery used as an expression"};
    value = makeCase({{builtinCall("int8gt", {results[0], int8Constant(1)}, kernel::oid::Bool, ">"),
                       makeExpression(results[1]->type, several)}},
                     results[1]);
    computeForRowsAlone(*value, *subquery.query);
    return value;
  }

  Query& query_;
  RelationPtr rows_;
};

RelationPtr decorrelateFull(Query& query, const Join& join) {
  Outer sides[] = {{query, decorrelate(query, join.left)}, {query, decorrelate(query, join.right)}};
  const ExpressionMapper lift = [&](const ExprPtr& part) {
    if (!hasSubquery(*part)) return part;
    for (Outer& side : sides) {
      if (isSubset(usedColumns(*part), columnSet(*side.rows()))) return side.lift(part);
    }
    if (!std::holds_alternative<Subquery>(part->node)) return mapChildren(part, lift);
    throw Unsupported("a subquery in the condition of a FULL JOIN cannot use columns of both sides",
                      "write it as a LEFT JOIN, and add the other side's unmatched rows with UNION ALL");
  };
  const ExprPtr condition = join.condition ? lift(join.condition) : nullptr;
  return makeRelation(Join{join.kind, sides[0].rows(), sides[1].rows(), condition});
}

/// The filters and projections of an inner join's right side can as well come after it.
RelationPtr hoistRight(const Query& query, const Join& join) {
  const auto below = [&](const RelationPtr& input) {
    return makeRelation(Join{join.kind, join.left, input, nullptr});
  };
  if (const auto* filter = std::get_if<Filter>(&join.right->node))
    return filtered(below(filter->input), {filter->predicate});
  const auto* project = std::get_if<Project>(&join.right->node);
  return project && !project->isBarrier
             ? keepApart(query, *join.right, below(project->input), outputColumns(*join.left), false)
             : nullptr;
}

RelationPtr decorrelateJoin(Query& query, Join join) {
  if (join.kind == Join::Kind::Full) return decorrelateFull(query, join);
  const bool isInner = join.kind == Join::Kind::Inner;
  const bool isLateral = !freeColumns(*join.right).empty();
  if (join.condition && isInner && (isLateral || hasSubquery(*join.condition))) {
    const ExprPtr condition = std::exchange(join.condition, nullptr);
    return decorrelate(query, filtered(makeRelation(join), {condition}));
  }
  if (join.condition && hasSubquery(*join.condition)) {
    if (std::holds_alternative<Unnest>(join.right->node)) {
      join.right = makeRelation(Join{Join::Kind::Inner, unitRow(), join.right, nullptr});
    }
    join.right = filtered(join.right, {std::exchange(join.condition, nullptr)});
    return decorrelateJoin(query, join);
  }
  if (const RelationPtr hoisted = isInner && isLateral ? hoistRight(query, join) : nullptr)
    return decorrelate(query, hoisted);
  Outer left(query, decorrelate(query, join.left));
  if (isLateralUnnest(join)) {
    join.right = mapExpressions(join.right, [&](const ExprPtr& value) { return left.lift(value); });
  } else if (isLateral) {
    left.joinLateral(join.kind, join.right, join.condition);
    return left.rows();
  } else {
    join.right = decorrelate(query, join.right);
  }
  join.left = left.rows();
  return makeRelation(std::move(join));
}

}  // namespace

RelationPtr decorrelate(Query& query, const RelationPtr& relation) {
  if (const auto* join = std::get_if<Join>(&relation->node)) return decorrelateJoin(query, *join);
  const RelationPtr result =
      mapChildren(relation, [&](const RelationPtr& input) { return decorrelate(query, input); });
  if (std::ranges::none_of(expressions(*result), [](const ExprPtr& each) { return hasSubquery(*each); }))
    return result;
  if (std::holds_alternative<Unnest>(result->node)) {
    return decorrelateJoin(query, {Join::Kind::Inner, unitRow(), result, nullptr});
  }
  Outer outer(query, children(*result).front());
  if (const auto* filter = std::get_if<Filter>(&result->node)) {
    outer.filter(filter->predicate);
    return outer.rows();
  }
  Project project = std::get<Project>(result->node);
  for (Assignment& each : project.columns) each.value = outer.lift(each.value);
  project.input = outer.rows();
  return makeRelation(std::move(project));
}

}  // namespace domino::ir
