// Gives expressions their types, by PostgreSQL's rules.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/statement.h"
#include "ir/catalog.h"
#include "kernel/environment.h"

namespace domino::frontend {

namespace ast {
struct Expr;
struct TypeName;
}  // namespace ast

/// A function of any kind, with its overload chosen.
struct ResolvedCall {
  const ir::FunctionInfo* function;
  std::vector<ir::ExprPtr> arguments;  ///< Cast to what it takes, and under the call's collation.
  std::vector<size_t> positions;       ///< The parameter that each of those is for.
  ir::Type result;
  std::vector<kernel::Field> outputs;  ///< Its OUT parameters.
  bool isByName = false;               ///< Its span is that of its name, and not of an operator or a cast.
};

/// A call of a set-returning function. Whether a stream may use the function is yet to be checked.
struct SetCall {
  ResolvedCall resolved;
  std::vector<std::string> sql;  ///< As ir::Call::sql.
  Span span;
};

/// The parts of an expression that only the query around it can bind. Each gets the whole node, and may call
/// the binder again for what is inside.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual ir::ExprPtr column(const ast::Expr& reference) = 0;
  /// The columns that `table.*` stands for inside ROW(...).
  virtual std::vector<ir::ExprPtr> star(const ast::Expr& star) = 0;
  virtual ir::ExprPtr aggregate(const ast::Expr& call) = 0;
  virtual ir::ExprPtr window(const ast::Expr& call) = 0;
  virtual ir::ExprPtr grouping(const ast::Expr& call) = 0;
  virtual ir::ExprPtr setReturning(SetCall call) = 0;
  /// Scalar, EXISTS, IN, ANY, ALL or ARRAY.
  virtual ir::ExprPtr subquery(const ast::Expr& subquery) = 0;
  /// One scalar subquery for each column of a subquery that a row is compared with.
  virtual std::vector<ir::ExprPtr> subqueryFields(const ast::Expr& subquery) = 0;
};

/// One binder serves a whole statement. Everything throws Refusal.
///
/// A string literal or NULL that nothing has given a type yet is a Constant of type `unknown`. None may be
/// left in a query: pass what is kept through resolveUnknown(), coerce() or unify().
class ExpressionBinder {
 public:
  /// The most nodes that an expression may have, when what it uses twice is counted twice.
  static constexpr size_t kMaxExpandedSize = 100000;
  /// The most levels that it may have, once functions stand for their bodies.
  static constexpr size_t kMaxExpandedDepth = 4 * kDeepestNesting;
  /// Gives the body of a function in SQL, over the call's arguments; null to have the server call it.
  using Inliner = std::function<ir::ExprPtr(const ResolvedCall&, Span)>;
  /// Is told of each use of the clock: with this SQL in that place, PostgreSQL reads kClockSetting instead.
  using ClockObserver = std::function<void(Span, std::string sql)>;

  ExpressionBinder(ir::Catalog& catalog, const kernel::Settings& settings);
  ~ExpressionBinder();

  void setInliner(Inliner inliner);
  /// Until then, the clock is an obstacle.
  void admitClock(ClockObserver observer);
  /// What a stream cannot use, but what binding can go on after, so that all of it is reported at once.
  std::vector<Diagnostic>& obstacles();
  /// How many calls change with no change of data, whatever a function around them is declared to be.
  size_t volatileCalls() const;
  /// How many calls of users' own functions have been left to the server.
  size_t usersCalls() const;
  /// Notes an obstacle unless the function's result depends on its arguments alone.
  void admit(const ResolvedCall& call, Span span);

  ir::ExprPtr bind(const ast::Expr& expression, Scope& scope);
  ir::Type bindType(const ast::TypeName& name);
  /// Whether a function call without OVER is an aggregate's. False for any other node.
  bool isAggregate(const ast::Expr& expression);

  /// Makes an untyped literal text, and leaves the rest alone.
  ir::ExprPtr resolveUnknown(const ir::ExprPtr& value);
  /// To the type and its modifier. `construct` is for the message: "argument of LIMIT must be type bigint".
  ir::ExprPtr coerce(const ir::ExprPtr& value, const ir::Type& target, ir::CastInfo::Context context,
                     std::string_view construct, Span span);
  ir::ExprPtr toBoolean(const ir::ExprPtr& value, std::string_view construct, Span span);
  /// Casts the values, in place, to their common type, modifier and collation, which it returns.
  /// `construct` is for the message: "UNION types integer and text cannot be matched".
  ir::Type unify(std::vector<ir::ExprPtr>& values, std::string_view construct, Span span);
  /// Refuses a value that is to be compared or stored, if its collation is indeterminate.
  void requireCollation(const ir::ExprPtr& value, Span span);

  /// `left` is null for a prefix operator.
  ir::ExprPtr applyOperator(const QualifiedName& name, const ir::ExprPtr& left, const ir::ExprPtr& right);
  /// Compares two rows, field by field, as in `(a, b) < (c, d)`. With one field it is applyOperator.
  ir::ExprPtr compareRows(const QualifiedName& name, const std::vector<ir::ExprPtr>& left,
                          const std::vector<ir::ExprPtr>& right);
  ir::ExprPtr applyFunction(const QualifiedName& name, const std::vector<ir::ExprPtr>& arguments);
  /// Chooses among functions of any kind, and makes no call. count(*) has no arguments.
  ResolvedCall resolve(const QualifiedName& name, const std::vector<ir::ExprPtr>& arguments);
  ir::ExprPtr selectField(const ir::ExprPtr& composite, const Identifier& field);
  /// The OUT parameters of the function that the value is a call of.
  std::vector<kernel::Field> outputsOf(const ir::ExprPtr& value);
  std::vector<kernel::Field> describeFields(const ir::ExprPtr& composite);
  std::vector<ir::ExprPtr> allFields(const ir::ExprPtr& composite);
  /// A value of a composite type, or of `record`, whose fields are f1, f2 and so on unless they have `names`.
  ir::ExprPtr makeRow(const std::vector<ir::ExprPtr>& fields, ir::Oid rowType = kernel::oid::Record,
                      const std::vector<std::string>& names = {});
  /// Of one dimension. There is an element at least, and all have one type.
  ir::ExprPtr makeArray(const std::vector<ir::ExprPtr>& elements);

  /// What the type's input function makes of the text; NULL without one.
  ir::ExprPtr literal(const std::optional<std::string>& text, const ir::Type& type, Span span = {});
  /// The value of a constant integer expression, as for LIMIT; nothing if it is NULL.
  std::optional<int64_t> constantInteger(const ir::ExprPtr& value, std::string_view construct, Span span);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace domino::frontend
