// What all the queries of one statement share while they are bound.
#pragma once

#include <fmt/core.h>

#include "frontend/ast.h"
#include "frontend/expression/binder.h"
#include "frontend/restrictions.h"
#include "ir/build.h"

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
                                  Windowing = "42P20", TooComplex = "54001", TooManyColumns = "54011",
                                  TooManyArguments = "54023";
}  // namespace state

/// For what PostgreSQL refuses too, in its words.
[[noreturn]] void fail(std::string_view sqlState, Span span, std::string message, std::string hint = {});
/// For valid SQL that a stream cannot keep exactly right.
[[noreturn]] void refuse(Span span, std::string message, std::string hint);
/// A hint that names the nearest candidate, or nothing.
std::string suggestion(std::string_view kind, std::string_view name,
                       const std::vector<std::string>& candidates);

struct Mention {
  ir::Oid table;
  ir::Mode mode;
};

struct Context {
  /// The most columns of all of a statement's tables and operators, where each of those counts for
  /// kRelationSize more. What is used twice counts twice.
  static constexpr size_t kMaxSize = 200000;
  static constexpr size_t kRelationSize = 100;
  static constexpr size_t kMaxCommonTableDepth = 64;

  Context(ir::Catalog& names, const kernel::Settings& settings)
      : catalog(names), expressions(names, settings) {}

  ColumnId addColumn(std::string name, ir::Type type);
  ColumnId nextColumn() const { return static_cast<ColumnId>(columns.size()); }
  ExprPtr reference(ColumnId id) const { return ir::reference(columns, id); }
  /// Refuses a statement that grows past kMaxSize.
  void grow(size_t amount, Span span);
  void notice(const std::string& text);

  ir::Catalog& catalog;
  ExpressionBinder expressions;
  std::vector<ir::ColumnInfo> columns;
  size_t size = 0;
  size_t commonTableDepth = 0;
  Outline outline;
  /// By their place in the text. One that is entered before binding overrides what the text says.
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
