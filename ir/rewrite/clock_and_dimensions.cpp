// A streamed row keeps the rows of a dimension that it met when it was committed, while the clock goes on. So
// nothing may depend on the clock until they have met.
#include <algorithm>

#include "ir/clock/terms.h"
#include "ir/lower.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"
#include "ir/rewrite/shared_bodies.h"

namespace domino::ir {
namespace {

bool looksUp(const Join& join) {
  const Reads left = readsOf(*join.left);
  const Reads right = readsOf(*join.right);
  return (onlyDimensions(left) && right.streams) || (onlyDimensions(right) && left.streams);
}

/// The result of a grouping, a ranking or a set operation is a new row, which meets a dimension when it
/// changes.
bool decidesRowsByClock(const Relation& relation) {
  if (!isFilterProjectOrJoin(relation)) return false;
  const auto* join = std::get_if<Join>(&relation.node);
  if (join && readsOf(*join->right).clock && readsOf(*join->right).dimensions) return true;
  return std::ranges::any_of(expressions(relation), [](const ExprPtr& each) { return readsClock(*each); }) ||
         std::ranges::any_of(children(relation),
                             [](const RelationPtr& each) { return decidesRowsByClock(*each); });
}

class Lifter {
 public:
  explicit Lifter(const Query& query) : query_(query) {}

  RelationPtr visit(const RelationPtr& relation) {
    if (const auto* shared = std::get_if<Shared>(&relation->node))
      return bodies_.map(*shared, [&](const RelationPtr& body) { return visit(body); });
    const auto* join = std::get_if<Join>(&relation->node);
    if (!join || !looksUp(*join)) return visitInputs(relation);
    std::vector<ExprPtr> tests;
    const RelationPtr rest = lift(relation, tests);
    return filtered(rest, tests);
  }

 private:
  RelationPtr visitInputs(const RelationPtr& relation) {
    return mapChildren(relation, [&](const RelationPtr& input) { return visit(input); });
  }

  /// Gives the relation without the tests that it adds, and with the columns that they need.
  RelationPtr lift(const RelationPtr& relation, std::vector<ExprPtr>& tests) {
    if (const auto* filter = std::get_if<Filter>(&relation->node)) {
      const RelationPtr input = lift(filter->input, tests);
      return filtered(input, {liftFrom(filter->predicate, tests)});
    }
    if (const auto* project = std::get_if<Project>(&relation->node); project && !project->isBarrier)
      return lift(*project, tests);
    const auto* found = std::get_if<Join>(&relation->node);
    if (!found) return visit(relation);
    if (found->kind == Join::Kind::Full) return visitInputs(relation);
    Join join = *found;
    join.left = lift(join.left, tests);
    join.right = join.kind == Join::Kind::Inner ? lift(join.right, tests) : visit(join.right);
    if (join.kind == Join::Kind::Inner && join.condition) join.condition = liftFrom(join.condition, tests);
    return makeRelation(std::move(join));
  }

  RelationPtr lift(Project project, std::vector<ExprPtr>& tests) {
    const size_t before = tests.size();
    project.input = lift(project.input, tests);
    ColumnSet needed;
    for (size_t i = before; i < tests.size(); ++i) needed.merge(usedColumns(*tests[i]));
    for (const Assignment& each : project.columns) needed.erase(each.column);
    for (const ColumnId id : needed) project.columns.push_back({id, reference(query_.columns, id)});
    return makeRelation(std::move(project));
  }

  /// A test that can fail goes along, for those of the clock may be its guards.
  ExprPtr liftFrom(const ExprPtr& predicate, std::vector<ExprPtr>& tests) const {
    std::vector<ExprPtr> kept;
    for (const ExprPtr& test : conjuncts(predicate)) {
      const bool follows = !tests.empty() && isFallible(*test, query_.settings) && !asEquation(*test);
      (readsClock(*test) || follows ? tests : kept).push_back(test);
    }
    return makeAnd(kept);
  }

  const Query& query_;
  SharedBodies bodies_;
};

}  // namespace

RelationPtr correlateClockJoins(const RelationPtr& relation) {
  RelationPtr result = mapNested(relation, correlateClockJoins);
  const auto* join = std::get_if<Join>(&result->node);
  if (!join || join->kind != Join::Kind::Left || !join->condition || !looksUp(*join)) return result;
  const RelationPtr matches = filtered(join->right, {join->condition});
  return readsDimensionByClock(*matches) ? makeRelation(Join{join->kind, join->left, matches, nullptr})
                                         : result;
}

RelationPtr beforeClock(const Query& query, const RelationPtr& rows, const ColumnSet& needed, ColumnId added,
                        const RelationMapper& mapper) {
  if (!decidesRowsByClock(*rows)) return mapper(rows);
  const auto hasAll = [&](const RelationPtr& part) {
    return readsOf(*part).streams && isSubset(needed, columnSet(*part));
  };
  const auto descend = [&](RelationPtr& part) { part = beforeClock(query, part, needed, added, mapper); };
  Relation copy = *rows;
  auto* filter = std::get_if<Filter>(&copy.node);
  auto* project = std::get_if<Project>(&copy.node);
  auto* join = std::get_if<Join>(&copy.node);
  if (filter) {
    descend(filter->input);
  } else if (project && hasAll(project->input)) {
    descend(project->input);
    project->columns.push_back({added, reference(query.columns, added)});
  } else if (join && join->kind != Join::Kind::Full && hasAll(join->left)) {
    descend(join->left);
  } else if (join && join->kind == Join::Kind::Inner && hasAll(join->right)) {
    descend(join->right);
  } else if (join && join->kind != Join::Kind::Inner) {
    // The clock decides whether those columns are NULL, so the dimension is looked up by what it gives.
    return mapper(rows);
  } else {
    throw Unsupported(
        "this subquery or LEFT JOIN would meet its dimension only after the clock has been tested",
        "test the clock in the outermost WHERE, or write STREAMING before the dimension");
  }
  return std::make_shared<const Relation>(std::move(copy));
}

RelationPtr liftClockTests(const Query& query, const RelationPtr& root) {
  return Lifter(query).visit(root);
}

}  // namespace domino::ir
