#include "ir/plan/faults.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/clock/parts.h"
#include "ir/clock/time_function.h"
#include "ir/rewrite/predicates.h"
#include "ir/walk.h"
#include "kernel/wire.h"

namespace domino::delta {
namespace {

namespace oid = kernel::oid;
using ir::ExprPtr;

struct IntegerType {
  ir::Oid type;
  const char* name;
  int64_t greatest;
};
constexpr IntegerType kIntegers[] = {
    {oid::Int2, "smallint", INT16_MAX}, {oid::Int4, "integer", INT32_MAX}, {oid::Int8, "bigint", INT64_MAX}};

const IntegerType* asInteger(ir::Oid type) {
  const auto* found = std::ranges::find(kIntegers, type, &IntegerType::type);
  return found != std::end(kIntegers) ? found : nullptr;
}

/// Whether the call fails only far beyond the values that people store, if at all.
bool isSafeInPractice(const ir::Expression& expression, const ir::Call& call) {
  const ir::Oid type = expression.type.base;
  const std::string_view name = call.name;
  if (name == "numeric_div" || name == "float8div" || (name.starts_with("int") && name.ends_with("div"))) {
    const auto* divisor = std::get_if<ir::Constant>(&call.arguments[1]->node);
    return divisor && !divisor->text.starts_with('-') && divisor->text.find_first_of("123456789") == 0;
  }
  if (name == "date" || name == "timestamp" || name == "timestamptz") return true;
  const bool isWide = type == oid::Numeric || type == oid::Float8 || type == oid::Date ||
                      type == oid::Timestamp || type == oid::Timestamptz || type == oid::Interval;
  return isWide && call.isOperator && (call.spelling == "+" || call.spelling == "-" || call.spelling == "*");
}

class Faults {
 public:
  explicit Faults(const kernel::Settings& settings) : settings_(settings) {}

  /// False if that cannot be told.
  bool add(const ExprPtr& value) {
    if (!ir::isFallible(*value, settings_)) return true;
    if (const auto* relabel = std::get_if<ir::Relabel>(&value->node)) return add(relabel->input);
    if (const auto* choice = std::get_if<ir::Case>(&value->node)) {
      const ir::Case::Branch& first = choice->branches.front();
      const auto* raise = std::get_if<ir::Raise>(&first.result->node);
      if (!raise || choice->branches.size() > 1 || ir::isFallible(*first.condition, settings_)) return false;
      note(first.condition, *raise);
      return add(choice->otherwise);
    }
    const auto* call = std::get_if<ir::Call>(&value->node);
    if (!call || !std::ranges::all_of(call->arguments, [&](const ExprPtr& each) { return add(each); }))
      return false;
    const auto placeholder = [](const ExprPtr& argument) { return ir::reference(0, argument->type); };
    return !ir::isFallible(*ir::mapChildren(value, placeholder), settings_) ||
           isSafeInPractice(*value, *call) || addOverflow(*value, *call);
  }

  /// Each result raises an error.
  std::vector<ir::Case::Branch> branches;

 private:
  void note(const ExprPtr& condition, const ir::Raise& raise) {
    branches.push_back({condition, ir::makeExpression(kernel::builtinType(oid::Bool), raise)});
  }

  bool addOverflow(const ir::Expression& value, const ir::Call& call) {
    const IntegerType* type = asInteger(value.type.base);
    const char* name = call.spelling == "+"   ? "numeric_add"
                       : call.spelling == "-" ? "numeric_sub"
                       : call.spelling == "*" ? "numeric_mul"
                                              : nullptr;
    if (!type || !name || call.arguments.size() != 2 || !asInteger(call.arguments[0]->type.base))
      return false;
    const auto exactly = [](const ExprPtr& integer) { return ir::castTo(oid::Numeric, integer); };
    const ExprPtr result = ir::builtinCall(name, {exactly(call.arguments[0]), exactly(call.arguments[1])},
                                           oid::Numeric, call.spelling);
    note(
        ir::makeOr(
            {ir::builtinCall("numeric_lt", {result, exactly(extremeOf(type->type, true))}, oid::Bool, "<"),
             ir::builtinCall("numeric_gt", {result, exactly(extremeOf(type->type, false))}, oid::Bool, ">")}),
        {"22003", fmt::format("{} out of range", type->name)});
    return true;
  }

  const kernel::Settings& settings_;
};

}  // namespace

ExprPtr extremeOf(ir::Oid base, bool isLeast) {
  const ir::Type type = kernel::builtinType(base);
  if (base == oid::Numeric || base == oid::Float4 || base == oid::Float8) {
    const std::string text = isLeast ? "-Infinity" : "Infinity";
    return ir::makeExpression(type, ir::Constant{kernel::parseLiteral(type, text).value(), text});
  }
  // The infinities of dates and timestamps are the ends of their integers.
  const IntegerType* integer = asInteger(base == oid::Date ? oid::Int4 : base);
  const int64_t greatest = integer ? integer->greatest : INT64_MAX;
  return ir::makeConstant(type, isLeast ? -greatest - 1 : greatest);
}

std::optional<std::vector<ir::Case::Branch>> faultsOf(const ExprPtr& value,
                                                      const kernel::Settings& settings) {
  Faults faults(settings);
  return faults.add(value) ? std::optional(std::move(faults.branches)) : std::nullopt;
}

}  // namespace domino::delta
