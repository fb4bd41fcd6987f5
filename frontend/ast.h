// A query as it was written: PostgreSQL's SELECT and expression syntax, with no name or type resolved.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/statement.h"
#include "ir/relation.h"

namespace domino::frontend::ast {

struct Expr;
struct Select;
struct FromItem;
using ExprPtr = std::shared_ptr<const Expr>;
using SelectPtr = std::shared_ptr<const Select>;
using FromPtr = std::shared_ptr<const FromItem>;

/// Keyword types have their catalog names: `double precision` is pg_catalog.float8, `float(10)` is
/// pg_catalog.float4, and `char` is pg_catalog.bpchar with the modifier 1 (but with none in `char 'abc'`).
struct TypeName {
  QualifiedName name;
  /// As the type's typmod input function takes them. For interval: the mask of fields, then any precision.
  std::vector<std::string> modifiers;
  bool array = false;
  Span span;
};

/// The bits of an interval's mask of fields.
namespace interval_field {
inline constexpr int32_t Month = 1 << 1, Year = 1 << 2, Day = 1 << 3, Hour = 1 << 10, Minute = 1 << 11,
                         Second = 1 << 12, All = 0x7FFF;
}  // namespace interval_field

struct SortItem {
  ExprPtr value;
  bool descending = false;  ///< DESC, or USING >.
  bool nullsFirst = false;  ///< With the default applied.
};

struct Frame {
  struct Bound {
    ir::Frame::Bound::Kind kind;
    ExprPtr offset;
  };
  ir::Frame::Unit unit;
  Bound start;
  Bound end;
  ir::Frame::Exclusion exclusion = ir::Frame::Exclusion::None;
  Span span;
};

struct WindowSpec {
  std::optional<Identifier> base;
  bool parenthesized = true;  ///< False for `OVER name`, which takes that window's frame too.
  std::vector<ExprPtr> partitionBy;
  std::vector<SortItem> orderBy;
  std::optional<Frame> frame;
  Span span;
};

struct Literal {
  enum class Kind {
    Null,
    Boolean,   ///< "true" or "false".
    Integer,   ///< Decimal digits of any number, perhaps after a minus.
    Decimal,   ///< With a point or an exponent, perhaps after a minus.
    String,    ///< With its escapes resolved.
    BitString  ///< As bit's input function takes it: "b0101" or "x1F".
  };
  Kind kind;
  std::string text;
};

/// `a`, `t.a` or `s.t.a`; with `star`, `*`, `t.*` or `s.t.*`. A function's parameter `$1` has that name.
struct ColumnRef {
  std::vector<std::string> names;
  bool star = false;
};

struct OperatorName {
  std::string schema;  ///< From OPERATOR(schema.+); usually empty.
  std::string name;    ///< `!=` is `<>`.
  Span span;
};

/// LIKE, ILIKE and SIMILAR TO are their operators (`~~`, `!~~*`, `~`), with the pattern inside a call of
/// pg_catalog.like_escape (if there is an ESCAPE) or pg_catalog.similar_to_escape.
struct Operator {
  OperatorName name;
  ExprPtr left;  ///< Absent for a prefix operator.
  ExprPtr right;
};

/// A chain of ANDs, or of ORs, is one node.
struct Logical {
  ir::Logical::Kind kind;
  std::vector<ExprPtr> operands;
};

/// IS [NOT] NULL, TRUE, FALSE or UNKNOWN.
struct Is {
  enum class Kind { Null, True, False, Unknown };
  Kind kind;
  bool negated = false;
  ExprPtr input;
};

struct IsDistinct {
  bool negated = false;
  ExprPtr left;
  ExprPtr right;
};

struct Between {
  bool negated = false;
  bool symmetric = false;
  ExprPtr input;
  ExprPtr low;
  ExprPtr high;
};

struct InList {
  bool negated = false;
  ExprPtr input;
  std::vector<ExprPtr> items;
};

/// `left op ANY (array)` and `left op ALL (array)`.
struct ArrayComparison {
  OperatorName name;
  bool all = false;
  ExprPtr left;
  ExprPtr array;
};

/// `x IN (query)` is Any with `=`, and NOT IN is a NOT around that.
struct Subquery {
  enum class Kind { Scalar, Exists, Any, All, Array };
  Kind kind;
  SelectPtr query;
  ExprPtr left;       ///< For Any and All; perhaps a Row.
  OperatorName name;  ///< For Any and All.
};

/// Also the standard's special syntax, as the pg_catalog function that PostgreSQL calls for it, with that
/// function's order of arguments: extract, substring, btrim, ltrim, rtrim, position, overlay, timezone,
/// overlaps, normalize, is_normalized and pg_collation_for.
struct FunctionCall {
  QualifiedName name;
  std::vector<ExprPtr> arguments;
  std::vector<std::string> argumentNames;  ///< Empty, or one for each argument: "" for a positional one.
  bool star = false;
  bool distinct = false;
  bool variadic = false;     ///< The last argument has VARIADIC.
  bool withinGroup = false;  ///< `orderBy` is that of WITHIN GROUP.
  std::vector<SortItem> orderBy;
  ExprPtr filter;
  std::optional<WindowSpec> over;
};

/// What is written like a call, but is syntax.
struct SpecialCall {
  enum class Kind { Coalesce, NullIf, Greatest, Least, Grouping };
  Kind kind;
  std::vector<ExprPtr> arguments;
};

/// CURRENT_DATE, LOCALTIMESTAMP, CURRENT_USER and the like.
struct SessionValue {
  std::string keyword;  ///< In lower case.
  std::optional<std::string> precision;
};

/// `x::type`, CAST(x AS type) and `type 'literal'`.
struct Cast {
  ExprPtr input;
  TypeName type;
};

struct Collate {
  ExprPtr input;
  QualifiedName collation;
};

struct Case {
  struct Branch {
    ExprPtr when;
    ExprPtr then;
  };
  ExprPtr input;  ///< Absent in the searched form.
  std::vector<Branch> branches;
  ExprPtr otherwise;  ///< May be absent.
};

/// ARRAY[...]. An inner [...] is an Array too.
struct Array {
  std::vector<ExprPtr> elements;
};

/// ROW(...) or (a, b).
struct Row {
  std::vector<ExprPtr> fields;
  bool keyword = false;
};

/// Adjacent subscripts are one node.
struct Subscript {
  struct Index {
    bool slice = false;
    ExprPtr lower;  ///< Only in a slice, where either bound may be absent.
    ExprPtr upper;  ///< The index itself, if this is no slice.
  };
  ExprPtr input;
  std::vector<Index> indexes;
};

/// `(value).field`, or `(value).*`.
struct FieldSelect {
  ExprPtr input;
  std::string field;  ///< Empty for `*`.
};

struct Expr {
  Span span;
  std::variant<Literal, ColumnRef, Operator, Logical, Is, IsDistinct, Between, InList, ArrayComparison,
               Subquery, FunctionCall, SpecialCall, SessionValue, Cast, Collate, Case, Array, Row, Subscript,
               FieldSelect>
      node;
};

struct Alias {
  Identifier name;
  std::vector<Identifier> columns;
};

/// A table, or a query of a WITH clause.
struct TableRef {
  QualifiedName name;
  std::optional<ir::Mode> mode;  ///< Absent without STREAMING.
  bool only = false;
};

struct DerivedTable {
  SelectPtr query;
  bool lateral = false;
};

/// One function, or those of ROWS FROM.
struct FunctionTable {
  struct Column {
    Identifier name;
    TypeName type;
    std::optional<QualifiedName> collation;
  };
  struct Function {
    ExprPtr call;
    std::vector<Column> columns;  ///< Its column definition list.
  };
  std::vector<Function> functions;
  bool ordinality = false;
};

struct Join {
  enum class Kind { Inner, Left, Right, Full, Cross };
  Kind kind;
  FromPtr left;
  FromPtr right;
  bool natural = false;
  ExprPtr on;
  std::vector<Identifier> usingColumns;
  std::optional<Identifier> usingAlias;
  Span keyword;
};

struct FromItem {
  Span span;
  std::variant<TableRef, DerivedTable, FunctionTable, Join> node;
  std::optional<Alias> alias;
};

struct SelectItem {
  ExprPtr value;
  std::optional<Identifier> alias;
};

struct GroupItem {
  /// A List is one expression, `(a, b)` or `()`. The others have only `items`.
  enum class Kind { List, Rollup, Cube, Sets };
  Kind kind;
  std::vector<ExprPtr> expressions;
  std::vector<GroupItem> items;
  Span span;
};

/// One SELECT ... FROM ... block. The spans are those of the keywords.
struct SelectCore {
  Span keyword;
  std::optional<Span> distinct;
  std::vector<ExprPtr> distinctOn;
  std::vector<SelectItem> items;
  std::vector<FromPtr> from;
  ExprPtr where;
  std::vector<GroupItem> groupBy;
  bool groupDistinct = false;
  Span groupKeyword;
  ExprPtr having;
  Span havingKeyword;
  std::vector<std::pair<Identifier, WindowSpec>> windows;
};

struct Values {
  std::vector<std::vector<ExprPtr>> rows;
};

struct SetOperation {
  ir::SetOperation::Kind kind;
  bool all = false;
  SelectPtr left;
  SelectPtr right;
  Span keyword;
};

struct CommonTable {
  struct Search {
    bool breadthFirst;
    std::vector<Identifier> columns;
    Identifier sequence;
  };
  struct Cycle {
    std::vector<Identifier> columns;
    Identifier mark;
    ExprPtr marked;
    ExprPtr unmarked;
    Identifier path;
  };
  Alias alias;
  SelectPtr query;
  std::optional<Search> search;
  std::optional<Cycle> cycle;
};

struct With {
  bool recursive = false;
  std::vector<CommonTable> tables;
  Span keyword;
};

/// LIMIT, OFFSET and FETCH.
struct Limit {
  ExprPtr count;  ///< Absent for no limit.
  ExprPtr offset;
  bool withTies = false;
  Span keyword;
};

struct Select {
  Span span;
  std::optional<With> with;
  std::variant<SelectCore, Values, SetOperation> body;
  std::vector<SortItem> orderBy;
  Span orderKeyword;
  std::optional<Limit> limit;
};

}  // namespace domino::frontend::ast
