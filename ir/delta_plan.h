// The delta plan: operators over weighted rows, each with one delta rule. It is what the catalog stores.
//
// Rows may reach an operator in any order, and before they are netted: a retraction may come before the row
// that it cancels. Only what lies between a Source and its Take keeps the order of the WAL.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/relation.h"

namespace domino::delta {

using ir::ColumnId;

/// An index into Plan::operators. It also names the operator's state.
using OperatorId = uint32_t;

/// The changes of a table that `mode` takes, with weights of 1 and -1. It leaves out the rows that were
/// beyond its horizon when the stream was built. If it feeds a Take, that forgets each row as it passes the
/// horizon.
struct Source {
  ir::Oid table;
  std::string name;
  ir::Mode mode;
  std::vector<ir::TableColumn> columns;
  std::optional<ir::Horizon> horizon;
};

/// One row of no columns, given once when the stream is built.
struct Seed {};

struct Filter {
  OperatorId input;
  ir::ExprPtr predicate;
};

/// Adds columns, in order. All its calls have kernels, as do a Filter's.
struct Map {
  OperatorId input;
  std::vector<ir::Assignment> assignments;
};

/// Adds a column that PostgreSQL computes, with one query for each batch. It keeps the rows' order.
struct ServerCall {
  OperatorId input;
  std::vector<ColumnId> arguments;
  ColumnId result;
  std::string sql;                ///< An expression over $1, $2, ..., which have the arguments' base types.
  std::vector<ir::Type> records;  ///< The anonymous ones that it uses, as ir::collectRecords lists them.
};

struct Union {
  struct Branch {
    OperatorId input;
    std::vector<ColumnId> columns;  ///< One for each of the operator's.
    bool negate = false;
  };
  std::vector<Branch> branches;
};

/// Both columns have one Rep, family and collation.
struct JoinKey {
  enum class Match {
    Equal,        ///< `=`: NULL matches nothing.
    NotDistinct,  ///< NULL matches NULL.
    Identical,    ///< Spelled alike, NULL included. Any type will do.
  };
  ColumnId left;
  ColumnId right;
  Match match = Match::Equal;
};

/// A pair matches only if one side's point lies within the other's bounds, of which there is at least one.
/// All are numbers or times of one type.
struct Band {
  struct Bound {
    ColumnId column;
    bool isStrict;
  };
  bool isPointLeft;
  ColumnId point;
  std::optional<Bound> low;
  std::optional<Bound> high;

  std::vector<ColumnId> bounds() const {
    std::vector<ColumnId> columns;
    if (low) columns.push_back(low->column);
    if (high) columns.push_back(high->column);
    return columns;
  }
};

/// An inner join; a cross join without keys. A change on one side meets the other side's rows, then joins its
/// own. No output column is on both sides. State: each side's rows by key, and by the Band's values.
struct Join {
  OperatorId left;
  OperatorId right;
  std::vector<JoinKey> keys;
  std::optional<Band> band;
};

/// Retracts each changed group's row and adds its new one. A group has a row while it has input rows, with or
/// without keys. No call is DISTINCT. State: accumulators by key, and the values of min, max and ordered
/// calls.
struct Aggregate {
  OperatorId input;
  std::vector<ColumnId> keys;
  std::vector<ir::AggregateCall> calls;
  bool byIdentity = false;  ///< Keys match as JoinKey::Match::Identical.
  bool insertOnly = false;  ///< No retraction comes, so min and max keep one value.
};

/// Rows that tie are ordered by their encoding. State: the input's rows by partition, in order.
struct TopN {
  OperatorId input;
  std::vector<ColumnId> partition;
  std::vector<ir::SortKey> order;
  int64_t offset = 0;
  std::optional<int64_t> limit;
  bool withTies = false;
  bool byIdentity = false;
};

/// Computes the rows around each change again. State: as TopN, and summaries for running totals.
struct Window {
  OperatorId input;
  std::vector<ColumnId> partition;
  std::vector<ir::SortKey> order;
  std::vector<ir::WindowCall> calls;
  bool byIdentity = false;
};

/// Numbers each partition's rows from 1. A new row takes a number that has just become free, or else the
/// next. The rows with the highest numbers fill the gaps that are left. The input is first netted, one
/// transaction at a time. State: each row by its number, and the reverse.
struct Numbering {
  OperatorId input;
  std::vector<ColumnId> partition;
  ColumnId number;
  bool byIdentity = false;
};

/// Gives the rows of its Recursion. The operators that it feeds, up to that, are the Recursion's loop.
struct WorkingTable {
  std::vector<ColumnId> columns;
};

/// As ir::Recursion. It takes its changes one level at a time, the lowest first, and flushes its loop after
/// each. So a row that only a cycle holds up has left before its level is reached. State, for UNION: each
/// row's derivations by level, and the one that counts.
struct Recursion {
  Union::Branch base;
  Union::Branch step;
  OperatorId working;
  std::vector<ColumnId> columns;
  std::optional<size_t> compared;
};

struct Unnest {
  OperatorId input;
  ir::Unnest::Kind kind;
  ColumnId value;
  ColumnId element;
  std::optional<ColumnId> ordinality;
};

/// Opens a ledger. An added row gets a ticket and goes on, through a chain of Filter, Map, ServerCall,
/// Unnest, Lookup and Pad, to the Ledger; every operator of the chain carries the ticket. A retraction goes
/// no further: the Ledger takes back the rows and errors that the latest row of that identity produced, if
/// there is one.
///
/// If the input is a Source, its partition is part of the identity. Any other input is first netted, one
/// transaction at a time.
struct Take {
  OperatorId input;
  std::vector<ColumnId> identity;  ///< Compared as spelled.
  ColumnId ticket;                 ///< A bigint.
};

/// Closes a ledger; its columns exclude the ticket. State: what each taken row produced, by identity.
struct Ledger {
  OperatorId input;
  OperatorId take;
};

/// Joins each input row with the dimension's present rows. A change of the dimension gives no output, and no
/// retraction comes from `input`. State: the dimension's rows by key.
struct Lookup {
  /// For a left join with a further condition: each input row's matches are followed by one padded row with
  /// `padded` true, and all of them get the same `ordinal`. Filters let that row through to a Pad.
  struct Marks {
    ColumnId ordinal;
    ColumnId padded;
  };
  OperatorId input;
  OperatorId dimension;
  std::vector<JoinKey> keys;
  bool outer = false;  ///< A row without a match is padded with NULLs.
  std::optional<Marks> marks;
};

/// Drops the padded row of each Lookup input of which a match is left.
struct Pad {
  OperatorId input;
  Lookup::Marks marks;
};

/// Adds the result of comparing each row's position with a threshold that follows the clock. When that moves,
/// the rows that it passes are given anew. State: the rows that it may yet pass, by position.
struct Crossing {
  /// The result for each order of the position against the threshold.
  struct Test {
    bool below;
    bool equal;
    bool above;

    bool of(int order) const { return order < 0 ? below : order == 0 ? equal : above; }
  };
  OperatorId input;
  ColumnId position;
  Test test;
  ir::ExprPtr threshold;  ///< A clock term of the position's type, but that it may use the key.
  ColumnId result;
  /// Each value of it has a threshold of its own.
  std::optional<ColumnId> key;
};

/// Adds columns that are clock terms. When one changes, all rows are given anew. State: every row.
struct ClockMap {
  OperatorId input;
  std::vector<ir::Assignment> assignments;
};

struct Operator {
  std::variant<Source, Seed, Filter, Map, ServerCall, Union, Join, Aggregate, TopN, Window, Unnest, Take,
               Ledger, Lookup, Pad, Numbering, WorkingTable, Recursion, Crossing, ClockMap>
      node;
  /// What it gives its consumers, of which there may be several: no more than they use.
  std::vector<ColumnId> columns;
};

struct Sink {
  OperatorId input;
  std::vector<ColumnId> columns;
  std::vector<std::string> names;
  /// Positions of the columns by which a row is best found: the declared key, else the group's or a source's
  /// key, else all.
  std::vector<size_t> locator;
  bool declaredKey = false;
  /// No two rows of the table agree on the locator, whatever happens to upstream constraints.
  bool unique = false;
  bool appendOnly = false;  ///< No row is ever retracted.
};

struct Plan {
  std::string name;
  std::vector<ir::ColumnInfo> columns;
  std::vector<Operator> operators;  ///< Each after its inputs.
  Sink sink;
  std::vector<size_t> distributedBy;  ///< Positions in the sink's columns.
  bool withData = true;
  /// It holds what its tables no longer tell. Each Source that takes retractions then feeds a Take, so that a
  /// truncated partition's rows can be taken back.
  bool hasHistory = false;
  /// Rows that are purged go on counting in the aggregates in which they end.
  bool keepsPurged = false;
  kernel::Settings settings;
};

}  // namespace domino::delta
