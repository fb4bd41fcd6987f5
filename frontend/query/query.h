// Binds a query of any kind: SELECT, VALUES or a set operation, with its WITH, ORDER BY and LIMIT.
#pragma once

#include "frontend/query/context.h"

namespace domino::frontend::query {

struct Block;
struct CommonTable;

/// What a query can name besides its own FROM.
struct Surroundings {
  Block* block = nullptr;
  CommonTable* commonTables = nullptr;  ///< The innermost.
};

/// A query of a WITH clause. It is bound anew for each use.
struct CommonTable {
  const ast::CommonTable* definition;
  Surroundings surroundings;
  CommonTable* previous;
  bool used = false;
  bool beingBound = false;
};

struct Output {
  std::string name;
  ColumnId id;
  /// What the query wrote for it, to tell an untyped literal or an explicit collation. It is not for the IR:
  /// its columns are out of reach.
  ExprPtr written;
  Span span;
};

/// Until the statement is renumbered, a relation may be shared, and so define its columns in two places.
struct Rows {
  RelationPtr relation;
  std::vector<Output> columns;
};

Rows bindQuery(Context& context, const ast::Select& query, Surroundings surroundings);
/// `use` is where it is named.
Rows bindCommonTable(Context& context, CommonTable& table, Span use);
Rows bindSetOperation(Context& context, const ast::SetOperation& operation, Surroundings surroundings);

}  // namespace domino::frontend::query
