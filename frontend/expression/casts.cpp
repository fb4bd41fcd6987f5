#include "frontend/expression/casts.h"

#include <fmt/core.h>

#include "frontend/expression/collations.h"
#include "frontend/expression/functions.h"
#include "frontend/expression/literals.h"
#include "frontend/expression/mutability.h"
#include "frontend/expression/nodes.h"
#include "frontend/expression/types/type_rules.h"
#include "ir/build.h"

namespace domino::frontend::expression {
namespace {

using kernel::Family;

ir::Call castCall(const ExprPtr& value, const std::string& typeName) {
  return {.arguments = {value}, .sql = {"CAST(", " AS " + typeName + ")"}, .spelling = "::"};
}

[[noreturn]] void refuseCast(Context& context, const ExprPtr& value, Oid type, std::string hint = {}) {
  context.refuse(
      "42846",
      fmt::format("cannot cast type {} to {}", context.typeName(value), context.catalog.displayName(type)),
      std::move(hint));
}

/// A cast's function may also take the modifier, and whether the cast is explicit.
ExprPtr byFunction(Context& context, const ExprPtr& value, Oid functionId, Oid type, int32_t typmod,
                   CastContext strength) {
  const ir::FunctionInfo& function = context.catalog.function(functionId);
  if (function.isSql && function.arguments.size() == 1) {
    if (ExprPtr body = context.inlined({&function, {value}, {0}, context.catalog.type(type)})) return body;
  }
  admitFunction(context, function, {value->type.oid});
  ir::Call call = castCall(value, context.catalog.type(type).name);
  call.name = callName(function);
  call.signature = function.arguments;
  call.strict = function.strict;
  if (function.arguments.size() == 1) {
    typmod = -1;
  } else {
    call.arguments.push_back(ir::int4Constant(typmod));
    if (function.arguments.size() > 2)
      call.arguments.push_back(ir::booleanConstant(strength == CastContext::Explicit));
    call.sql = listSql(ir::qualifiedName(function.schema, function.name) + "(", call.arguments.size(), ")");
  }
  return makeCall(context, std::move(call), type, typmod, function.oid < ir::kFirstUserOid);
}

/// A row must give the same value when it is retracted, so a text such as 'now' fails it.
void guardText(Context& context, ir::Call& call, Oid type) {
  const ExprPtr& value = call.arguments.front();
  admitTextCast(context, value->type.oid, type);
  if (!readsClock(context.catalog, type)) return;
  if (const auto* constant = std::get_if<ir::Constant>(&value->node))
    return admitLiteral(context, constant->text, type);
  const auto [before, after] = clockGuard();
  call.sql.front() += before;
  call.sql.back().insert(0, after);
}

ExprPtr byElements(Context& context, const ExprPtr& value, Oid type, int32_t typmod, CastContext strength) {
  const Oid element = elementOf(context.catalog, type);
  if (const Values* parts = partsOf(context, value); parts && !parts->empty()) {
    Values elements;
    for (const ExprPtr& part : *parts) elements.push_back(tryCast(context, part, element, typmod, strength));
    return makeArray(context, elements, type);
  }
  ir::Call call = castCall(value, context.catalog.type(type, typmod).name);
  const Oid source = value->type.element->oid;
  const CastPath path = findCastPath(context.catalog, source, element, strength);
  if (path.function) admitFunction(context, context.catalog.function(path.function), {source});
  if (path.kind == CastPath::Kind::Text) guardText(context, call, type);
  return makeCall(context, std::move(call), type, typmod, path.function < ir::kFirstUserOid);
}

ExprPtr toComposite(Context& context, const ExprPtr& value, Oid type, CastContext strength) {
  const bool isWritten = fieldsOf(context, value) != nullptr;
  if (!isWritten && !value->type.fields) refuseCast(context, value, type);
  const Values parts = allFields(context, value);
  const std::vector<ir::Attribute>& attributes = context.catalog.typeInfo(type).fields;
  if (parts.size() != attributes.size()) {
    refuseCast(context, value, type, fmt::format("the type has {} fields", attributes.size()));
  }
  Values fields;
  for (const ir::Attribute& attribute : attributes) {
    fields.push_back(tryCast(context, parts[fields.size()], attribute.type, attribute.typmod, strength));
    if (!fields.back())
      refuseCast(context, value, type, fmt::format("field {} has another type", fields.size()));
  }
  const ExprPtr row = makeRow(context, fields, type);
  return isWritten ? row : makeCase(context, {isNull(value)}, {ir::nullConstant(row->type)}, row);
}

/// Types that are the same inside the server may still differ in their transfer format: cidr and inet do.
bool sendsPlainText(const ir::Type& type) {
  return type.family == Family::Text || type.family == Family::Bpchar || type.family == Family::Citext;
}

/// `type` is no domain. The modifier is applied only where that is part of the conversion.
ExprPtr convert(Context& context, const ExprPtr& original, Oid type, int32_t typmod, CastContext strength) {
  if (isUntyped(original)) return readLiteral(context, original, type, typmod);
  if (original->type.oid == oid::Record && isComposite(context.catalog, type)) {
    return toComposite(context, original, type, strength);
  }
  const ExprPtr value =
      original->type.oid == original->type.base ? original : relabel(context, original, original->type.base);
  if (value->type.oid == type) return value;
  const CastPath path = findCastPath(context.catalog, value->type.oid, type, strength);
  if (path.function) return byFunction(context, value, path.function, type, typmod, strength);
  if (path.kind == CastPath::Kind::Elements) return byElements(context, value, type, typmod, strength);
  const ir::Type target = context.catalog.type(type);
  ir::Call call = castCall(value, target.name);
  if (path.kind == CastPath::Kind::Text) {
    call.name = "io cast";
    guardText(context, call, type);
  } else if (sendsPlainText(value->type) && sendsPlainText(target)) {
    return relabel(context, value, type);
  }
  return makeCall(context, std::move(call), type);
}

ExprPtr withModifier(Context& context, const ExprPtr& value, int32_t typmod, CastContext strength) {
  const ir::Type& type = value->type;
  if (typmod < 0 || typmod == type.typmod) return relabel(context, value, type.oid, typmod);
  if (type.element) return byElements(context, value, type.oid, typmod, strength);
  const ir::CastInfo* sizing = context.catalog.findCast(type.oid, type.oid);
  if (!sizing || !sizing->function) return relabel(context, value, type.oid, typmod);
  return byFunction(context, value, sizing->function, type.oid, typmod, strength);
}

ExprPtr toDomain(Context& context, const ExprPtr& value, Oid domain) {
  const ir::TypeInfo& info = context.catalog.typeInfo(domain);
  Derivation derivation = derivationOf(context, value);
  if (info.collation != ir::kDefaultCollation && derivation.strength != Derivation::Strength::Explicit) {
    derivation = {};
  }
  if (!context.catalog.involves(domain, [](const ir::TypeInfo& part) { return part.hasConstraints; })) {
    return relabel(context, value, domain, -1, derivation);
  }
  ir::Call call = castCall(value, context.catalog.type(domain).name);
  call.strict = false;
  return derive(context, std::move(call), domain, -1, derivation);
}

}  // namespace

ExprPtr tryCast(Context& context, const ExprPtr& value, Oid type, int32_t typmod, CastContext strength) {
  if (value->type.oid == type) return withModifier(context, value, typmod, strength);
  if (!canCast(context.catalog, value->type.oid, type, strength)) return nullptr;
  if (context.catalog.typeInfo(type).kind == ir::TypeInfo::Kind::Pseudo) {
    const bool isRecord = type == oid::Record || type == ir::type_oid::RecordArray;
    if (!isRecord)
      context.refuse("0A000", "a stream cannot use a value of type " + context.catalog.displayName(type));
    if (!isUntyped(value) && !sendsPlainText(value->type)) return value;
  }
  const auto [base, modifier] = withoutDomains(context.catalog, type, typmod);
  const ExprPtr converted =
      withModifier(context, convert(context, value, base, modifier, strength), modifier, strength);
  return base == type ? converted : toDomain(context, converted, type);
}

ExprPtr explicitCast(Context& context, const ExprPtr& value, Oid type, int32_t typmod) {
  if (ExprPtr cast = tryCast(context, value, type, typmod, CastContext::Explicit)) return cast;
  refuseCast(context, value, type);
}

ExprPtr implicitCast(Context& context, const ExprPtr& value, Oid type) {
  if (type == oid::Any) return resolveUnknown(context, value);
  if (value->type.oid == type) return value;
  if (ExprPtr cast = tryCast(context, value, type, -1, CastContext::Implicit)) return cast;
  refuseCast(context, value, type);
}

ExprPtr resolveUnknown(Context& context, const ExprPtr& value) {
  return isUntyped(value) ? readLiteral(context, value, oid::Text) : value;
}

ExprPtr coerce(Context& context, const ExprPtr& value, Oid type, int32_t typmod, CastContext strength,
               std::string_view construct) {
  if (ExprPtr cast = tryCast(context, value, type, typmod, strength)) return cast;
  context.refuse("42804", fmt::format("argument of {} must be type {}, not type {}", construct,
                                      context.catalog.displayName(type), context.typeName(value)));
}

ExprPtr toBoolean(Context& context, const ExprPtr& value, std::string_view construct) {
  return coerce(context, value, oid::Bool, -1, CastContext::Assignment, construct);
}

Oid commonType(Context& context, const Values& values, std::string_view construct) {
  const CommonType common = chooseCommonType(context.catalog, typesOf(values));
  if (!common.rival) return common.type;
  context.refuse("42804", fmt::format("{} types {} and {} cannot be matched", construct,
                                      context.catalog.displayName(common.type),
                                      context.catalog.displayName(common.rival)));
}

Values castAll(Context& context, Values values, Oid type, std::string_view construct) {
  prefetchLiterals(context, values, type);
  for (ExprPtr& value : values) {
    if (!canCast(context.catalog, value->type.oid, type)) {
      context.refuse("42846", fmt::format("{} could not convert type {} to {}", construct,
                                          context.typeName(value), context.catalog.displayName(type)));
    }
    value = implicitCast(context, value, type);
  }
  return values;
}

}  // namespace domino::frontend::expression
