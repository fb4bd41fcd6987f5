// Builds the small relations that rewrites put between others.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/build.h"
#include "ir/print/expression.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"

namespace domino::ir {

/// A Project that has all its input's columns, and those that are added.
class Extension {
 public:
  Extension(Query& query, RelationPtr input) : query_(query), project_{std::move(input), {}} {
    for (const ColumnId id : outputColumns(*project_.input))
      project_.columns.push_back({id, reference(query.columns, id)});
  }

  ColumnId add(const ExprPtr& value, std::string name = {}) {
    if (name.empty()) name = suggestName(*value, query_.columns);
    project_.columns.push_back({addColumn(query_.columns, std::move(name), value->type), value});
    return project_.columns.back().column;
  }

  RelationPtr finish() { return makeRelation(std::move(project_)); }

 private:
  Query& query_;
  Project project_;
};

inline RelationPtr barrierOver(const Query& query, const RelationPtr& input) {
  Project barrier{.input = input, .isBarrier = true};
  for (const ColumnId id : outputColumns(*input))
    barrier.columns.push_back({id, reference(query.columns, id)});
  return makeRelation(std::move(barrier));
}

inline RelationPtr filtered(RelationPtr input, const std::vector<ExprPtr>& predicates) {
  ExprPtr predicate = makeAnd(predicates);
  return booleanValue(*predicate) == true ? input
                                          : makeRelation(Filter{std::move(input), std::move(predicate)});
}

/// A new column like the given one.
inline ColumnId cloneColumn(Query& query, ColumnId id) {
  const ColumnInfo info = query.columns[id];
  return addColumn(query.columns, info.name, info.type);
}

inline AggregateCall countRows(Query& query) {
  return {.result = addColumn(query.columns, "count", kernel::builtinType(kernel::oid::Int8)),
          .name = "count"};
}

inline RelationPtr unitRow() {
  return makeRelation(Values{{}, std::vector<std::vector<ExprPtr>>(1)});
}

}  // namespace domino::ir
