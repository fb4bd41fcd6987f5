// Binds the frame of a window.
#include "frontend/query/block.h"

namespace domino::frontend::query {
namespace {

namespace oid = kernel::oid;
using BoundKind = ir::Frame::Bound::Kind;

/// The types in which a sort key is moved by an offset. The key's is wide enough that the sum cannot overflow
/// where PostgreSQL's comparison would not.
struct RangeTypes {
  ir::Oid key;
  ir::Oid offset;
};

RangeTypes rangeTypes(Context& context, const SortedValue& key, const std::vector<ExprPtr>& offsets) {
  const ir::Oid type = key.value->type.base;
  if (oid::isInteger(type)) {
    bool narrow = type != oid::Int8;
    for (const ExprPtr& offset : offsets)
      narrow &= offset->type.base == oid::Int2 || offset->type.base == oid::Int4;
    return {narrow ? oid::Int8 : oid::Numeric, oid::Int8};
  }
  if (type == oid::Numeric) return {type, type};
  if (type == oid::Float4 || type == oid::Float8) return {oid::Float8, oid::Float8};
  if (type == oid::Date) return {oid::Timestamp, oid::Interval};
  if (type == oid::Timestamp || type == oid::Timestamptz || type == oid::Interval)
    return {type, oid::Interval};
  if (type == oid::Time || type == oid::Timetz) {
    refuse(key.span, "a stream cannot use RANGE with an offset over a time of day",
           "order by the time cast with ::interval");
  }
  fail(state::Unsupported, key.span,
       fmt::format("RANGE with offset PRECEDING/FOLLOWING is not supported for column type {}",
                   context.catalog.displayName(type == oid::Varchar ? oid::Text : type)));
}

ExprPtr convert(Context& context, const ExprPtr& value, ir::Oid type, Span span) {
  return context.expressions.coerce(value, context.catalog.type(type), ir::CastInfo::Context::Implicit,
                                    "RANGE", span);
}

/// The literal below any casts, or null.
const ir::Expression* literalIn(const ExprPtr& value) {
  if (std::holds_alternative<ir::Constant>(value->node)) return value.get();
  const auto* call = std::get_if<ir::Call>(&value->node);
  const bool isCast = call ? call->spelling == "::" : std::holds_alternative<ir::Relabel>(value->node);
  return isCast ? literalIn(ir::children(*value).front()) : nullptr;
}

[[noreturn]] void failNull(std::string_view end, Span span) {
  fail(state::NullNotAllowed, span, fmt::format("frame {} offset must not be null", end));
}

void checkOffset(const ExprPtr& offset, std::string_view end, Span span) {
  const ir::Expression* literal = literalIn(offset);
  if (!literal)
    refuse(span, "a stream needs a literal for the offset of RANGE", "write a number or an interval");
  const auto& [wire, text] = std::get<ir::Constant>(literal->node);
  if (!wire) failNull(end, span);
  bool negative = false;
  bool infinite = false;
  if (literal->type.base == oid::Interval) {
    // Microseconds, days and months, each with its sign first. Infinity has the largest value in all three.
    const auto byte = [&](size_t at) { return static_cast<uint8_t>(wire->at(at)); };
    const auto isPositive = [&](size_t at, size_t stop) {
      return byte(at) < 0x80 && wire->find_first_not_of('\0', at) < stop;
    };
    negative = byte(0) >= 0x80 || byte(8) >= 0x80 || byte(12) >= 0x80;
    infinite = byte(0) == 0x7F;
    if (negative && (isPositive(0, 8) || isPositive(8, 12) || isPositive(12, 16))) {
      refuse(span, "a stream cannot use an interval with a negative part as the offset of RANGE",
             "write it with positive parts only");
    }
  } else {
    const bool isNan = text.find_first_of("aA") != std::string::npos;
    negative = isNan || text.find('-') < text.find_first_of("0123456789");
    infinite = text.find_first_of("iI") != std::string::npos;
  }
  if (negative) fail(state::InvalidFrameSize, span, "invalid preceding or following size in window function");
  if (infinite) refuse(span, "a stream cannot use an infinite offset for RANGE", "write UNBOUNDED");
}

ExprPtr moveKey(Context& context, const SortedValue& key, const ExprPtr& written, RangeTypes types,
                ir::Oid keyType, const ast::Frame::Bound& bound, std::string_view end) {
  const Span span = bound.offset->span;
  const ir::Oid given = written->type.base;
  const ir::CastInfo* cast = context.catalog.findCast(given, types.offset);
  if (given != oid::Unknown && given != types.offset &&
      !(cast && cast->context == ir::CastInfo::Context::Implicit)) {
    fail(state::Unsupported, span,
         fmt::format(
             "RANGE with offset PRECEDING/FOLLOWING is not supported for column type {} and offset type {}",
             context.catalog.displayName(keyType), context.catalog.displayName(given)),
         "cast the offset to a type that can be added to the column");
  }
  const ExprPtr offset = convert(context, written, types.offset, span);
  checkOffset(offset, end, span);
  const bool adds = (bound.kind == BoundKind::Following) != key.descending;
  return context.expressions.applyOperator({"pg_catalog", adds ? "+" : "-", span}, key.value, offset);
}

void bindRange(Block& block, const ast::Frame& frame, WindowDefinition& window) {
  if (window.order.size() != 1) {
    fail(state::Windowing, frame.span,
         "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
  }
  std::vector<ExprPtr> offsets;
  for (const ast::ExprPtr& offset : {frame.start.offset, frame.end.offset}) {
    if (offset) offsets.push_back(block.bind(*offset, {"window RANGE"}));
  }
  Context& context = block.context;
  SortedValue& key = window.order.front();
  const ir::Oid keyType = key.value->type.base;
  const RangeTypes types = rangeTypes(context, key, offsets);
  key.value = convert(context, key.value, types.key, key.span);
  if (frame.start.offset)
    window.startLimit = moveKey(context, key, offsets.front(), types, keyType, frame.start, "starting");
  if (frame.end.offset)
    window.endLimit = moveKey(context, key, offsets.back(), types, keyType, frame.end, "ending");
}

int64_t bindCount(Block& block, const ast::ExprPtr& written, ir::Frame::Unit unit, std::string_view end) {
  if (!written) return 0;
  const bool rows = unit == ir::Frame::Unit::Rows;
  const std::optional<int64_t> count = bindConstantInteger(
      block, *written, {rows ? "window ROWS" : "window GROUPS"}, rows ? "ROWS" : "GROUPS");
  if (!count) failNull(end, written->span);
  if (*count < 0)
    fail(state::InvalidFrameSize, written->span, fmt::format("frame {} offset must not be negative", end));
  return *count;
}

}  // namespace

void bindFrame(Block& block, const ast::Frame& frame, WindowDefinition& window) {
  window.hasFrame = true;
  window.frame = {frame.unit, {frame.start.kind}, {frame.end.kind}, frame.exclusion};
  if (frame.unit == ir::Frame::Unit::Groups && window.order.empty()) {
    fail(state::Windowing, frame.span, "GROUPS mode requires an ORDER BY clause");
  }
  if (frame.unit != ir::Frame::Unit::Range) {
    window.frame.start.offset = bindCount(block, frame.start.offset, frame.unit, "starting");
    window.frame.end.offset = bindCount(block, frame.end.offset, frame.unit, "ending");
  } else if (frame.start.offset || frame.end.offset) {
    bindRange(block, frame, window);
  }
}

}  // namespace domino::frontend::query
