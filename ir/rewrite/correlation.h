// Frees a relation of the outer columns that it uses, so that an ordinary join can stand for evaluating it
// once for each outer row.
#pragma once

#include <optional>
#include <vector>

#include "ir/relation.h"
#include "ir/walk.h"

namespace domino::ir {

struct Freed {
  RelationPtr relation;
  /// The columns that it gained. They tell which outer rows each of its rows is for.
  std::vector<ColumnId> keys;
  /// Over those and the outer columns.
  std::vector<ExprPtr> conditions;
};

/// Neumann and Kemper's unnesting, which works for every relation. `domain` has each combination of the
/// `outer` columns' values once, and is joined in wherever they are used. With `calls`, the result has
/// one row for each combination that has any, with the calls' results over them. A relation that uses none of
/// them gets the domain beneath whatever could fail, which is then not computed while the domain is empty.
Freed freeByDomain(Query& query, const RelationPtr& relation, const ColumnSet& outer,
                   const RelationPtr& domain, const std::vector<AggregateCall>* calls);

/// Does without a domain, where the outer columns are only equated with inner ones and no fallible
/// expression would meet more rows. `guard`, which may be null, tells the outer rows that need an answer.
std::optional<Freed> freeByEquations(Query& query, const RelationPtr& relation, const ColumnSet& outer,
                                     const ExprPtr& guard);

/// For a Project, Aggregate, TopN or Window: the same over `input`, with rows of different `keys` kept apart.
RelationPtr keepApart(const Query& query, const Relation& relation, const RelationPtr& input,
                      const std::vector<ColumnId>& keys, bool byIdentity);

}  // namespace domino::ir
