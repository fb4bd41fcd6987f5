// The rows of set-returning functions, in FROM or in a select list.
#pragma once

#include <optional>

#include "frontend/query/query.h"

namespace domino::frontend::query {

/// A relation that may use the columns of the rows that it is joined to.
struct SetRows {
  RelationPtr relation;
  std::vector<ExprPtr> values;  ///< Over its columns. Each is NULL where those are.
  Order order;
  std::optional<ColumnId> ordinality;
};

/// Its OUT parameters, with the names that the server gives those that have none.
std::vector<kernel::Field> namedOutputs(const ResolvedCall& call);
/// The type of each of a function's rows. Several OUT parameters make a record.
ir::Type elementType(const ResolvedCall& call);

/// The one value is of elementType(). The rows are compiled, or the function's body, or else the server's.
SetRows rowsOfSet(Context& context, const SetCall& set);

/// Builds a query for the server, which gives its rows as an array.
class ServerRows {
 public:
  explicit ServerRows(Context& context) : context_(context) {}

  void addText(const std::string& sql) { call_.sql.back() += sql; }
  void addCall(const std::vector<std::string>& sql, const std::vector<ExprPtr>& arguments);
  /// What was added is the list of a SELECT, or with `isFrom` of a ROWS FROM, that has columns of these
  /// types. There is one value, the record of them.
  SetRows finish(const std::vector<kernel::Field>& columns, bool isFrom, Span span);

 private:
  Context& context_;
  ir::Call call_{.sql = {""}, .spelling = "rows", .strict = false};
};

/// Notes an obstacle unless the server can compute the function's rows.
void admitSet(Context& context, const SetCall& set);

}  // namespace domino::frontend::query
