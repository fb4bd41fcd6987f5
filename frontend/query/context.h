// What all the queries of one statement share while they are bound.
#pragma once

#include <fmt/core.h>

#include <set>

#include "frontend/ast.h"
#include "frontend/bind.h"
#include "frontend/expression/binder.h"
#include "frontend/restrictions.h"
#include "frontend/statement.h"
#include "ir/build.h"
#include "ir/uses.h"

namespace domino::frontend::query {

using ir::ColumnId;
using ir::ExprPtr;
using ir::RelationPtr;

/// SQLSTATE codes.
namespace state {
inline constexpr std::string_view Unsupported = "0A000", InvalidLimit = "2201W", InvalidOffset = "2201X",
                                  NullNotAllowed = "22004", InvalidFrameSize = "22013", Syntax = "42601",
                                  DuplicateColumn = "42701", AmbiguousColumn = "42702",
                                  UndefinedColumn = "42703", UndefinedObject = "42704",
                                  DuplicateAlias = "42712", Grouping = "42803", DatatypeMismatch = "42804",
                                  WrongObjectType = "42809", UndefinedFunction = "42883",
                                  UndefinedTable = "42P01", AmbiguousAlias = "42P09",
                                  InvalidColumnReference = "42P10", InvalidTableDefinition = "42P16",
                                  Windowing = "42P20", InvalidRecursion = "42P19", TooComplex = "54001",
                                  TooManyColumns = "54011", TooManyArguments = "54023";
}  // namespace state

/// For what PostgreSQL refuses too, in its words.
[[noreturn]] void fail(std::string_view sqlState, Span span, std::string message, std::string hint = {});
/// For valid SQL that a stream cannot keep exactly right.
[[noreturn]] void refuse(Span span, std::string message, std::string hint);
/// A hint that names the nearest candidate, or nothing.
std::string suggestion(std::string_view kind, std::string_view name,
                       const std::vector<std::string>& candidates);

struct Mention {
  const ir::Table* table;
  ir::Mode mode;
};

/// Where the text that is being bound comes from: the statement, a view or a function.
struct Within {
  std::optional<ir::Mode> mode;  ///< Of all its tables. Absent in the statement, which says it for each.
  ir::Reading rights;            ///< All but what is read.
  std::string functionPath;      ///< The search_path under which it calls functions.
  size_t levels = 0;             ///< Of nesting, in the views and functions around it and in itself.
  Replacements replacements;     ///< Of materialized views and the clock, and of what leads to them.
};

/// An order that rows have when PostgreSQL reads them.
struct Order {
  std::vector<ir::SortKey> keys;
  bool isWritten = false;  ///< Some of it is that of an ORDER BY.
  bool isWhole = false;    ///< It is that of one function or one VALUES, and leaves no ties.

  /// Whether a query may count on it. Any other is followed only where that costs little.
  bool binds() const { return isWritten || isWhole; }
};

struct Context {
  /// The most columns of all of a statement's tables and operators, where each of those counts for
  /// kRelationSize more. What is used twice counts twice.
  static constexpr size_t kMaxSize = 200000;
  static constexpr size_t kRelationSize = 100;
  static constexpr size_t kMaxCommonTableDepth = 64;

  Context(ir::Catalog& names, const kernel::Settings& fixed, bool extended);
  Context(const Context&) = delete;

  ColumnId addColumn(std::string name, ir::Type type);
  ColumnId nextColumn() const { return static_cast<ColumnId>(columns.size()); }
  ExprPtr reference(ColumnId id) const { return ir::reference(columns, id); }
  /// Refuses a statement that grows past kMaxSize.
  void grow(size_t amount, Span span);
  void notice(const std::string& text);
  /// For what a stream cannot use. Binding goes on.
  void object(Span span, std::string message, std::string hint);
  /// Notes that the text uses a relation, or else a function in SQL.
  void noteReading(ir::Oid relation, ir::Oid function = 0);

  ir::Catalog& catalog;
  const kernel::Settings& settings;
  /// Views and functions in SQL then stand for their definitions.
  const bool isExtended;
  ExpressionBinder expressions;
  std::vector<ir::ColumnInfo> columns;
  size_t size = 0;
  size_t commonTableDepth = 0;
  Outline outline;
  Within within;
  ir::Uses uses;
  std::set<ir::Oid> expanding;  ///< The views and functions that are being bound.
  std::map<ir::Oid, ParsedQuery> definitions;
  /// As in BoundStream.
  std::vector<FunctionCopy> copies;
  bool lacksReplacements = false;
  /// By their place in the statement. One that is entered before binding overrides what the text says.
  std::map<size_t, Mention> mentions;
  /// The name of each scalar subquery's column.
  std::map<const ast::Expr*, std::string> subqueryNames;
  std::vector<std::string> notices;
};

/// Gives columns to the expressions that an operator needs of its input.
class Projection {
 public:
  Projection(Context& context, RelationPtr input);

  /// Equal expressions share a column, and a column of the input keeps its id.
  ColumnId add(const ExprPtr& value, std::string name = {});
  /// Always a new column.
  ColumnId addApart(const ExprPtr& value, std::string name);
  /// With exactly the columns that were added.
  RelationPtr alone() const;
  /// With the input's columns too.
  RelationPtr withInput() const;

 private:
  Context& context_;
  RelationPtr input_;
  ir::ColumnSet inputColumns_;
  std::vector<ir::Assignment> added_;
};

/// What a query without FROM reads.
RelationPtr oneRow();
/// The id, if the expression is a reference to a column.
std::optional<ColumnId> columnOf(const ExprPtr& value);

}  // namespace domino::frontend::query
