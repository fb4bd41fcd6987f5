#include <algorithm>
#include <functional>

#include "frontend/query/call.h"
#include "frontend/query/keys.h"
#include "ir/functions/window_functions.h"

namespace domino::frontend::query {
namespace {

constexpr Clause kWindowDefinition{"window definitions", true, false, true};

const WindowDefinition& findWindow(const Block& block, const Identifier& name) {
  const auto found = block.namedWindows.find(name.text);
  if (found != block.namedWindows.end()) return found->second;
  fail(state::UndefinedObject, name.span, fmt::format("window \"{}\" does not exist", name.text));
}

WindowDefinition inherit(const Block& block, const ast::WindowSpec& spec) {
  const WindowDefinition& base = findWindow(block, *spec.base);
  const std::string& name = spec.base->text;
  if (!spec.parenthesized) return base;
  if (!spec.partitionBy.empty()) {
    fail(state::Windowing, spec.span,
         fmt::format("cannot override PARTITION BY clause of window \"{}\"", name));
  }
  if (!spec.orderBy.empty() && !base.order.empty()) {
    fail(state::Windowing, spec.span, fmt::format("cannot override ORDER BY clause of window \"{}\"", name));
  }
  if (base.hasFrame) {
    fail(state::Windowing, spec.span,
         fmt::format("cannot copy window \"{}\" because it has a frame clause", name),
         "to use it as it is, leave out the parentheses");
  }
  return base;
}

WindowDefinition define(Block& block, const ast::WindowSpec& spec) {
  Context& context = block.context;
  WindowDefinition window = spec.base ? inherit(block, spec) : WindowDefinition{};
  for (const ast::ExprPtr& item : spec.partitionBy) {
    window.partition.push_back(context.expressions.resolveUnknown(block.bind(*item, kWindowDefinition)));
    requireEquality(context, window.partition.back(), item->span);
  }
  for (const ast::SortItem& item : spec.orderBy) {
    const ExprPtr key = context.expressions.resolveUnknown(block.bind(*item.value, kWindowDefinition));
    requireOrder(context, key, item.value->span);
    window.order.push_back({key, item.descending, item.nullsFirst, item.value->span});
  }
  if (spec.frame) bindFrame(block, *spec.frame, window);
  return window;
}

void checkCall(const BoundCall& bound, const ast::FunctionCall& written) {
  using Kind = ir::FunctionInfo::Kind;
  const Span span = bound.call.span;
  const ir::FunctionInfo& function = *bound.function;
  if (function.kind != Kind::Window && function.kind != Kind::Aggregate) {
    fail(state::WrongObjectType, span,
         fmt::format("OVER specified, but {} is not a window function nor an aggregate function",
                     function.name));
  }
  if (written.distinct) fail(state::Unsupported, span, "DISTINCT is not implemented for window functions");
  if (!written.orderBy.empty()) {
    fail(state::Unsupported, span, "aggregate ORDER BY is not implemented for window functions");
  }
  if (function.kind == Kind::Aggregate) return;
  if (written.filter)
    fail(state::Unsupported, span, "FILTER is not implemented for non-aggregate window functions");
  if (function.oid >= ir::kFirstUserOid) {
    refuse(span,
           fmt::format("a stream cannot use the window function {}, which is not built in", function.name),
           "compute it in a view of the stream");
  }
}

bool sameRows(const WindowDefinition& a, const WindowDefinition& b) {
  return same(a.partition, b.partition) && same(a.order, b.order);
}

bool sameFrame(const WindowDefinition& a, const WindowDefinition& b) {
  const auto shape = [](const ir::Frame& frame) {
    return std::tuple(frame.unit, frame.exclusion, frame.start.kind, frame.start.offset, frame.end.kind,
                      frame.end.offset);
  };
  return shape(a.frame) == shape(b.frame) && same(a.startLimit, b.startLimit) && same(a.endLimit, b.endLimit);
}

ir::Window lowerKeys(const WindowDefinition& window, Projection& operands) {
  ir::Window node;
  for (const ExprPtr& key : window.partition) {
    const ColumnId id = operands.add(key);
    if (std::ranges::count(node.partition, id) == 0) node.partition.push_back(id);
  }
  for (const SortedValue& key : window.order)
    node.order.push_back({operands.add(key.value), key.descending, key.nullsFirst});
  return node;
}

/// Without sort keys all rows are peers, so a frame of groups or values is the whole partition.
void countRowsInstead(ir::Frame& frame) {
  using Kind = ir::Frame::Bound::Kind;
  if (frame.unit == ir::Frame::Unit::Rows) return;
  frame = {ir::Frame::Unit::Rows, {Kind::UnboundedPreceding}, {Kind::UnboundedFollowing}, frame.exclusion};
}

/// The calls that see the order of peers get that of the input, in a Window of their own.
void stack(Block& block, ir::Window node) {
  ir::Window counting = node;
  std::erase_if(counting.calls, std::not_fn(ir::seesOrderOfPeers));
  const bool hasOrder = !node.order.empty();
  const auto isNumber = [](const ir::WindowCall& each) { return each.call.name == "row_number"; };
  counting.mayRenumber =
      !hasOrder && !block.order.binds() && counting.calls.size() == 1 && isNumber(counting.calls.front());
  for (ir::WindowCall& each : counting.calls) {
    if (hasOrder) break;
    acceptAnyOrder(block, each.call.name);
    countRowsInstead(each.frame);
  }
  const bool inherits = !counting.calls.empty() && !counting.mayRenumber && !block.order.keys.empty() &&
                        std::ranges::none_of(counting.calls, ir::needsPeers);
  if (inherits) {
    const Span span = block.windowCalls.front().call.span;
    std::ranges::copy(usableKeys(block.context, block.order, !hasOrder, span),
                      std::back_inserter(counting.order));
  }
  if (inherits || counting.mayRenumber) {
    std::erase_if(node.calls, ir::seesOrderOfPeers);
  } else {
    counting.calls.clear();
  }
  for (ir::Window* each : {&node, &counting}) {
    if (each->calls.empty()) continue;
    each->input = block.relation;
    block.relation = ir::makeRelation(std::move(*each));
  }
}

}  // namespace

void bindWindowClause(Block& block, const ast::SelectCore& core) {
  for (const auto& [name, spec] : core.windows) {
    if (block.namedWindows.emplace(name.text, define(block, spec)).second) continue;
    fail(state::Windowing, name.span, fmt::format("window \"{}\" is already defined", name.text));
  }
}

ExprPtr Block::window(const ast::Expr& expression) {
  const auto& written = std::get<ast::FunctionCall>(expression.node);
  context.outline.windows.push_back(expression.span);
  BoundCall bound = bindCall(*this, expression);
  checkCall(bound, written);
  for (const ExprPtr& operand : operandsOf(bound.call)) {
    if (const auto place = windowIn(operand))
      fail(state::Windowing, *place, "window function calls cannot be nested");
  }
  if (!clause.allowsWindows) {
    fail(state::Windowing, expression.span,
         fmt::format("window functions are not allowed in {}", clause.name));
  }
  const WindowDefinition over = define(*this, *written.over);
  const auto add = [&](Call call, const ir::Type& type) {
    for (const WindowCall& known : windowCalls) {
      if (same(known.call, call) && sameRows(known.window, over) && sameFrame(known.window, over))
        return context.reference(known.call.result);
    }
    call.result = context.addColumn(call.name, type);
    return context.reference(windowCalls.emplace_back(WindowCall{std::move(call), over}).call.result);
  };
  if (bound.function->kind != ir::FunctionInfo::Kind::Aggregate)
    return add(std::move(bound.call), bound.type);
  const bool isSorted = !over.order.empty();
  return computeAggregate(context, std::move(bound), {}, isSorted, add);
}

void applyWindows(Block& block) {
  if (block.windowCalls.empty()) return;
  std::vector<ExprPtr> keys;
  for (const WindowCall& windowed : block.windowCalls) {
    keys.insert(keys.end(), windowed.window.partition.begin(), windowed.window.partition.end());
    for (const SortedValue& key : windowed.window.order) keys.push_back(key.value);
  }
  applySets(block, keys);
  Projection operands(block.context, block.relation);
  std::vector<std::pair<const WindowDefinition*, ir::Window>> nodes;
  for (const WindowCall& windowed : block.windowCalls) {
    const WindowDefinition& window = windowed.window;
    auto node =
        std::ranges::find_if(nodes, [&](const auto& known) { return sameRows(*known.first, window); });
    if (node == nodes.end()) {
      block.context.grow(Context::kRelationSize, windowed.call.span);
      node = nodes.emplace(node, &window, lowerKeys(window, operands));
    }
    ir::Frame frame = window.frame;
    if (window.startLimit) frame.start.limit = operands.add(window.startLimit, "frame_start");
    if (window.endLimit) frame.end.limit = operands.add(window.endLimit, "frame_end");
    node->second.calls.push_back({lowerCall(windowed.call, operands), frame});
  }
  block.relation = operands.withInput();
  for (auto& [window, node] : nodes) stack(block, std::move(node));
}

}  // namespace domino::frontend::query
