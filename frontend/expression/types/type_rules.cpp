#include "frontend/expression/types/type_rules.h"

#include <algorithm>

namespace domino::frontend::expression {

CastPath findCastPath(ir::Catalog& catalog, Oid source, Oid target, CastContext context) {
  using Kind = CastPath::Kind;
  const ir::TypeInfo& from = catalog.typeInfo(catalog.baseType(source));
  const ir::TypeInfo& to = catalog.typeInfo(catalog.baseType(target));
  if (from.oid == to.oid) return {Kind::Binary};
  if (const ir::CastInfo* cast = catalog.findCast(from.oid, to.oid)) {
    if (context < cast->context) return {};
    if (cast->method == ir::CastInfo::Method::Function) return {Kind::Function, cast->function};
    return {cast->method == ir::CastInfo::Method::Binary ? Kind::Binary : Kind::Text};
  }
  if (from.element && to.element &&
      findCastPath(catalog, from.element, to.element, context).kind != Kind::None) {
    return {Kind::Elements};
  }
  if (context >= CastContext::Assignment && to.category == kStringCategory) return {Kind::Text};
  if (context == CastContext::Explicit && from.category == kStringCategory) return {Kind::Text};
  return {};
}

bool canCast(ir::Catalog& catalog, Oid source, Oid target, CastContext context) {
  if (source == target || source == oid::Unknown || target == oid::Any) return true;
  if (findCastPath(catalog, source, target, context).kind != CastPath::Kind::None) return true;
  if (source == oid::Record) return isComposite(catalog, target);
  if (target == oid::Record) return isComposite(catalog, source);
  const Oid element = catalog.typeInfo(source).element;
  return target == ir::type_oid::RecordArray && element && isComposite(catalog, element);
}

CommonType chooseCommonType(ir::Catalog& catalog, const std::vector<Oid>& types) {
  // A domain survives only if every value has it.
  if (types.front() != oid::Unknown &&
      std::count(types.begin(), types.end(), types.front()) == std::ssize(types)) {
    return {types.front()};
  }
  const ir::TypeInfo* chosen = nullptr;
  for (const Oid type : types) {
    if (type == oid::Unknown) continue;
    const ir::TypeInfo& next = catalog.typeInfo(catalog.baseType(type));
    if (chosen && next.category != chosen->category) return {chosen->oid, next.oid};
    if (!chosen || (!chosen->preferred && canCast(catalog, chosen->oid, next.oid) &&
                    !canCast(catalog, next.oid, chosen->oid))) {
      chosen = &next;
    }
  }
  return {chosen ? chosen->oid : oid::Text};
}

Oid usableCommonType(ir::Catalog& catalog, const std::vector<Oid>& types) {
  const CommonType common = chooseCommonType(catalog, types);
  const auto converts = [&](Oid type) { return canCast(catalog, type, common.type); };
  return !common.rival && std::all_of(types.begin(), types.end(), converts) ? common.type : 0;
}

Oid elementOf(ir::Catalog& catalog, Oid type) {
  return catalog.typeInfo(catalog.baseType(type)).element;
}

bool isComposite(ir::Catalog& catalog, Oid type) {
  return catalog.typeInfo(catalog.baseType(type)).kind == ir::TypeInfo::Kind::Composite;
}

std::pair<Oid, int32_t> withoutDomains(ir::Catalog& catalog, Oid type, int32_t typmod) {
  const ir::TypeInfo& info = catalog.typeInfo(type);
  if (info.kind != ir::TypeInfo::Kind::Domain) return {type, typmod};
  return withoutDomains(catalog, info.underlying, info.typmod);
}

Oid arrayOf(Context& context, Oid element) {
  if (const Oid array = context.catalog.typeInfo(element).array) return array;
  context.refuse("42704", "could not find array type for data type " + context.catalog.displayName(element));
}

}  // namespace domino::frontend::expression
