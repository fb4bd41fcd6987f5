#include <fmt/core.h>

#include <algorithm>

#include "ir/function_table.h"
#include "ir/lower.h"
#include "ir/plan/passes.h"
#include "kernel/comparer.h"

namespace domino::delta {
namespace {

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
        "add COLLATE \"C\", or install the server's version of the collation here");
  }
  throw ir::Unsupported(
      fmt::format("a stream cannot order \"{}\", of type {}", column.name, column.type.name),
      "order by a cast to a built-in type, such as ::text");
}

void requireAggregate(const Plan& plan, const ir::AggregateCall& call) {
  const ir::AggregateFunction* function = ir::findAggregate(call);
  if (!function) {
    std::string types;
    for (const ColumnId id : call.arguments)
      types += (types.empty() ? "" : ", ") + plan.columns[id].type.name;
    throw ir::Unsupported(fmt::format("a stream cannot keep {}({}) current", call.name, types),
                          "collect the values with array_agg, and apply an immutable function to that array");
  }
  using Kind = ir::AggregateFunction::Kind;
  if (function->kind == Kind::Least || function->kind == Kind::Greatest) {
    requireOrder(plan.columns[call.arguments.front()]);
  }
  for (const ir::SortKey& key : call.order) requireOrder(plan.columns[key.column]);
}

bool isWindowFunction(std::string_view name) {
  constexpr std::string_view kFunctions[] = {"row_number",  "rank",       "dense_rank", "percent_rank",
                                             "cume_dist",   "ntile",      "lag",        "lead",
                                             "first_value", "last_value", "nth_value"};
  return std::ranges::find(kFunctions, name) != std::end(kFunctions);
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
        "add COLLATE \"C\", or install the server's version of the collation here");
  }
  throw ir::Unsupported(
      fmt::format("\"{}\" cannot be a key: only the server can tell which values of type {} are equal",
                  column.name, column.type.name),
      fmt::format("cast it, as in {}::text", column.name));
}

void refuseInexact(const Plan& plan) {
  for (const Operator& op : plan.operators) {
    if (const auto* aggregate = std::get_if<Aggregate>(&op.node)) {
      requireKeys(plan, aggregate->keys, aggregate->byIdentity);
      for (const ir::AggregateCall& call : aggregate->calls) requireAggregate(plan, call);
    } else if (const auto* top = std::get_if<TopN>(&op.node)) {
      requireKeys(plan, top->partition, top->byIdentity, top->order);
    } else if (const auto* window = std::get_if<Window>(&op.node)) {
      requireKeys(plan, window->partition, window->byIdentity, window->order);
      for (const ir::WindowCall& call : window->calls) {
        if (!isWindowFunction(call.call.name)) requireAggregate(plan, call.call);
      }
    }
  }
}

}  // namespace domino::delta
