#include "runtime/dataflow/window/reach.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/function_table.h"
#include "ir/functions/window_functions.h"
#include "kernel/time/calendar.h"
#include "kernel/wire.h"

namespace domino::dataflow {
namespace {

using Bound = ir::Frame::Bound;

/// Null unless a Map computes the column.
ir::ExprPtr valueIn(const delta::Plan& plan, ColumnId column) {
  for (const delta::Operator& op : plan.operators) {
    const auto* map = std::get_if<delta::Map>(&op.node);
    if (map == nullptr) continue;
    const auto found = std::ranges::find(map->assignments, column, &ir::Assignment::column);
    if (found != map->assignments.end()) return found->value;
  }
  return nullptr;
}

std::optional<int64_t> constantIn(const delta::Plan& plan, ColumnId column) {
  const ir::ExprPtr value = valueIn(plan, column);
  return value ? ir::integerValue(*value) : std::nullopt;
}

/// The same number of months spans some days more or fewer, and zones have skipped or repeated a whole day.
int64_t disorderOf(const delta::Plan& plan, ColumnId limit) {
  const ir::Oid type = plan.columns[limit].type.base;
  if (type != kernel::oid::Timestamp && type != kernel::oid::Timestamptz) return 0;
  const ir::ExprPtr value = valueIn(plan, limit);
  const auto* sum = value ? std::get_if<ir::Call>(&value->node) : nullptr;
  const auto* offset = sum ? std::get_if<ir::Constant>(&sum->arguments.back()->node) : nullptr;
  int days = 10;
  if (offset && sum->arguments.back()->type.base == kernel::oid::Interval) {
    const kernel::Interval interval = kernel::fromWire(Rep::Interval, *offset->wire).interval;
    if (interval.months == 0) days = interval.days != 0 && type == kernel::oid::Timestamptz ? 3 : 0;
  }
  return days * kernel::time::kDay;
}

void addNeighbour(Reaches& reaches, std::optional<int64_t> distance, bool isLag) {
  if (!distance) {
    reaches.behind.isUnbounded = reaches.ahead.isUnbounded = true;
    return;
  }
  Reach& reach = isLag == (*distance > 0) ? reaches.behind : reaches.ahead;
  reach.rows = std::max(reach.rows, std::abs(*distance));
}

void addOffset(Reaches& reaches, const delta::Plan& plan, ir::Frame::Unit unit, const Bound& bound) {
  if (bound.kind != Bound::Kind::Preceding && bound.kind != Bound::Kind::Following) return;
  const bool isBehind = bound.kind == Bound::Kind::Preceding;
  Reach& reach = isBehind ? reaches.behind : reaches.ahead;
  if (!bound.limit) {
    int64_t& count = unit == ir::Frame::Unit::Rows ? reach.rows : reach.groups;
    count = std::max(count, bound.offset);
    return;
  }
  reach.limits.push_back(*bound.limit);
  reaches.disorder = std::max(reaches.disorder, disorderOf(plan, *bound.limit));
}

void addFrame(Reaches& reaches, const delta::Plan& plan, const ir::WindowCall& call) {
  using Kind = ir::AggregateFunction::Kind;
  const ir::Frame& frame = call.frame;
  addOffset(reaches, plan, frame.unit, frame.start);
  addOffset(reaches, plan, frame.unit, frame.end);
  reaches.ahead.isUnbounded |= frame.end.kind == Bound::Kind::UnboundedFollowing;
  if (frame.start.kind != Bound::Kind::UnboundedPreceding) return;

  const ir::AggregateFunction* aggregate = ir::findAggregate(call.call);
  const Kind kind = aggregate == nullptr ? Kind::Ordered : aggregate->kind;
  const bool isSum = kind == Kind::Count || kind == Kind::IntegerSum || kind == Kind::Accumulated;
  if (isSum || (kind != Kind::Ordered && frame.exclusion == ir::Frame::Exclusion::None)) {
    reaches.runs = true;
    reaches.subtracts &= isSum;
  } else {
    reaches.behind.isUnbounded = true;
  }
}

}  // namespace

Reaches reachesOf(const delta::Plan& plan, const delta::Window& window) {
  Reaches reaches;
  reaches.behind.isUnbounded = reaches.ahead.isUnbounded = window.order.empty();
  for (const ir::WindowCall& each : window.calls) {
    using enum ir::WindowFunction;
    const std::optional<ir::WindowFunction> function = ir::findWindowFunction(each.call.name);
    const std::vector<ColumnId>& arguments = each.call.arguments;
    if (function == RowNumber || function == Rank || function == DenseRank) {
      reaches.runs = true;
    } else if (function == PercentRank || function == CumeDist || function == Ntile) {
      reaches.behind.isUnbounded = reaches.ahead.isUnbounded = true;
    } else if (function == Lag || function == Lead) {
      addNeighbour(reaches, arguments.size() > 1 ? constantIn(plan, arguments[1]) : 1, function == Lag);
    } else {
      addFrame(reaches, plan, each);
    }
  }
  return reaches;
}

}  // namespace domino::dataflow
