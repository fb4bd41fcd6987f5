#include <algorithm>

#include "ir/lower.h"
#include "ir/one_of.h"
#include "ir/rewrite/correlation.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"
#include "kernel/comparer.h"

namespace domino::ir {
namespace {

/// A relation that has a copy of each outer column, in their order.
struct Carrier {
  RelationPtr relation;
  std::vector<ColumnId> copies;
};

/// The columns whose equal values the relation takes for one.
std::vector<ColumnId> comparedColumns(const Relation& relation) {
  if (const auto* top = std::get_if<TopN>(&relation.node)) return top->partition;
  if (const auto* window = std::get_if<Window>(&relation.node)) return window->partition;
  const auto& aggregate = std::get<Aggregate>(relation.node);
  std::vector<ColumnId> columns = aggregate.keys;
  for (const AggregateCall& call : aggregate.calls) {
    if (call.distinct) columns.insert(columns.end(), call.arguments.begin(), call.arguments.end());
  }
  return columns;
}

class Pusher {
 public:
  Pusher(Query& query, const ColumnSet& outer, RelationPtr domain, bool isGate)
      : query_(query), outer_(outer), domain_(std::move(domain)), isGate_(isGate) {}

  Carrier push(const RelationPtr& relation) {
    if (const auto* working = std::get_if<WorkingTable>(&relation->node); working && isInStep_)
      return pushInto(*working);
    if (!isCorrelated(*relation) || children(*relation).empty()) {
      Carrier domain = freshDomain();
      const RelationPtr right = inside(relation, domain);
      domain.relation = makeRelation(Join{Join::Kind::Inner, domain.relation, right, nullptr});
      return domain;
    }
    if (const auto* join = std::get_if<Join>(&relation->node)) return pushInto(*join);
    if (const auto* all = std::get_if<SetOperation>(&relation->node)) return pushInto(*all);
    if (const auto* recursion = std::get_if<Recursion>(&relation->node)) return pushInto(*recursion);
    Carrier input = push(children(*relation).front());
    const RelationPtr own =
        mapExpressions(relation, [&](const ExprPtr& each) { return inside(each, input); });
    if (const auto* filter = std::get_if<Filter>(&own->node))
      return {filtered(input.relation, {filter->predicate}), input.copies};
    const auto* aggregate = std::get_if<Aggregate>(&own->node);
    if (aggregate && aggregate->keys.empty()) return pushInto(*aggregate, input);
    if (std::holds_alternative<Project>(own->node))
      return {keepApart(query_, *own, input.relation, input.copies, false), input.copies};
    return group(*own, input);
  }

  Carrier summarize(const RelationPtr& relation, const std::vector<AggregateCall>& calls) {
    return group({Aggregate{.calls = calls}}, push(relation));
  }

  std::vector<ExprPtr> matching(const std::vector<ColumnId>& left, const std::vector<ColumnId>& right) const {
    std::vector<ExprPtr> conditions;
    for (size_t i = 0; i < left.size(); ++i)
      conditions.push_back(makeIdentical(column(left[i]), column(right[i])));
    return conditions;
  }

 private:
  ExprPtr column(ColumnId id) const { return reference(query_.columns, id); }
  bool isCorrelated(const Relation& relation) const {
    return intersects(freeColumns(relation), outer_) || (isGate_ && isFallible(relation, query_.settings)) ||
           (isInStep_ && readsWorkingTable(relation)) || readsDimensionByClock(relation);
  }

  Carrier freshDomain() {
    Project renamed{domain_};
    Carrier result;
    for (const ColumnId id : outer_) {
      renamed.columns.push_back({result.copies.emplace_back(cloneColumn(query_, id)), column(id)});
    }
    // Being Shared, the renaming is not undone by pulling it up.
    result.relation = makeRelation(
        Shared{makeRelation(std::move(renamed)), result.copies, readsOf(*domain_), estimateRows(*domain_)});
    return result;
  }

  ExprPtr inside(const ExprPtr& expression, const Carrier& carrier) const {
    Substitution copies;
    for (const ColumnId id : outer_) copies.emplace(id, column(carrier.copies[copies.size()]));
    return expression ? substitute(expression, copies) : nullptr;
  }

  RelationPtr inside(const RelationPtr& relation, const Carrier& carrier) const {
    return mapExpressions(
        mapChildren(relation, [&](const RelationPtr& input) { return inside(input, carrier); }),
        [&](const ExprPtr& each) { return inside(each, carrier); });
  }

  /// The copies must match as they are spelled, and the relation's own keys by equality. One grouping cannot
  /// do both, so where it matters, the spellings of equal copies are numbered, and the number is a key too.
  Carrier group(const Relation& relation, const Carrier& input) {
    const auto isPlain = [&](ColumnId id) { return kernel::isItsOwnKey(query_.columns[id].type); };
    const bool byIdentity = !std::ranges::all_of(input.copies, isPlain);
    if (!byIdentity || std::ranges::all_of(comparedColumns(relation), isPlain)) {
      return {keepApart(query_, relation, input.relation, input.copies, byIdentity), input.copies};
    }
    Carrier numbered = freshDomain();
    const ColumnId number = addColumn(query_.columns, "spelling", kernel::builtinType(kernel::oid::Int8));
    Window numbering{.input = numbered.relation, .calls = {{{.result = number, .name = "row_number"}}}};
    std::vector<ColumnId> keys{number};
    for (size_t i = 0; i < input.copies.size(); ++i) {
      if (!kernel::hasEquality(query_.columns[input.copies[i]].type)) continue;
      numbering.partition.push_back(numbered.copies[i]);
      keys.push_back(numbered.copies[i]);
    }
    const RelationPtr rows =
        makeRelation(Join{Join::Kind::Inner, input.relation, makeRelation(std::move(numbering)),
                          makeAnd(matching(input.copies, numbered.copies))});
    Carrier result{keepApart(query_, relation, rows, keys, false), input.copies};
    if (const auto* grouped = std::get_if<Aggregate>(&result.relation->node)) {
      Aggregate withCopies = *grouped;
      for (ColumnId& copy : result.copies) {
        withCopies.calls.push_back(
            {.result = cloneColumn(query_, copy), .name = "any_value", .arguments = {copy}});
        copy = withCopies.calls.back().result;
      }
      result.relation = makeRelation(std::move(withCopies));
    }
    return result;
  }

  /// The right side takes the outer columns from the left one, and is freed of them as any lateral join's is.
  Carrier pushInto(Join join) {
    if (join.kind == Join::Kind::Full) return pushIntoFull(join);
    const bool mustSwap = isInStep_ && readsWorkingTable(*join.right);
    if (join.kind == Join::Kind::Inner && (mustSwap || !isCorrelated(*join.left)) && !isLateralUnnest(join) &&
        !intersects(freeColumns(*join.right), columnSet(*join.left))) {
      std::swap(join.left, join.right);
    } else if (mustSwap) {
      throw Unsupported("a recursive query in a subquery cannot refer to itself inside LATERAL",
                        "name it first in FROM, and join the other tables to it");
    }
    const Carrier left = push(join.left);
    return {
        makeRelation(Join{join.kind, left.relation, inside(join.right, left), inside(join.condition, left)}),
        left.copies};
  }

  Carrier pushIntoFull(const Join& join) {
    const Carrier left = push(join.left);
    const Carrier right = push(join.right);
    std::vector<ExprPtr> conditions = matching(left.copies, right.copies);
    conditions.push_back(inside(join.condition, left));
    Extension both(query_, makeRelation(Join{join.kind, left.relation, right.relation, makeAnd(conditions)}));
    Carrier result;
    for (size_t i = 0; i < left.copies.size(); ++i) {
      result.copies.push_back(both.add(makeCoalesce({column(left.copies[i]), column(right.copies[i])})));
    }
    result.relation = both.finish();
    return result;
  }

  void pushIntoSide(SetOperation::Side& side) {
    const Carrier pushed = push(side.input);
    side.input = pushed.relation;
    side.columns.insert(side.columns.end(), pushed.copies.begin(), pushed.copies.end());
  }

  Carrier pushInto(SetOperation all) {
    pushIntoSide(all.left);
    pushIntoSide(all.right);
    const std::vector<ColumnId> copies = addCopies(all.columns);
    return {makeRelation(std::move(all)), copies};
  }

  /// The copies start in the base, and go round with the rows.
  Carrier pushInto(Recursion recursion) {
    const bool wasInStep = std::exchange(isInStep_, false);
    pushIntoSide(recursion.base);
    isInStep_ = true;
    pushIntoSide(recursion.step);
    isInStep_ = wasInStep;
    const std::vector<ColumnId> copies = addCopies(recursion.columns);
    return {makeRelation(std::move(recursion)), copies};
  }

  Carrier pushInto(WorkingTable working) {
    working.reads.add(readsOf(*domain_));
    working.reads.dimensions &= !working.reads.streams;
    const std::vector<ColumnId> copies = addCopies(working.columns);
    return {makeRelation(std::move(working)), copies};
  }

  std::vector<ColumnId> addCopies(std::vector<ColumnId>& columns) {
    std::vector<ColumnId> copies;
    for (const ColumnId id : outer_) columns.push_back(copies.emplace_back(cloneColumn(query_, id)));
    return copies;
  }

  /// Without keys, each row of the domain has a group, though it be empty.
  Carrier pushInto(Aggregate aggregate, const Carrier& input) {
    Carrier domain = freshDomain();
    Project results;
    for (const ColumnId id : domain.copies) results.columns.push_back({id, column(id)});
    for (AggregateCall& call : aggregate.calls) {
      const ColumnId result = std::exchange(call.result, cloneColumn(query_, call.result));
      results.columns.push_back({result, call.name == "count"
                                             ? makeCoalesce({column(call.result), int8Constant(0)})
                                             : column(call.result)});
    }
    const Carrier groups = group({std::move(aggregate)}, input);
    results.input = makeRelation(Join{Join::Kind::Left, domain.relation, groups.relation,
                                      makeAnd(matching(domain.copies, groups.copies))});
    return {makeRelation(std::move(results)), domain.copies};
  }

  Query& query_;
  const ColumnSet& outer_;
  RelationPtr domain_;
  bool isGate_;
  bool isInStep_ = false;  ///< Of a Recursion, whose WorkingTable then stands for the domain.
};

}  // namespace

Freed freeByDomain(Query& query, const RelationPtr& relation, const ColumnSet& outer,
                   const RelationPtr& domain, const std::vector<AggregateCall>* calls) {
  Pusher pusher(query, outer, domain, !intersects(freeColumns(*relation), outer));
  const Carrier pushed = calls ? pusher.summarize(relation, *calls) : pusher.push(relation);
  return {pushed.relation, pushed.copies, pusher.matching({outer.begin(), outer.end()}, pushed.copies)};
}

RelationPtr keepApart(const Query& query, const Relation& relation, const RelationPtr& input,
                      const std::vector<ColumnId>& keys, bool byIdentity) {
  Relation copy = relation;
  const auto regroup = [&](auto& node, std::vector<ColumnId>& own) {
    node.input = input;
    node.byIdentity |= byIdentity;
    own.insert(own.end(), keys.begin(), keys.end());
  };
  std::visit(Overloaded{[&](Project& project) {
                          project.input = input;
                          for (const ColumnId id : keys)
                            project.columns.push_back({id, reference(query.columns, id)});
                        },
                        [&](Aggregate& node) { regroup(node, node.keys); },
                        [&](TopN& node) { regroup(node, node.partition); },
                        [&](Window& node) { regroup(node, node.partition); },
                        [](OneOf<Scan, Values, Filter, Join, SetOperation, Unnest, Shared, Stamp, Recursion,
                                 WorkingTable> auto&) {
                          throw std::logic_error("this relation cannot keep rows apart");
                        }},
             copy.node);
  return std::make_shared<const Relation>(std::move(copy));
}

}  // namespace domino::ir
