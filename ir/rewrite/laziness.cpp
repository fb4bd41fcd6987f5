// Once a subquery or a lateral join is decorrelated, it is computed for all the rows beneath it. So before
// that, a subquery that nothing uses goes, the others rise above filters and joins, and conditions sink.

#include <algorithm>

#include "ir/rewrite/passes.h"
#include "ir/rewrite/predicates.h"
#include "ir/rewrite/projection.h"
#include "ir/rewrite/properties.h"

namespace domino::ir {
namespace {

RelationPtr withoutUnused(const RelationPtr& relation, ColumnSet needed);

ExprPtr withoutUnused(const ExprPtr& part) {
  const auto* subquery = std::get_if<Subquery>(&part->node);
  if (!subquery) return part;
  Subquery copy = *subquery;
  ColumnSet needed = copy.test ? usedColumns(*copy.test) : ColumnSet{};
  if (copy.kind == Subquery::Kind::Scalar) needed.insert(copy.value);
  copy.query = withoutUnused(copy.query, std::move(needed));
  return makeExpression(part->type, std::move(copy));
}

void narrow(SetOperation& all, const ColumnSet& needed) {
  if (all.kind != SetOperation::Kind::Union || !all.all) return;
  for (auto i = std::ssize(all.columns); i-- > 0;) {
    if (needed.contains(all.columns[i])) continue;
    for (auto* columns : {&all.left.columns, &all.right.columns, &all.columns})
      columns->erase(columns->begin() + i);
  }
}

/// Drops the computed columns that are not `needed`, nor used on the way up.
RelationPtr withoutUnused(const RelationPtr& relation, ColumnSet needed) {
  Relation copy = *relation;
  if (auto* project = std::get_if<Project>(&copy.node)) {
    std::erase_if(project->columns, [&](const Assignment& each) { return !needed.contains(each.column); });
  } else if (auto* groups = std::get_if<Aggregate>(&copy.node)) {
    std::erase_if(groups->calls, [&](const AggregateCall& call) { return !needed.contains(call.result); });
  } else if (auto* all = std::get_if<SetOperation>(&copy.node)) {
    narrow(*all, needed);
  }
  const RelationPtr own = mapExpressions(makeRelation(std::move(copy.node)), [](const ExprPtr& each) {
    return transform(each, [](const ExprPtr& part) { return withoutUnused(part); });
  });
  needed.merge(usedColumns(*own));
  const auto* join = std::get_if<Join>(&own->node);
  if (!join) return mapChildren(own, [&](const RelationPtr& input) { return withoutUnused(input, needed); });
  const RelationPtr right = withoutUnused(join->right, needed);
  needed.merge(freeColumns(*right));
  return makeRelation(Join{join->kind, withoutUnused(join->left, needed), right, join->condition});
}

bool selectsSubquery(const RelationPtr& relation) {
  bool found =
      std::holds_alternative<Project>(relation->node) &&
      std::ranges::any_of(expressions(*relation), [](const ExprPtr& each) { return hasSubquery(*each); });
  mapNested(relation, [&](const RelationPtr& input) {
    found = found || selectsSubquery(input);
    return input;
  });
  return found;
}

/// When a dimension is read depends on where its subquery stands, so such a one stays.
bool mayMove(const ExprPtr& value) {
  return !readsOf({Values{{}, {{value}}}}).dimensions;
}

class Mover {
 public:
  explicit Mover(Query& query) : query_(query) {}

  RelationPtr move(const RelationPtr& written) {
    const RelationPtr relation = mapNested(written, [&](const RelationPtr& input) { return move(input); });
    if (const auto* filter = std::get_if<Filter>(&relation->node)) return move(*filter);
    if (const auto* join = std::get_if<Join>(&relation->node)) return move(*join);
    if (const auto* project = std::get_if<Project>(&relation->node)) return move(*project);
    const auto* top = std::get_if<TopN>(&relation->node);
    if (!top) return relation;
    TopN copy = *top;
    const std::vector<Assignment> raised = detach(copy.input, usedColumns(*relation));
    return attach(makeRelation(std::move(copy)), raised);
  }

 private:
  /// Takes from a Project the subqueries whose columns are not `kept`. It then gives what those use.
  std::vector<Assignment> detach(RelationPtr& relation, const ColumnSet& kept) const {
    const auto* project = std::get_if<Project>(&relation->node);
    if (!project || project->isBarrier) return {};
    std::vector<Assignment> raised;
    Project rest{project->input};
    ColumnSet operands;
    for (const Assignment& each : project->columns) {
      const bool rises = !kept.contains(each.column) && hasSubquery(*each.value) && mayMove(each.value);
      (rises ? raised : rest.columns).push_back(each);
      if (rises) operands.merge(usedColumns(*each.value));
    }
    if (raised.empty()) return {};
    for (const ColumnId id : columnSet(*project->input)) {
      if (operands.contains(id) && std::ranges::count(rest.columns, id, &Assignment::column) == 0)
        rest.columns.push_back({id, reference(query_.columns, id)});
    }
    relation = makeRelation(std::move(rest));
    return raised;
  }

  RelationPtr attach(const RelationPtr& relation, std::vector<Assignment> raised) const {
    if (raised.empty()) return relation;
    for (const ColumnId id : outputColumns(*relation)) raised.push_back({id, reference(query_.columns, id)});
    return makeRelation(Project{relation, std::move(raised)});
  }

  RelationPtr move(Filter filter) const {
    std::vector<ExprPtr> tests = conjuncts(filter.predicate);
    const std::vector<Assignment> raised = detach(filter.input, {});
    ColumnSet late;
    for (const Assignment& each : raised) late.insert(each.column);
    const auto last = std::ranges::stable_partition(
        tests, [&](const ExprPtr& test) { return !intersects(usedColumns(*test), late); });
    return filtered(attach(withTests(filter.input, {tests.begin(), last.begin()}), raised),
                    {last.begin(), last.end()});
  }

  RelationPtr move(Join join) const {
    if (join.kind == Join::Kind::Full) return makeRelation(std::move(join));
    ColumnSet kept = freeColumns(*join.right);
    if (join.condition) kept.merge(usedColumns(*join.condition));
    std::vector<Assignment> raised = detach(join.left, kept);
    if (join.kind == Join::Kind::Inner) {
      std::ranges::copy(detach(join.right, kept), std::back_inserter(raised));
      std::vector<ExprPtr> tests = conjuncts(join.condition);
      if (std::erase_if(tests, [&](const ExprPtr& test) { return sinkInto(join, test); }) > 0)
        join.condition = tests.empty() ? nullptr : makeAnd(tests);
    }
    return attach(makeRelation(std::move(join)), std::move(raised));
  }

  /// A subquery takes the place of its column, if that stands once. Two copies would define the same ids.
  RelationPtr move(Project project) const {
    ColumnSet seen;
    ColumnSet repeated;
    for (const Assignment& each : project.columns) {
      contains(*each.value, [&](const Expression& part) {
        const auto* column = std::get_if<ColumnRef>(&part.node);
        if (column && !seen.insert(column->id).second) repeated.insert(column->id);
        if (std::holds_alternative<Subquery>(part.node)) repeated.merge(usedColumns(part));
        return false;
      });
    }
    Substitution values;
    for (const Assignment& each : detach(project.input, repeated)) values[each.column] = each.value;
    for (Assignment& each : project.columns) each.value = substitute(each.value, values);
    return makeRelation(std::move(project));
  }

  RelationPtr withTests(RelationPtr relation, std::vector<ExprPtr> tests) const {
    std::erase_if(tests, [&](const ExprPtr& test) { return sink(relation, test); });
    return filtered(relation, tests);
  }

  /// Moves the test into the relation, if it then comes before a subquery or a lateral join that could fail.
  bool sink(RelationPtr& relation, const ExprPtr& test) const {
    Relation copy = *relation;
    bool sinks = false;
    if (auto* filter = std::get_if<Filter>(&copy.node)) {
      sinks = sink(filter->input, test);
      if (!sinks && !hasSubquery(*test) && hasFallibleSubquery(filter->predicate)) {
        filter->predicate = makeAnd({filter->predicate, test});
        sinks = true;
      }
    } else if (auto* project = std::get_if<Project>(&copy.node); project && !project->isBarrier) {
      const ExprPtr below = overInput(*project, test);
      sinks = below && sink(project->input, below);
    } else if (auto* join = std::get_if<Join>(&copy.node)) {
      sinks = sinkInto(*join, test);
    }
    if (sinks) relation = makeRelation(std::move(copy.node));
    return sinks;
  }

  bool sinkInto(Join& join, const ExprPtr& test) const {
    const ColumnSet used = usedColumns(*test);
    const bool usesLeft = intersects(used, columnSet(*join.left));
    const bool usesRight = intersects(used, columnSet(*join.right));
    if (join.kind == Join::Kind::Full || usesLeft == usesRight || !mayMove(test)) return false;
    if (usesRight) return join.kind == Join::Kind::Inner && sink(join.right, test);
    if (sink(join.left, test)) return true;
    const bool isLateral = intersects(freeColumns(*join.right), columnSet(*join.left));
    if (!(isLateral && isFallible(*join.right, query_.settings)) && !hasFallibleSubquery(join.condition))
      return false;
    join.left = filtered(join.left, {test});
    return true;
  }

  /// Null unless the test uses only columns that pass through.
  static ExprPtr overInput(const Project& project, const ExprPtr& test) {
    const ColumnSet used = usedColumns(*test);
    Substitution values;
    for (const Assignment& each : project.columns) {
      if (!used.contains(each.column)) continue;
      if (!renamedColumn(*each.value)) return nullptr;
      values[each.column] = each.value;
    }
    return substitute(test, values);
  }

  bool hasFallibleSubquery(const ExprPtr& predicate) const {
    return predicate && contains(*predicate, [&](const Expression& part) {
             const auto* subquery = std::get_if<Subquery>(&part.node);
             return subquery && (subquery->kind == Subquery::Kind::Scalar ||
                                 isFallible(*subquery->query, query_.settings));
           });
  }

  Query& query_;
};

}  // namespace

RelationPtr evaluateLate(Query& query, const RelationPtr& root) {
  const ColumnSet output(query.output.begin(), query.output.end());
  return Mover(query).move(selectsSubquery(root) ? withoutUnused(root, output) : root);
}

}  // namespace domino::ir
