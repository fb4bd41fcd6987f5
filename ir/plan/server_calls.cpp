#include "ir/plan/server_calls.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/function_table.h"
#include "ir/records.h"
#include "ir/rewrite/predicates.h"
#include "ir/sql.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

using ir::Expression;
using ir::ExprPtr;

bool lacksKernel(const Expression& expression, const kernel::Settings& settings) {
  return std::holds_alternative<ir::Call>(expression.node) && !ir::findFunction(expression, settings);
}

bool raises(const Expression& expression) {
  return ir::contains(expression,
                      [](const Expression& part) { return std::holds_alternative<ir::Raise>(part.node); });
}

/// The server cannot read such a value back.
bool isUnreadable(const ir::Type& type) {
  return ir::isShapeless(type) || type.base == kernel::oid::Unknown;
}

/// Its fields travel more cheaply than a value of a table's row type, which the server must convert.
bool isRow(const Expression& expression) {
  const auto* call = std::get_if<ir::Call>(&expression.node);
  return call && call->name == "row";
}

/// The server refuses to rewrite a table whose row type a stored expression names. JSON has only the fields,
/// so an anonymous record will do for it.
ExprPtr anonymousIfJson(const Expression& parent, const ExprPtr& child) {
  const auto* call = std::get_if<ir::Call>(&parent.node);
  const bool makesJson =
      call && (call->name == "to_json" || call->name == "to_jsonb" || call->name == "row_to_json" ||
               call->name.starts_with("json_build_") || call->name.starts_with("jsonb_build_"));
  if (!makesJson || !isRow(*child) || ir::isAnonymous(child->type) || !child->type.fields) return child;
  const ir::Type record = ir::recordOf(*child->type.fields);
  return ir::isShapeless(record) ? child : ir::makeExpression(record, std::get<ir::Call>(child->node));
}

class Hoister {
 public:
  Hoister(Builder& builder, Flow& flow) : builder_(builder), flow_(flow) {}

  ExprPtr hoist(const ExprPtr& expression, const ExprPtr& guard) {
    if (!needsServer(*expression)) return expression;
    if (goesWhole(*expression)) return send(expression, guard);
    ExprPtr rest = ir::mapGuarded(expression, guard, [&](const ExprPtr& child, const ExprPtr& childGuard) {
      return hoist(child, childGuard);
    });
    if (!lacksKernel(*rest, builder_.settings())) return rest;
    // A Raise has no SQL, so an argument with one is computed here.
    const auto local = [&](const ExprPtr& argument) {
      return raises(*argument) ? parameter(ir::guarded(guard, argument)) : argument;
    };
    return send(ir::mapChildren(rest, local), guard);
  }

 private:
  bool needsServer(const Expression& expression) const {
    return delta::needsServer(expression, builder_.settings());
  }

  /// One query for an expression is cheaper than one for each of two operands. And a server call runs before
  /// the rest, so it would report its error where PostgreSQL reports that of an earlier argument.
  bool goesWhole(const Expression& expression) const {
    if (raises(expression)) return false;
    int remote = 0;
    bool followsFallible = false;
    for (const ExprPtr& child : ir::children(expression)) {
      if (needsServer(*child)) remote += isUnreadable(child->type) || followsFallible ? 2 : 1;
      followsFallible |=
          std::holds_alternative<ir::Call>(expression.node) && ir::isFallible(*child, builder_.settings());
    }
    return remote > 1 || lacksKernel(expression, builder_.settings());
  }

  ExprPtr parameter(const ExprPtr& value) {
    return builder_.reference(builder_.compute(flow_, {value}).front());
  }

  /// Computes here the parts that can be, and cannot fail.
  ExprPtr withParameters(const ExprPtr& expression) {
    if (ir::usedColumns(*expression).empty()) return expression;
    if (!ir::isFallible(*expression, builder_.settings()) && !isUnreadable(expression->type) &&
        !isRow(*expression))
      return parameter(expression);
    return ir::mapChildren(expression, [&](const ExprPtr& child) {
      return withParameters(anonymousIfJson(*expression, child));
    });
  }

  ExprPtr send(const ExprPtr& expression, const ExprPtr& guard) {
    const ExprPtr reached = guard ? parameter(guard) : nullptr;
    const ExprPtr remote = withParameters(expression);
    ServerCall call;
    const auto placeholder = [&](ColumnId id) {
      const size_t position = std::ranges::find(call.arguments, id) - call.arguments.begin();
      if (position == call.arguments.size()) call.arguments.push_back(id);
      return fmt::format("${}", position + 1);
    };
    call.sql = ir::toSql(*remote, placeholder);
    if (reached)
      call.sql = fmt::format("CASE WHEN {} THEN {} END", ir::toSql(*reached, placeholder), call.sql);
    ir::contains(*remote, [&](const Expression& part) {
      ir::collectRecords(part.type, call.records);
      return false;
    });
    call.input = flow_.op;
    const auto* named = std::get_if<ir::Call>(&expression->node);
    const std::string name =
        named && !named->isOperator && named->spelling != "::" && !named->spelling.empty() ? named->spelling
                                                                                           : "answer";
    return builder_.reference(builder_.append(flow_, std::move(call), {{name, expression->type}}).front());
  }

  Builder& builder_;
  Flow& flow_;
};

}  // namespace

bool needsServer(const Expression& expression, const kernel::Settings& settings) {
  return ir::contains(expression, [&](const Expression& part) { return lacksKernel(part, settings); });
}

ExprPtr hoistServerCalls(Builder& builder, Flow& flow, const ExprPtr& expression) {
  return Hoister(builder, flow).hoist(expression, nullptr);
}

}  // namespace domino::delta
