#include <algorithm>

#include "ir/one_of.h"
#include "ir/rewrite/correlation.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

/// Moves the correlated conjuncts up, through all that lies above them.
class Puller {
 public:
  Puller(Query& query, const ColumnSet& outer, ExprPtr guard)
      : query_(query), outer_(outer), guard_(std::move(guard)) {}

  std::optional<Freed> pull(const RelationPtr& relation) {
    if (!intersects(freeColumns(*relation), outer_)) return Freed{relation};
    if (const auto* filter = std::get_if<Filter>(&relation->node))
      return pullFrom(pull(filter->input), filter->predicate);
    if (const auto* join = std::get_if<Join>(&relation->node)) return pullFrom(*join);
    const bool passes =
        std::visit(Overloaded{[](const Project&) { return true; },
                              [](const Aggregate& node) { return !node.keys.empty() && !node.byIdentity; },
                              [](const TopN& node) { return !node.byIdentity; },
                              [](const Window& node) { return !node.byIdentity; },
                              [](const OneOf<Scan, Values, Filter, Join, SetOperation, Unnest, Shared, Stamp,
                                             Recursion, WorkingTable> auto&) { return false; }},
                   relation->node);
    if (!passes ||
        !std::ranges::all_of(expressions(*relation), [&](const ExprPtr& each) { return stays(each); }))
      return {};
    std::optional<Freed> input = pull(children(*relation).front());
    if (input) input->relation = keepApart(query_, *relation, input->relation, input->keys, false);
    return input;
  }

 private:
  /// Whether it may be evaluated for rows that no outer row asks for.
  bool stays(const ExprPtr& expression) const {
    return !expression ||
           (!intersects(usedColumns(*expression), outer_) && !isFallible(*expression, query_.settings));
  }

  std::optional<Freed> pullFrom(std::optional<Freed> input, const ExprPtr& predicate) {
    if (!input) return {};
    std::vector<ExprPtr> kept;
    for (const ExprPtr& conjunct : conjuncts(predicate)) {
      if (stays(conjunct)) {
        kept.push_back(conjunct);
      } else if (!move(conjunct, *input)) {
        return {};
      }
    }
    input->relation = filtered(input->relation, kept);
    return input;
  }

  bool move(const ExprPtr& conjunct, Freed& freed) {
    if (hasSubquery(*conjunct)) return false;
    if (isSubset(usedColumns(*conjunct), outer_) && !isFallible(*conjunct, query_.settings)) {
      freed.conditions.push_back(conjunct);
      return true;
    }
    const std::optional<Equation> equation = asEquation(*conjunct, outer_, columnSet(*freed.relation));
    if (!equation || equation->identical || !stays(equation->right)) return false;
    Extension keyed(query_, freed.relation);
    freed.keys.push_back(keyed.add(equation->right));
    freed.relation = keyed.finish();
    Call test = std::get<Call>(conjunct->node);
    test.arguments = {
        isFallible(*equation->left, query_.settings) ? guarded(guard_, equation->left) : equation->left,
        reference(query_.columns, freed.keys.back())};
    freed.conditions.push_back(makeExpression(conjunct->type, std::move(test)));
    return true;
  }

  std::optional<Freed> pullFrom(const Join& join) {
    const bool isInner = join.kind == Join::Kind::Inner;
    const ColumnSet rightUses = freeColumns(*join.right);
    if (join.kind == Join::Kind::Full || intersects(rightUses, columnSet(*join.left))) return {};
    if (!isInner && (intersects(rightUses, outer_) || !stays(join.condition))) return {};
    std::optional<Freed> left = pull(join.left);
    const std::optional<Freed> right = pull(join.right);
    if (!left || !right) return {};
    left->relation =
        makeRelation(Join{join.kind, left->relation, right->relation, isInner ? nullptr : join.condition});
    left->keys.insert(left->keys.end(), right->keys.begin(), right->keys.end());
    left->conditions.insert(left->conditions.end(), right->conditions.begin(), right->conditions.end());
    return isInner ? pullFrom(std::move(left), join.condition) : left;
  }

  Query& query_;
  const ColumnSet& outer_;
  ExprPtr guard_;
};

}  // namespace

std::optional<Freed> freeByEquations(Query& query, const RelationPtr& relation, const ColumnSet& outer,
                                     const ExprPtr& guard) {
  return Puller(query, outer, guard).pull(relation);
}

}  // namespace domino::ir
