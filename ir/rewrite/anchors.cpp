// A dimension is read whenever the row that meets it changes. Above a join with another stream, that stream's
// changes would bring the dimension's later rows into the result.
#include <algorithm>

#include "ir/rewrite/correlation.h"
#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

bool streams(const RelationPtr& relation) {
  return readsOf(*relation).streams;
}

/// Whether its joins and subqueries bring two streams together.
bool mixesStreams(const RelationPtr& relation) {
  if (!isFilterProjectOrJoin(*relation)) return false;
  const std::vector<RelationPtr> inputs = children(*relation);
  const bool inSubquery = streams(makeRelation(Values{{}, {expressions(*relation)}}));
  return std::ranges::count_if(inputs, streams) + inSubquery > 1 || std::ranges::any_of(inputs, mixesStreams);
}

/// What reads dimensions, on its way down.
struct Reader {
  RelationPtr step;  ///< A Project of one column or a Join, with the unit row in place of the streamed rows.
  std::vector<ExprPtr> filters;  ///< Those that it has passed.
  std::vector<ExprPtr> guards;   ///< Of a Project: where its value is needed.

  void pass(const ExprPtr& predicate) {
    const std::vector<ExprPtr> tests = conjuncts(predicate);
    filters.insert(filters.begin(), tests.begin(), tests.end());
  }
};

class Anchorer {
 public:
  explicit Anchorer(Query& query) : query_(query) {}

  RelationPtr anchor(const RelationPtr& written) {
    RelationPtr relation = mapNested(written, [&](const RelationPtr& input) { return anchor(input); });
    if (!readsOf(*relation).dimensions || !mixesStreams(relation)) return relation;
    const auto* join = std::get_if<Join>(&relation->node);
    return join ? anchorJoin(*join) : anchorSubqueries(relation);
  }

 private:
  RelationPtr anchorJoin(Join join) {
    const bool testsSubquery = join.condition && hasSubquery(*join.condition);
    if (join.kind == Join::Kind::Inner && testsSubquery) {
      const ExprPtr condition = std::exchange(join.condition, nullptr);
      return anchorSubqueries(makeRelation(Filter{anchorJoin(join), condition}));
    }
    const RelationPtr step = makeRelation(Join{join.kind, unitRow(), join.right, join.condition});
    // The order of other joins is chosen later.
    const bool isDependent = testsSubquery || !freeColumns(*join.right).empty();
    if (join.kind == Join::Kind::Full || !isDependent || !onlyDimensions(readsOf(*step)))
      return makeRelation(join);
    return place(join.left, {step});
  }

  /// For a Filter or a Project.
  RelationPtr anchorSubqueries(const RelationPtr& relation) {
    RelationPtr input = children(*relation).front();
    const auto* filter = std::get_if<Filter>(&relation->node);
    const std::function<ExprPtr(const ExprPtr&, const ExprPtr&)> extract = [&](const ExprPtr& part,
                                                                               const ExprPtr& guard) {
      if (!hasSubquery(*part)) return part;
      if (!std::holds_alternative<Subquery>(part->node) || !onlyDimensions(readsOf({Values{{}, {{part}}}})))
        return mapGuarded(part, guard, extract);
      const ColumnId id = addColumn(query_.columns, "looked_up", part->type);
      Reader reader{.step = makeRelation(Project{unitRow(), {{id, part}}}), .guards = conjuncts(guard)};
      if (filter) reader.pass(filter->predicate);
      input = place(input, std::move(reader));
      return reference(query_.columns, id);
    };
    const RelationPtr result =
        mapExpressions(relation, [&](const ExprPtr& each) { return extract(each, nullptr); });
    return mapChildren(result, [&](const RelationPtr&) { return input; });
  }

  /// The rows, with the reader's columns.
  RelationPtr place(const RelationPtr& rows, Reader reader) {
    if (!mixesStreams(rows)) return attach(rows, std::move(reader));
    if (const auto* filter = std::get_if<Filter>(&rows->node)) {
      reader.pass(filter->predicate);
      return makeRelation(Filter{place(filter->input, std::move(reader)), filter->predicate});
    }
    const auto* join = std::get_if<Join>(&rows->node);
    return join ? placeInJoin(*join, std::move(reader)) : placeInProject(rows, std::move(reader));
  }

  RelationPtr placeInProject(const RelationPtr& rows, Reader reader) {
    const auto& project = std::get<Project>(rows->node);
    const ColumnSet needed = freeColumns(*reader.step);
    Substitution values;
    for (const Assignment& each : project.columns) {
      if (needed.contains(each.column) && hasSubquery(*each.value)) return attach(rows, std::move(reader));
      values[each.column] = each.value;
    }
    reader.step = substitute(reader.step, values);
    for (std::vector<ExprPtr>* tests : {&reader.filters, &reader.guards}) {
      for (ExprPtr& test : *tests) test = substitute(test, values);
    }
    return keepApart(query_, *rows, place(project.input, reader), outputColumns(*reader.step), false);
  }

  RelationPtr placeInJoin(Join join, Reader reader) {
    const ColumnSet needed = freeColumns(*reader.step);
    const bool isInner = join.kind == Join::Kind::Inner;
    const auto serves = [&](const RelationPtr& side) {
      return streams(side) && isSubset(needed, columnSet(*side));
    };
    const bool left = join.kind != Join::Kind::Full && serves(join.left);
    const bool right = isInner && serves(join.right) && !isLateralUnnest(join);
    if (left == right) return attach(makeRelation(std::move(join)), std::move(reader));
    if (isInner) reader.pass(join.condition);
    RelationPtr& side = left ? join.left : join.right;
    side = place(side, std::move(reader));
    return makeRelation(std::move(join));
  }

  /// The tests that can be decided here still spare the reader rows.
  RelationPtr attach(const RelationPtr& rows, Reader reader) {
    const ColumnSet columns = columnSet(*rows);
    const auto isOutOfReach = [&](const ExprPtr& test) {
      return hasSubquery(*test) || !isSubset(usedColumns(*test), columns);
    };
    std::erase_if(reader.filters, isOutOfReach);
    std::erase_if(reader.guards, isOutOfReach);
    const RelationPtr input = filtered(rows, reader.filters);
    if (const auto* join = std::get_if<Join>(&reader.step->node))
      return makeRelation(Join{join->kind, input, join->right, join->condition});
    const RelationPtr step = mapExpressions(reader.step, [&](const ExprPtr& value) {
      return reader.guards.empty() ? value : guarded(makeAnd(reader.guards), value);
    });
    return keepApart(query_, *step, input, outputColumns(*rows), false);
  }

  Query& query_;
};

}  // namespace

RelationPtr anchorDimensions(Query& query, const RelationPtr& relation) {
  return readsOf(*relation).dimensions ? Anchorer(query).anchor(relation) : relation;
}

}  // namespace domino::ir
