// One level of a query while it is bound, and the steps that bind it.
//
// Its clauses are first bound over the columns of FROM, where an aggregate or a window function is a
// reference to its result. Then its operators are stacked on `relation`, in the order of evaluation.
#pragma once

#include "frontend/query/names.h"
#include "frontend/query/query.h"

namespace domino::frontend::query {

struct Clause {
  std::string_view name;  ///< As in "aggregate functions are not allowed in WHERE".
  bool allowsAggregates = false;
  bool allowsWindows = false;
  bool allowsSets = false;
};
inline constexpr Clause kSelectList{"SELECT", true, true, true};

/// An item of the select list or, after those, something else that the rows are sorted or grouped by.
struct Target {
  std::string name;
  ExprPtr value;
  Span span;
};

struct SortedValue {
  ExprPtr value;
  bool descending = false;
  bool nullsFirst = false;
  Span span;
};

struct SortedTarget {
  size_t target;
  bool descending = false;
  bool nullsFirst = false;
};

/// An ir::AggregateCall whose operands have no columns yet.
struct Call {
  ColumnId result = 0;
  std::string name;
  std::vector<ir::Oid> signature;
  std::vector<ExprPtr> arguments;
  ExprPtr filter;
  bool distinct = false;
  std::vector<SortedValue> order;
  std::string fraction;
  Span span;
};

/// A set-returning function in a select list, where a reference to `result` stands for it.
struct SelectedSet {
  ColumnId result;
  SetCall call;
};

/// A call of grouping().
struct GroupingTest {
  ColumnId result;
  std::vector<ExprPtr> arguments;
  Span span;
};

struct Grouping {
  std::vector<size_t> keys;               ///< Targets.
  std::vector<std::vector<size_t>> sets;  ///< Each of some of `keys`, ascending. None without GROUP BY.
  std::vector<Call> aggregates;
  std::vector<GroupingTest> tests;
  ExprPtr having;
};

struct WindowDefinition {
  std::vector<ExprPtr> partition;
  std::vector<SortedValue> order;
  bool hasFrame = false;
  ir::Frame frame;
  ExprPtr startLimit;  ///< As ir::Frame::Bound::limit.
  ExprPtr endLimit;
};

struct WindowCall {
  Call call;
  WindowDefinition window;
};

struct Ordering {
  std::vector<SortedTarget> keys;
  std::vector<size_t> distinctOn;  ///< Targets.
  int64_t offset = 0;
  std::optional<int64_t> limit;
  bool withTies = false;
};

struct Block final : Scope {
  /// The item of FROM that a column comes from, and its name there.
  struct Origin {
    const Range* range;
    std::string name;
  };

  Block(Context& shared, Surroundings around);
  Block(const Block&) = delete;

  ExprPtr bind(const ast::Expr& expression, Clause where);
  ExprPtr bindCondition(const ast::Expr& expression, Clause where, std::string_view construct);
  /// One value, or the several that `table.*` or `(composite).*` stands for.
  std::vector<Target> bindExpanding(const ast::Expr& expression, Clause where);
  /// The surroundings of a query inside this one.
  Surroundings inside() { return {this, surroundings.commonTables}; }
  /// Does not make it visible.
  const Range& addRange(Range range);
  /// As addRange, for one that has its own relation, to which the whole row can be added.
  const Range& addRange(Range range, const RelationPtr& rows);
  /// Where a reference to a column was written.
  Span placeOf(const ExprPtr& reference) const;
  /// The innermost query that the values take a column from: the one that an aggregate of them belongs to.
  Block& ownerOf(const std::vector<ExprPtr>& values);
  /// Where the first aggregate, or window function, of this query that the value uses was written.
  std::optional<Span> aggregateIn(const ExprPtr& value) const;
  std::optional<Span> windowIn(const ExprPtr& value) const;

  std::optional<Span> setIn(const ExprPtr& value) const;

  ExprPtr column(const ast::Expr& reference) override;
  ExprPtr setReturning(SetCall call) override;
  std::vector<ExprPtr> star(const ast::Expr& star) override;
  ExprPtr aggregate(const ast::Expr& call) override;
  ExprPtr window(const ast::Expr& call) override;
  ExprPtr grouping(const ast::Expr& call) override;
  ExprPtr subquery(const ast::Expr& subquery) override;
  std::vector<ExprPtr> subqueryFields(const ast::Expr& subquery) override;

  Context& context;
  const Surroundings surroundings;
  const size_t sizeAtStart;
  Names names;
  std::map<ColumnId, Origin> origins;
  Clause clause{"FROM clause of their own query level"};
  RelationPtr relation;
  Order order;                   ///< Of the rows of `relation`.
  bool hasGroupingSets = false;  ///< Known before FROM is bound.

  std::vector<Target> targets;
  size_t outputs = 0;  ///< How many of the targets are the select list's.
  Grouping groups;
  std::map<std::string, WindowDefinition> namedWindows;
  std::vector<WindowCall> windowCalls;
  std::vector<SelectedSet> sets;  ///< Those that are not yet stacked on `relation`.

 private:
  ExprPtr use(const Column& found, Span span);

  std::vector<std::pair<ExprPtr, Span>> uses_;
};

// from.cpp
void bindFrom(Block& block, const std::vector<ast::FromPtr>& items);
/// Has a query's columns, and no name.
Range rangeOf(const Context& context, const Rows& rows);

// table.cpp, function_table.cpp. They fill in the range, but for the alias.
RelationPtr bindTable(Context& context, const ast::FromItem& item, Range& range);
RelationPtr bindFunctionTable(Block& block, const ast::FromItem& item, Range& range);

// targets.cpp
void bindSelectList(Block& block, const std::vector<ast::SelectItem>& items);
/// The name of the column of a bound expression that has no alias.
std::string defaultName(const Context& context, const ast::Expr& expression);
/// The target that an item of ORDER BY, GROUP BY or DISTINCT ON means; a new one if need be.
size_t findTarget(Block& block, const ast::Expr& item, Clause clause);

// group_by.cpp, grouping.cpp
void bindGroupBy(Block& block, const ast::SelectCore& core);
/// Stacks the aggregation and HAVING, and rewrites what comes after them over the groups.
void applyGrouping(Block& block);

// select_sets.cpp
/// Stacks the set-returning functions that these values use; without values, all.
void applySets(Block& block, const std::optional<std::vector<ExprPtr>>& values = std::nullopt);

// window.cpp, frame.cpp
void bindWindowClause(Block& block, const ast::SelectCore& core);
void bindFrame(Block& block, const ast::Frame& frame, WindowDefinition& window);
void applyWindows(Block& block);

// ordering.cpp
Ordering bindOrdering(Block& block, const ast::Select& query);
/// For LIMIT and the like. Nothing for NULL.
std::optional<int64_t> bindConstantInteger(Block& block, const ast::Expr& written, Clause clause,
                                           std::string_view construct);
/// For a construct whose result SQL leaves to the order of the rows, and that has none of its own.
void acceptAnyOrder(Block& block, std::string_view construct);
/// Stacks DISTINCT, LIMIT and the select list.
Rows applyOrdering(Block& block, const Ordering& ordering, bool distinct);

}  // namespace domino::frontend::query
