// Every set operation is a grouping of the UNION ALL of its sides.
#include <algorithm>

#include "ir/rewrite/passes.h"
#include "ir/rewrite/projection.h"

namespace domino::ir {
namespace {

using Kind = SetOperation::Kind;
using Side = SetOperation::Side;

/// Numbers the repeats of each row, which makes the sides of INTERSECT ALL and EXCEPT ALL sets.
void numberRepeats(Query& query, Side& side) {
  const ColumnId number = addColumn(query.columns, "repeat", kernel::builtinType(kernel::oid::Int8));
  side.input =
      makeRelation(Window{side.input, side.columns, {}, {{{.result = number, .name = "row_number"}}}});
  side.columns.push_back(number);
}

void tag(Query& query, Side& side, bool value) {
  Extension tagged(query, side.input);
  side.columns.push_back(tagged.add(booleanConstant(value), "is_left"));
  side.input = tagged.finish();
}

RelationPtr expand(Query& query, SetOperation operation) {
  const Kind kind = std::exchange(operation.kind, Kind::Union);
  const bool all = std::exchange(operation.all, true);
  if (kind == Kind::Union && !operation.columns.empty()) {
    const RelationPtr rows = makeRelation(operation);
    return all ? rows : makeRelation(Aggregate{rows, operation.columns});
  }
  if (kind == Kind::Union && all) return makeRelation(operation);
  if (all) {
    numberRepeats(query, operation.left);
    numberRepeats(query, operation.right);
    operation.columns.push_back(cloneColumn(query, operation.left.columns.back()));
  }
  const std::vector<ColumnId> keys = operation.columns;
  tag(query, operation.left, true);
  tag(query, operation.right, false);
  const ColumnId isLeft = operation.columns.emplace_back(cloneColumn(query, operation.left.columns.back()));
  const auto call = [&](const char* function, const char* name) {
    return AggregateCall{addColumn(query.columns, name, kernel::builtinType(kernel::oid::Bool)),
                         function,
                         {kernel::oid::Bool},
                         {isLeft}};
  };
  const Aggregate groups{
      makeRelation(operation), keys, {call("bool_or", "in_left"), call("bool_and", "only_left")}};
  const ExprPtr inLeft = reference(query.columns, groups.calls[0].result);
  const ExprPtr onlyLeft = reference(query.columns, groups.calls[1].result);
  if (kind == Kind::Union) return filtered(makeRelation(groups), {makeIsNotNull(inLeft)});
  return filtered(makeRelation(groups),
                  kind == Kind::Except ? std::vector{onlyLeft} : std::vector{inLeft, makeNot(onlyLeft)});
}

/// A balanced union of one projection for each row.
RelationPtr unite(Query& query, std::span<const std::vector<ExprPtr>> rows,
                  const std::vector<ColumnId>& columns) {
  if (rows.size() == 1) {
    Project project{unitRow()};
    for (size_t i = 0; i < columns.size(); ++i) {
      project.columns.push_back({columns[i], withType(rows[0][i], query.columns[columns[i]].type)});
    }
    return makeRelation(std::move(project));
  }
  const auto side = [&](std::span<const std::vector<ExprPtr>> half) {
    Side made;
    for (const ColumnId id : columns) made.columns.push_back(cloneColumn(query, id));
    made.input = unite(query, half, made.columns);
    return made;
  };
  return makeRelation(SetOperation{Kind::Union, true, side(rows.first(rows.size() / 2)),
                                   side(rows.subspan(rows.size() / 2)), columns});
}

}  // namespace

RelationPtr expandSets(Query& query, const RelationPtr& relation) {
  RelationPtr result =
      mapNested(relation, [&](const RelationPtr& input) { return expandSets(query, input); });
  if (const auto* operation = std::get_if<SetOperation>(&result->node)) return expand(query, *operation);
  const auto* values = std::get_if<Values>(&result->node);
  const auto varies = [](const ExprPtr& value) {
    return hasSubquery(*value) || !usedColumns(*value).empty();
  };
  if (values && std::ranges::any_of(expressions(*result), varies))
    return unite(query, values->rows, values->columns);
  return result;
}

}  // namespace domino::ir
