// The rules of the dialects, and what they need to know of a query.
#pragma once

#include <map>
#include <vector>

#include "frontend/bind.h"
#include "ir/catalog.h"
#include "ir/walk.h"

namespace domino::frontend {

/// What binding saw, and where.
struct Outline {
  struct Source {
    const ir::Table* table;
    ir::Mode mode;
    Span span;
  };
  struct Grouping {
    size_t streams;  ///< How many STREAMING tables its rows come from.
    bool global;
    Span span;
  };
  /// A join with a stream on each side. The left side defined the column ids from `begin` to `middle`, and
  /// the right side those from there to `end`.
  struct StreamJoin {
    bool outer;
    ir::ColumnId begin, middle, end;
    Span span;
  };
  struct Column {
    Identifier name;
    ir::ColumnId id;
  };

  std::vector<Source> sources;
  std::vector<Grouping> groupings;
  std::vector<StreamJoin> joins;
  std::vector<ir::ExprPtr> conditions;  ///< Of WHERE, ON and USING.
  std::map<ir::ColumnId, ir::ExprPtr> definitions;
  ir::ColumnSet measures;  ///< The outputs of grouped queries that are not their keys.
  std::vector<Span> withClauses, havings, aggregatesInExpressions, distincts, setOperations, windows,
      subqueries, orders, limits, otherAggregates, setFunctions, wholeRows;

  /// False if binding stopped early. No rule then complains of what it does not find.
  bool complete = false;
  Span span;
  std::vector<Column> output;
  std::vector<Column> distributedBy;

  size_t streams() const;
};

/// In the order of the text.
std::vector<Diagnostic> brokenRules(const Outline& query, Dialect dialect);

}  // namespace domino::frontend
