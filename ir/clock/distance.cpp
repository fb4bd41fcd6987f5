// Comparisons of a function of the distance between the clock and a row's time.
#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/terms.h"
#include "ir/clock/time_function.h"
#include "ir/walk.h"

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
namespace time = kernel::time;
using Test = delta::Crossing::Test;

/// Up to here, `age` counts no months.
constexpr int64_t kShortestMonth = 28 * time::kDay;

/// The subtraction of a row's time from a clock term, or the reverse.
ExprPtr findDistance(const ExprPtr& value) {
  if (const Call* call = asCall(value, {"date_mi", "timestamp_mi", "timestamptz_mi", "age"})) {
    for (const size_t side : {0, 1}) {
      if (isClockTerm(*call->arguments[side]) && !readsClock(*call->arguments[1 - side])) return bare(value);
    }
  }
  for (const ExprPtr& child : children(*value)) {
    if (ExprPtr found = findDistance(child)) return found;
  }
  return nullptr;
}

/// The least distance, up to a limit either way, at which a test differs from what it is far below.
std::optional<int64_t> turningPoint(const ExprPtr& test, int64_t limit, bool above,
                                    const kernel::Settings& settings) try {
  kernel::Environment environment(settings);
  TimeFunction function(test, environment);
  const auto hasTurned = [&](int64_t distance) { return function.at(distance) == std::string{1, above}; };
  int64_t low = -1;
  int64_t high = 1;
  for (; hasTurned(low); low *= 2) {
    if (-low > limit) return std::nullopt;
  }
  for (; !hasTurned(high); high *= 2) {
    if (high > limit) return std::nullopt;
  }
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (hasTurned(middle) ? high : low) = middle;
  }
  return high;
} catch (const TimeFunction::Failure&) {
  return std::nullopt;
}

ExprPtr minus(const ExprPtr& time, int64_t distance) {
  const Oid type = time->type.base;
  if (distance == 0) return time;
  if (type == oid::Date)
    return builtinCall("date_mii", {time, int4Constant(static_cast<int32_t>(distance))}, type, "-");
  const ExprPtr step = makeConstant(kernel::builtinType(oid::Interval), {.interval = {distance, 0, 0}});
  return builtinCall(typeNameOf(type) + "_mi_interval", {time, step}, type, "-");
}

/// An equality or an inequality, with another comparison of the same types in its place.
ExprPtr withComparison(const ExprPtr& test, std::string_view name) {
  Call call = std::get<Call>(test->node);
  call.name.replace(call.name.rfind(call.spelling == "=" ? "eq" : "ne"), name.size(), name);
  return makeExpression(test->type, std::move(call));
}

}  // namespace

// The test turns at one distance, which is found by bisection. So the function may round as it likes.
std::optional<ClockComparison> byDistance(const ExprPtr& test, const Comparison& comparison,
                                          const kernel::Settings& settings) {
  const ExprPtr distance = findDistance(comparison.left);
  if (!distance) return std::nullopt;
  const Call& call = std::get<Call>(distance->node);
  const bool isClockFirst = readsClock(*call.arguments[0]);
  const ExprPtr& own = call.arguments[isClockFirst ? 1 : 0];
  const Type type = kernel::builtinType(own->type.base);
  int64_t limit = (int64_t{1} << 20) * (type.base == oid::Date ? 1 : time::kDay);
  const bool isAge = call.name == "age";
  if (isAge) {
    const auto zone = type.base == oid::Timestamp ? time::Zone() : time::Zone::ofSession(settings);
    if (distance != bare(comparison.left) || !zone || zone->largestShift() != 0) return std::nullopt;
    limit = kShortestMonth;
  }

  const ExprPtr standIn =
      builtinCall(typeNameOf(type.base) + "_mi", {variable("distance", type), makeConstant(type, 0)},
                  distance->type.base);
  const auto ofDistance = [&](const ExprPtr& expression) {
    return transform(expression, [&](const ExprPtr& part) { return part == distance ? standIn : part; });
  };
  const ExprPtr general = ofDistance(test);
  if (readsClock(*general) || !TimeFunction::hasKernels(*general, settings) ||
      !rises(*ofDistance(comparison.left)))
    return std::nullopt;

  // Each is a test, and what it gives for long distances.
  std::vector<std::pair<ExprPtr, bool>> inequalities{{general, comparison.test.above}};
  const bool isEquality = comparison.test.below == comparison.test.above;
  if (isEquality) {
    const bool isLeft = children(*test).front() == comparison.left;
    inequalities = {{withComparison(general, "ge"), isLeft}, {withComparison(general, "le"), !isLeft}};
  }
  ClockComparison result{.isNegated = isEquality && !comparison.test.equal, .isOrdinary = makeIsFinite(own)};
  for (const auto& [inequality, above] : inequalities) {
    const std::optional<int64_t> turn = turningPoint(inequality, limit, above, settings);
    if (!turn || std::abs(*turn) >= limit) return std::nullopt;
    result.parts.push_back({own, isClockFirst ? Test{above, above, !above} : Test{!above, above, above},
                            minus(call.arguments[isClockFirst ? 0 : 1], isClockFirst ? *turn : -*turn)});
  }
  return result;
}

}  // namespace domino::ir
