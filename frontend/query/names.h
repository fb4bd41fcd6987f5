// Finds the tables and columns that names stand for.
#pragma once

#include <deque>
#include <functional>

#include "frontend/query/context.h"

namespace domino::frontend::query {

struct Column {
  std::string name;
  ExprPtr value;
  /// If set, must be called before `value` is used: it has a generated column computed.
  std::function<void(Span)> prepare;
  bool isHidden = false;  ///< From `*`.
  /// Its alias may be one that the server made up to print a view, where it has another column's name.
  bool mayBeDuplicate = false;

  /// A node of its own for each use, so that an error can be traced to its place.
  ExprPtr use(Span span) const;
};

/// What one item of FROM brings into scope.
struct Range {
  std::string name;  ///< Empty for a join or a subquery without an alias.
  std::vector<Column> columns;
  const ir::Table* table = nullptr;
  bool aliased = false;
  std::vector<ColumnId> primaryKey;
  Order order;
  ir::Oid rowType = kernel::oid::Record;
  /// What the range's name stands for as a value. It is made at its first use, by `makeWholeRow`.
  mutable std::optional<Column> wholeRow;
  std::function<Column(const Range&, Span)> makeWholeRow;
};

struct Visible {
  const Range* range;
  bool byColumn = true;    ///< False inside a join, which shows the columns itself.
  bool forbidden = false;  ///< On the left of a RIGHT or FULL join, as seen from its right.
};
using Namespace = std::vector<Visible>;

/// The names of one query, inside those of the queries around it.
struct Names {
  const Names* outer = nullptr;
  std::deque<Range> ranges;
  Namespace visible;

  const Column& find(const ast::ColumnRef& reference, Span span) const;
  /// Looks in this query alone. Null if there is no such column.
  const Column* findHere(const std::string& name, Span span) const;
  /// The columns of `*` or `table.*`.
  std::vector<const Column*> expand(const ast::ColumnRef& star, Span span) const;
};

/// `left` and `right` together, unless they give one name to two ranges.
Namespace combine(Namespace left, const Namespace& right, Span span);
/// Renames the first columns. `kind` is for the message: "table", "WITH query".
void renameColumns(std::vector<Column>& columns, const ast::Alias& alias, std::string_view kind);
/// One for each field of a composite value.
std::vector<Column> fieldColumns(Context& context, const ExprPtr& composite);

bool isSystemColumn(std::string_view name);

}  // namespace domino::frontend::query
