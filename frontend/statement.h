// The stream statements, parsed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "frontend/diagnostic.h"

namespace domino::frontend {

namespace ast {
struct Expr;
struct Select;
}  // namespace ast

/// A statement past these limits is refused, so later passes may recurse over its tree. Each operator, join
/// or set operation of a chain is a level, but not each AND or OR. A subquery is kLevelsOfSubquery.
inline constexpr size_t kLongestStatement = 1 << 20;
inline constexpr size_t kDeepestNesting = 500;
inline constexpr size_t kLevelsOfSubquery = 5;

/// Identifiers are folded, unquoted and cut to 63 bytes, as the server has them.
struct Identifier {
  std::string text;
  Span span;
};

struct QualifiedName {
  std::string schema;  ///< Empty if not given.
  std::string name;
  Span span;
};

struct Option {
  std::string name;  ///< With its namespace, as in `toast.autovacuum_enabled`.
  std::optional<std::string> value;
  Span span;
};

struct CreateStream {
  QualifiedName name;
  bool ifNotExists = false;
  bool orReplace = false;
  bool discardHistory = false;
  std::vector<Identifier> columns;
  std::shared_ptr<const ast::Select> query;
  std::string plainQuery;  ///< The query as PostgreSQL reads it: without STREAMING, WITH DATA and comments.
  bool withData = true;
  std::vector<Identifier> primaryKey;
  std::vector<Identifier> distributedBy;
  std::string accessMethod;     ///< Empty for the default.
  std::vector<Option> options;  ///< Ours and PostgreSQL's.
  std::string partitionBy;      ///< What follows PARTITION BY, as written; empty if none.
  /// What was dropped: YMatrix's storage methods and their options.
  std::vector<std::string> notices;
};

struct DropStream {
  QualifiedName name;
  bool ifExists = false;
  bool keepTable = false;
  bool cascade = false;
};

struct AlterStream {
  enum class Action { Pause, Resume, Rename, Set };
  QualifiedName name;
  Action action;
  std::string newName;
  std::vector<Option> options;
};

struct RefreshStream {
  QualifiedName name;
  bool discardHistory = false;
};

struct ExplainStream {
  QualifiedName name;
};

using StreamStatement = std::variant<CreateStream, DropStream, AlterStream, RefreshStream, ExplainStream>;

/// Exactly one statement, with or without its semicolon. Any thread may call it. Throws Refusal.
StreamStatement parseStreamStatement(std::string_view sql);

/// SQL that was written under standard_conforming_strings = off, as it must be written with that on.
std::string withConformingStrings(std::string_view sql);

struct ParsedQuery {
  std::shared_ptr<const ast::Select> query;
  size_t levels;  ///< Of its nesting.
};

/// One query, such as a view's. Throws Refusal.
ParsedQuery parseQuery(std::string_view sql);

/// One expression, such as a generated column's. Throws Refusal.
std::shared_ptr<const ast::Expr> parseExpression(std::string_view sql);

}  // namespace domino::frontend
