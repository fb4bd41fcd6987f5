#include "frontend/expression/folding.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/function_table.h"
#include "ir/sql.h"
#include "kernel/endian.h"
#include "kernel/text/printer.h"
#include "kernel/wire.h"

namespace domino::frontend::expression {
namespace {

/// A longer value is not worth its place in the stored plan.
constexpr size_t kLongestFolded = 1 << 16;

std::optional<ir::Constant> runKernel(Context& context, const ir::Function& function,
                                      const ir::Expression& expression,
                                      const kernel::text::Printer& printer) {
  const Values& arguments = std::get<ir::Call>(expression.node).arguments;
  const kernel::Site site = ir::makeSite(function, expression, context.environment);
  for (const Oid type : context.environment.enumTypes()) {
    context.environment.setEnumLabels(type, context.catalog.typeInfo(type).labels);
  }
  kernel::Context scratch;
  std::vector<kernel::Datum> values(arguments.size());
  const auto nulls = std::make_unique<bool[]>(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<std::string>& wire = std::get<ir::Constant>(arguments[i]->node).wire;
    nulls[i] = !wire;
    if (wire) values[i] = kernel::fromWire(arguments[i]->type.rep(), *wire);
  }
  kernel::Datum result;
  const kernel::Status status = function.kernel(scratch, site, values.data(), nulls.get(), result);
  if (status == kernel::Status::Error) return std::nullopt;
  if (status == kernel::Status::Null) return ir::Constant{};
  ir::Constant constant{.wire = ""};
  kernel::appendWire(*constant.wire, expression.type.rep(), result);
  printer.append(constant.text, result);
  return constant;
}

std::optional<ir::Constant> compute(Context& context, const ir::Expression& expression, bool builtin) {
  // Under the default settings a value is printed in full, and in a form that reads the same under any.
  const auto printer = kernel::text::Printer::of(expression.type, {});
  const ir::Function* function = ir::findFunction(expression, context.environment.settings());
  if (function && printer) return runKernel(context, *function, expression, *printer);

  const auto isPlain = [&](Oid type) {
    return type < ir::kFirstUserOid && context.catalog.typeInfo(type).kind != ir::TypeInfo::Kind::Pseudo;
  };
  const std::vector<Oid> arguments = typesOf(std::get<ir::Call>(expression.node).arguments);
  if (!builtin || !isPlain(expression.type.oid) || !std::ranges::all_of(arguments, isPlain))
    return std::nullopt;
  return context.catalog.evaluate(ir::toSql(expression, {}), expression.type);
}

void appendInt32(std::string& wire, size_t value) {
  kernel::appendBigEndian(wire, static_cast<uint32_t>(value));
}

void appendQuoted(std::string& text, const std::string& element) {
  const bool isBare = !element.empty() && element.find_first_not_of("0123456789.-") == std::string::npos;
  if (!isBare) text += '"';
  for (const char c : element) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  if (!isBare) text += '"';
}

bool isNull(const ExprPtr& value) {
  return ir::isNullConstant(*value);
}

}  // namespace

std::optional<ir::Constant> foldCall(Context& context, const ir::Expression& expression, bool builtin) {
  const ir::Call& call = std::get<ir::Call>(expression.node);
  // PostgreSQL does not evaluate the other arguments then, so neither may their errors show here.
  if (call.strict && std::ranges::any_of(call.arguments, isNull)) return ir::Constant{};
  if (!std::ranges::all_of(call.arguments, isConstant)) return std::nullopt;
  std::optional<ir::Constant> value = compute(context, expression, builtin);
  return value && value->text.size() <= kLongestFolded ? value : std::nullopt;
}

std::optional<ir::Constant> foldArray(Context& context, const Values& elements, Oid element) {
  constexpr Oid kBox = 603;  // Its arrays have another delimiter.
  const ir::Type type = context.catalog.type(element);
  const bool hasNull = std::ranges::any_of(elements, isNull);
  if (type.textual || type.oid != type.base || element == kBox || element == oid::Record ||
      (hasNull && context.environment.settings().valueOr("array_nulls", "on") != "on") ||
      !std::ranges::all_of(elements, isConstant)) {
    return std::nullopt;
  }
  std::string wire;
  std::string text;
  appendInt32(wire, !elements.empty());
  appendInt32(wire, hasNull);
  appendInt32(wire, element);
  if (!elements.empty()) {
    appendInt32(wire, elements.size());
    appendInt32(wire, 1);
  }
  for (const ExprPtr& value : elements) {
    const auto& constant = std::get<ir::Constant>(value->node);
    if (!text.empty()) text += ',';
    appendInt32(wire, constant.wire ? constant.wire->size() : std::string::npos);
    if (constant.wire) {
      wire += *constant.wire;
      appendQuoted(text, constant.text);
    } else {
      text += "NULL";
    }
  }
  return ir::Constant{std::move(wire), "{" + text + "}"};
}

}  // namespace domino::frontend::expression
