// The relational IR: what a query means, with no word of changes or state.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/expression.h"
#include "kernel/environment.h"

namespace domino::ir {

/// Which changes of a table a query takes. A Dimension is a table without STREAMING.
enum class Mode { All, Insert, Update, Delete, Dimension };

struct TableColumn {
  int16_t number;  ///< pg_attribute.attnum
  ColumnId id;
};

/// Tells which rows of a table are so old that they can never matter again: those whose position is NULL, or
/// below all that the threshold will be from now on. Both rise, as ir/clock/terms.h means it.
struct Horizon {
  int16_t number;     ///< Of the column, which is an integer, a date or a timestamp.
  ExprPtr position;   ///< Of that column alone, for which variable() stands.
  ExprPtr threshold;  ///< A clock term.
};

/// Generated columns are not read: the binder computes them from the others.
struct Scan {
  Oid table;
  std::string name;  ///< For people.
  Mode mode;
  std::vector<TableColumn> columns;
  std::vector<ColumnId> primaryKey;  ///< Empty if there is none, it is deferrable, or a part is generated.
  double estimatedRows = 1000;
  std::optional<Horizon> horizon;
};

/// Rows without a table. A SELECT without FROM reads one row of no columns.
struct Values {
  std::vector<ColumnId> columns;
  std::vector<std::vector<ExprPtr>> rows;
};

struct Filter {
  RelationPtr input;
  ExprPtr predicate;
};

/// Has exactly these columns. One that passes through keeps its id, and is assigned a reference to itself.
struct Project {
  RelationPtr input;
  std::vector<Assignment> columns;
  /// Nothing above it is computed for a row that does not come out of it.
  bool isBarrier = false;
};

/// The right side may use the left side's columns (LATERAL).
struct Join {
  enum class Kind { Inner, Left, Full };
  Kind kind;
  RelationPtr left;
  RelationPtr right;
  ExprPtr condition;  ///< Absent for a cross join.
};

struct SortKey {
  ColumnId column;
  bool descending = false;
  bool nullsFirst = false;

  bool operator==(const SortKey&) const = default;
};

/// `name` and `signature` are pg_proc's; count(*) has no arguments. One more exists: `any_value`, which gives
/// the same one of the values present for as long as they are the same, and needs no equality or order.
/// ir/functions/aggregates.cpp has those that the binder writes others with. Rows that `order` does not tell
/// apart come in the order of their encodings.
struct AggregateCall {
  ColumnId result;
  std::string name;
  std::vector<Oid> signature;
  std::vector<ColumnId> arguments;
  std::optional<ColumnId> filter;
  bool distinct = false;
  std::vector<SortKey> order;
  std::string fraction;  ///< Of a percentile: a double from 0 to 1, as text.
  /// Only in a plan: rows that tie are ordered by the encoding of these, and then of the arguments.
  std::vector<ColumnId> tieBreakers;
};

/// Has the keys and the calls' results. Without keys it has one row, even for no input.
/// The binder writes GROUPING SETS as a union of these.
struct Aggregate {
  RelationPtr input;
  std::vector<ColumnId> keys;
  std::vector<AggregateCall> calls;
  bool byIdentity = false;  ///< Keys match if they are spelled alike. Only rewrites set it.
};

struct SetOperation {
  enum class Kind { Union, Intersect, Except };
  struct Side {
    RelationPtr input;
    std::vector<ColumnId> columns;  ///< Of the result's types.
  };
  Kind kind;
  bool all;
  Side left;
  Side right;
  std::vector<ColumnId> columns;
};

/// The first rows of each partition: ORDER BY with LIMIT, and DISTINCT ON.
struct TopN {
  RelationPtr input;
  std::vector<ColumnId> partition;
  std::vector<SortKey> order;
  int64_t offset = 0;
  std::optional<int64_t> limit;
  bool withTies = false;
  bool byIdentity = false;
};

struct Frame {
  enum class Unit { Rows, Range, Groups };
  enum class Exclusion { None, CurrentRow, Group, Ties };
  struct Bound {
    enum class Kind { UnboundedPreceding, Preceding, CurrentRow, Following, UnboundedFollowing };
    Kind kind;
    int64_t offset = 0;  ///< For ROWS and GROUPS.
    /// For RANGE with an offset: a column that holds the row's sort key moved by the offset.
    std::optional<ColumnId> limit;
  };
  Unit unit = Unit::Range;
  Bound start{Bound::Kind::UnboundedPreceding};
  Bound end{Bound::Kind::CurrentRow};
  Exclusion exclusion = Exclusion::None;
};

/// A window function by its name in pg_proc (`rank`, `lag`), or an aggregate over the frame.
struct WindowCall {
  AggregateCall call;
  Frame frame;
};

/// Has the input's columns and the calls' results.
struct Window {
  RelationPtr input;
  std::vector<ColumnId> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
  bool byIdentity = false;
  bool mayRenumber = false;  ///< It is one row_number, for which any order will do unless it gets one.
};

/// One row for each element of an array or a series, or for each part of a jsonb. It is the right side of a
/// lateral join. The server gives the rows of any other set-returning function as an array.
struct Unnest {
  enum class Kind {
    Array,
    JsonbElements,
    JsonbElementsText,
    JsonbEach,  ///< The element is a record of the key and the value.
    JsonbEachText,
    JsonbKeys,
    Series,  ///< The value is a record of the start, the stop and the step.
  };
  Kind kind;
  ExprPtr value;
  ColumnId element;
  std::optional<ColumnId> ordinality;
};

/// The kinds of table that a relation reads, and whether it reads the clock.
struct Reads {
  bool streams = false;
  bool dimensions = false;
  bool someChanges = false;  ///< One whose mode is not All.
  bool clock = false;

  void add(const Reads& more) {
    streams |= more.streams;
    dimensions |= more.dimensions;
    someChanges |= more.someChanges;
    clock |= more.clock;
  }
};

/// WITH RECURSIVE. The first column is the level: 0 in the base, and in the step one more than that of the
/// WorkingTable's row that it came from. The step keeps the rows of different levels apart.
struct Recursion {
  SetOperation::Side base;
  SetOperation::Side step;
  std::vector<ColumnId> columns;
  /// For UNION: a row is kept once, at its lowest level. This many columns after the level are compared by
  /// equality, and the others as spelled.
  std::optional<size_t> compared;
};

/// The rows of the nearest Recursion in whose step it stands.
struct WorkingTable {
  std::vector<ColumnId> columns;
  Reads reads;
};

/// Made by rewrites: an optimized relation that stands in several places, and is computed once. Traversals
/// take it for a leaf.
struct Shared {
  RelationPtr body;
  std::vector<ColumnId> columns;  ///< The body's.
  Reads reads;
  double estimatedRows;
};

/// Made by rewrites: adds a bigint that tells each arrival of a row from every other.
struct Stamp {
  RelationPtr input;
  ColumnId stamp;
};

struct Relation {
  std::variant<Scan, Values, Filter, Project, Join, Aggregate, SetOperation, TopN, Window, Unnest, Shared,
               Stamp, Recursion, WorkingTable>
      node;
};

/// A bound stream definition. No column id is defined in two places.
struct Query {
  std::string name;
  std::vector<ColumnInfo> columns;
  RelationPtr root;
  std::vector<ColumnId> output;  ///< One id may stand twice.
  std::vector<std::string> outputNames;
  std::vector<size_t> primaryKey;     ///< Positions in `output`.
  std::vector<size_t> distributedBy;  ///< Positions in `output`.
  bool withData = true;
  bool keepsPurged = false;  ///< on_purge = keep
  kernel::Settings settings;
};

}  // namespace domino::ir
