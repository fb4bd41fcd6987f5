// Chooses the order of joins.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ir/relation.h"

namespace domino::ir {

/// Relations and predicates that were written as a tree of inner joins, left joins and filters.
struct JoinGraph {
  /// The relations from `first` up to `end`.
  struct Range {
    size_t first = 0;
    size_t end = 0;
  };

  struct Member {
    enum class Role {
      Plain,
      Optional,  ///< The right side of a left join.
      Elements,  ///< A lateral Unnest.
    };
    RelationPtr relation;
    Role role = Role::Plain;
    Range left;                      ///< Unless Plain: what it was joined to.
    std::vector<ExprPtr> condition;  ///< Of an Optional.
    bool arranged = false;
  };

  struct Predicate {
    ExprPtr test;
    Range written;  ///< What it was applied to. If it is fallible, it waits for all of that.
  };

  std::vector<Member> members;
  std::vector<Predicate> predicates;  ///< Inner ones first.
};

/// A dimension is joined to a stream before that is joined to another, so that it is read as of that
/// stream's row. Streams are joined by their keys, first where the result is small and made of few
/// tables, and without keys last of all.
RelationPtr orderJoins(Query& query, const JoinGraph& graph);

}  // namespace domino::ir
