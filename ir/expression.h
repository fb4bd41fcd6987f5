// Typed scalar expressions, shared by the relational IR and the delta plan.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernel/type.h"

namespace domino::ir {

using kernel::Collation;
using kernel::Oid;
using kernel::Type;

/// An index into the query's or the plan's table of columns.
using ColumnId = uint32_t;

struct ColumnInfo {
  std::string name;  ///< For people; not unique.
  Type type;
};

struct Expression;
struct Relation;
using ExprPtr = std::shared_ptr<const Expression>;
using RelationPtr = std::shared_ptr<const Relation>;

struct ColumnRef {
  ColumnId id;
};

struct Constant {
  std::optional<std::string> wire;  ///< In the binary transfer format; absent for NULL.
  std::string text;                 ///< What the type's input function takes for it, unquoted.
};

/// A function, an operator, a cast, or a piece of syntax that evaluates all its arguments.
///
/// `name` is pg_proc's for what is in pg_catalog (`int4pl`), and `extension.function` for a member of an
/// extension (`citext.citext_eq`). Other functions have none. Syntax has these names, and no signature:
///   "io cast"      a cast through text, such as integer to text or text to date
///   "greatest", "least"
///   "array"        ARRAY[...] of scalars
///   "subscript"    an array and one integer for each dimension
///   "= any"        a value and an array of its type, compared by the type's default equality
///   "jsonb subscript"   a jsonb and one text
///   "row"          ROW(...), of a composite type or an anonymous record
///   "field"        a composite, and the position of one of its fields, from zero
///   "any order"    an aggregate that the server computes from an array of rows, whose order does not count
///   "clock"        the stream's clock, as a timestamptz. It has no SQL: see ir/clock/terms.h
/// Syntax that is not listed has no name, and so runs on the server.
struct Call {
  std::string name;
  std::vector<Oid> signature;  ///< The declared argument types.
  std::vector<ExprPtr> arguments;
  Collation collation;  ///< The one that it works under.
  /// SQL that is valid under any search_path, cut where the arguments go: one piece more than arguments,
  /// unless the last ones are for the kernel alone.
  /// Each argument is filled in with parentheses around it, and has its exact type and collation.
  std::vector<std::string> sql;
  std::string spelling;  ///< For people: the operator or the function's name, or "::" for a cast.
  bool isOperator = false;
  bool strict = true;
  /// Set for the `=` of a default B-tree operator family. Such a call can be a join's key once its arguments
  /// have one type; the binder casts them to one wherever that loses nothing.
  bool isEquality = false;
};

/// The same bytes as another type or collation.
struct Relabel {
  ExprPtr input;
};

/// Evaluated from left to right, and no further than is needed.
struct Logical {
  enum class Kind { And, Or, Not };
  Kind kind;
  std::vector<ExprPtr> operands;
};

/// Whether the value itself is NULL, whatever a composite's fields are.
struct IsNull {
  ExprPtr input;
};

struct Case {
  struct Branch {
    ExprPtr condition;
    ExprPtr result;
  };
  std::vector<Branch> branches;
  ExprPtr otherwise;  ///< Never absent.
};

struct Coalesce {
  std::vector<ExprPtr> operands;
};

/// Fails the row. It has any type.
struct Raise {
  std::string sqlState;
  std::string message;
};

/// Only in the relational IR. The query may use the columns of the queries around it.
struct Subquery {
  enum class Kind { Scalar, Exists, Any };
  Kind kind;
  RelationPtr query;
  ColumnId value = 0;  ///< Scalar: the query's column.
  ExprPtr test;        ///< Any: over outer columns and the query's. ALL is NOT ANY (NOT test).
};

struct Expression {
  Type type;
  std::variant<ColumnRef, Constant, Call, Relabel, Logical, IsNull, Case, Coalesce, Raise, Subquery> node;
};

struct Assignment {
  ColumnId column;
  ExprPtr value;
};

}  // namespace domino::ir
