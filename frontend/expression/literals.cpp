#include "frontend/expression/literals.h"

#include <algorithm>

#include "frontend/ast.h"
#include "frontend/expression/collations.h"
#include "frontend/expression/mutability.h"
#include "ir/build.h"
#include "ir/sql.h"
#include "kernel/wire.h"

namespace domino::frontend::expression {
namespace {

/// A bare number counts the interval's last field: `interval '90' day`.
std::optional<std::string> withUnit(const std::string& text, int32_t typmod) {
  namespace field = ast::interval_field;
  constexpr std::pair<int32_t, const char*> kUnits[] = {
      {field::Second, " seconds"}, {field::Minute, " minutes"}, {field::Hour, " hours"},
      {field::Day, " days"},       {field::Month, " months"},   {field::Year, " years"}};
  if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  for (const auto& [bit, unit] : kUnits) {
    if (typmod >> 16 & bit) return text + unit;
  }
  return std::nullopt;
}

std::optional<ir::Constant> readHere(Context& context, const std::string& text, const ir::Type& type) {
  if (type.typmod >= 0) {
    const std::optional<std::string> spelled = withUnit(text, type.typmod);
    return spelled ? readHere(context, *spelled, context.catalog.type(type.oid)) : std::nullopt;
  }
  if (type.family == kernel::Family::Enum) {
    if (std::ranges::count(context.catalog.typeInfo(type.oid).labels, text) == 0) return std::nullopt;
    return ir::Constant{text, text};
  }
  // Labels inside an array need checking too.
  if (type.element && type.element->family == kernel::Family::Enum) return std::nullopt;
  if (type.element && context.environment.settings().valueOr("array_nulls", "on") != "on")
    return std::nullopt;
  const std::optional<std::string> wire = kernel::parseLiteral(type, text);
  return wire ? std::optional(ir::Constant{wire, text}) : std::nullopt;
}

/// A domain's constraints may call users' code, which must not run under our role.
bool serverMayRead(Context& context, Oid type) {
  return !context.catalog.involves(
      type, [](const ir::TypeInfo& part) { return part.kind == ir::TypeInfo::Kind::Domain; });
}

/// Throws ir::InvalidValue.
void askServer(Context& context, const std::vector<std::string>& texts, const ir::Type& type) {
  std::optional<std::vector<ir::Constant>> values = context.catalog.readLiterals(type, texts);
  for (size_t i = 0; values && i < texts.size(); ++i) {
    ir::Constant& value = (*values)[i];
    if (isObjectName(context.catalog.typeInfo(type.oid))) {
      // Its name would be looked up again, under another search path.
      Oid object = 0;
      for (const char byte : *value.wire) object = object << 8 | static_cast<uint8_t>(byte);
      value.text = std::to_string(object);
    }
    context.serverLiterals[{type.oid, type.typmod, texts[i]}] = std::move(value);
  }
}

Node read(Context& context, const std::string& text, const ir::Type& type) {
  admitLiteral(context, text, type.oid);
  if (std::optional<ir::Constant> value = readHere(context, text, type)) return std::move(*value);
  const std::tuple key(type.oid, type.typmod, text);
  try {
    if (!context.serverLiterals.contains(key) && serverMayRead(context, type.oid))
      askServer(context, {text}, type);
  } catch (const ir::InvalidValue& error) {
    context.refuse(error.sqlState, error.what());
  }
  if (context.serverLiterals.contains(key)) return context.serverLiterals.at(key);
  // By way of a string, it is read when the stream's owner evaluates it, and not when the server parses our
  // SQL.
  const std::string literal = ir::quoteLiteral(text);
  return ir::Call{.sql = {literal + "::pg_catalog.varchar::" + type.name},
                  .spelling = literal + "::" + type.name};
}

}  // namespace

ExprPtr untypedLiteral(Context& context, const std::optional<std::string>& text) {
  ExprPtr literal =
      ir::makeExpression(context.catalog.type(oid::Unknown), ir::Constant{text, text.value_or("")});
  context.notes[literal].span = context.span;
  return literal;
}

ExprPtr readLiteral(Context& context, const ExprPtr& literal, Oid type, int32_t typmod) {
  const At at(context, context.notes[literal].span.value_or(context.span));
  if (type != oid::Interval) typmod = -1;
  const auto& constant = std::get<ir::Constant>(literal->node);
  Node node =
      constant.wire ? read(context, constant.text, context.catalog.type(type, typmod)) : ir::Constant{};
  return derive(context, std::move(node), type, typmod, derivationOf(context, literal));
}

void prefetchLiterals(Context& context, const Values& values, Oid type) {
  const ir::Type described = context.catalog.type(type);
  std::vector<std::string> texts;
  for (const ExprPtr& value : values) {
    if (!isUntyped(value) || ir::isNullConstant(*value)) continue;
    const std::string& text = std::get<ir::Constant>(value->node).text;
    if (!readHere(context, text, described)) texts.push_back(text);
  }
  if (texts.size() < 2 || !serverMayRead(context, type)) return;
  try {
    askServer(context, texts, described);
  } catch (const ir::InvalidValue&) {
    // Reading them one by one will show which is at fault.
  }
}

}  // namespace domino::frontend::expression
