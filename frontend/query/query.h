// Binds a query of any kind: SELECT, VALUES or a set operation, with its WITH, ORDER BY and LIMIT.
#pragma once

#include "frontend/query/context.h"

namespace domino::frontend::query {

struct Block;
struct CommonTable;
struct Rows;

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
  /// Set while its recursive term is bound, which counts its uses here.
  const Rows* working = nullptr;
  size_t workingUses = 0;
};

struct Output {
  std::string name;
  ColumnId id;
  /// What the query wrote for it, to tell an untyped literal or an explicit collation. It is not for the IR:
  /// its columns are out of reach.
  ExprPtr written;
  Span span;
  bool isAdded = false;  ///< By SEARCH or CYCLE.
};

/// Until the statement is renumbered, a relation may be shared, and so define its columns in two places.
struct Rows {
  RelationPtr relation;
  std::vector<Output> columns;
  Order order;  ///< The relation has these columns too.
};

Rows bindQuery(Context& context, const ast::Select& query, Surroundings surroundings);
/// `use` is where it is named.
Rows bindCommonTable(Context& context, CommonTable& table, Span use);

// set_operation.cpp
Rows combine(Context& context, const ast::SetOperation& operation, const Rows& left, const Rows& right);
/// A side's column as the common type. `unified` is what that type made of the expression that was written
/// for it.
ExprPtr convert(Context& context, const Output& column, const ExprPtr& unified, const ir::Type& type,
                std::string_view construct);

// recursion.cpp
/// The UNION that is the query of a table of WITH RECURSIVE. It need not use that table.
Rows bindRecursion(Context& context, CommonTable& table, Surroundings surroundings);

}  // namespace domino::frontend::query
