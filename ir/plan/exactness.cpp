// Refuses the keys, orders and aggregates on which this machine might not agree with the server.
#include <fmt/core.h>

#include <algorithm>

#include "ir/function_table.h"
#include "ir/functions/window_functions.h"
#include "ir/lower.h"
#include "ir/one_of.h"
#include "ir/plan/passes.h"
#include "ir/walk.h"
#include "kernel/comparer.h"

namespace domino::delta {
namespace {

constexpr const char* kCollationHint =
    "add COLLATE \"C\", or install the server's version of the collation here";

/// Whether the collation is all that stands in the way.
bool isText(const ir::Type& type) {
  using kernel::Family;
  if (type.element) return isText(*type.element);
  return type.family == Family::Text || type.family == Family::Bpchar || type.family == Family::Citext;
}

void requireOrder(const ir::ColumnInfo& column) {
  if (kernel::hasOrderWithDelegate(column.type)) return;
  if (isText(column.type)) {
    throw ir::Unsupported(
        fmt::format(
            "a stream cannot order \"{}\": this machine lacks its collation, or has another version of it",
            column.name),
        kCollationHint);
  }
  throw ir::Unsupported(
      fmt::format("a stream cannot order \"{}\", of type {}", column.name, column.type.name),
      "order by a cast to a built-in type, such as ::text");
}

void requireAggregate(const Plan& plan, const ir::AggregateCall& call) {
  const ir::AggregateFunction* function = ir::findAggregate(call);
  if (!function) throw std::logic_error("the binder has let the aggregate " + call.name + " through");
  using Kind = ir::AggregateFunction::Kind;
  if (function->kind == Kind::Least || function->kind == Kind::Greatest) {
    requireOrder(plan.columns[call.arguments.front()]);
  }
  for (const ir::SortKey& key : call.order) requireOrder(plan.columns[key.column]);
}

void requireKeys(const Plan& plan, const std::vector<ColumnId>& keys, bool byIdentity,
                 const std::vector<ir::SortKey>& order = {}) {
  for (const ColumnId id : keys) {
    if (!byIdentity) requireEquality(plan.columns[id]);
  }
  for (const ir::SortKey& key : order) requireOrder(plan.columns[key.column]);
}

}  // namespace

void requireEquality(const ir::ColumnInfo& column) {
  if (kernel::hasEquality(column.type)) return;
  if (isText(column.type)) {
    throw ir::Unsupported(
        fmt::format("\"{}\" cannot be a key: this machine lacks its collation, or has another version of it",
                    column.name),
        kCollationHint);
  }
  throw ir::Unsupported(
      fmt::format("\"{}\" cannot be a key: only the server can tell which values of type {} are equal",
                  column.name, column.type.name),
      fmt::format("cast it, as in {}::text", column.name));
}

void refuseInexact(const Plan& plan) {
  for (const Operator& op : plan.operators) {
    std::visit(
        ir::Overloaded{
            [&](const Aggregate& aggregate) {
              requireKeys(plan, aggregate.keys, aggregate.byIdentity);
              for (const ir::AggregateCall& call : aggregate.calls) requireAggregate(plan, call);
            },
            [&](const TopN& top) { requireKeys(plan, top.partition, top.byIdentity, top.order); },
            [&](const Window& window) {
              requireKeys(plan, window.partition, window.byIdentity, window.order);
              for (const ir::WindowCall& call : window.calls) {
                if (!ir::findWindowFunction(call.call.name)) requireAggregate(plan, call.call);
              }
            },
            [&](const Numbering& numbering) { requireKeys(plan, numbering.partition, numbering.byIdentity); },
            // A join's keys are checked as they are chosen, and a recursion's by the binder.
            [](const ir::OneOf<Source, Seed, Filter, Map, ServerCall, Union, Join, Unnest, Take, Ledger,
                               Lookup, Pad, WorkingTable, Recursion, Crossing, ClockMap> auto&) {}},
        op.node);
  }
}

}  // namespace domino::delta
