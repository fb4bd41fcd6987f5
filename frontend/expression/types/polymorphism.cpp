#include "frontend/expression/types/polymorphism.h"

#include "frontend/expression/types/type_rules.h"

namespace domino::frontend::expression {
namespace {

using Kind = ir::TypeInfo::Kind;

enum class Shape { Element, NonArray, Enum, Array, Range, Multirange };

struct Placeholder {
  Oid type;
  Shape shape;
  bool isCompatible;  ///< Of the family whose arguments need only have a common type.
};

constexpr Placeholder kPlaceholders[] = {
    {oid::AnyElement, Shape::Element, false},
    {ir::type_oid::AnyNonArray, Shape::NonArray, false},
    {oid::AnyEnum, Shape::Enum, false},
    {oid::AnyArray, Shape::Array, false},
    {ir::type_oid::AnyRange, Shape::Range, false},
    {ir::type_oid::AnyMultirange, Shape::Multirange, false},
    {ir::type_oid::AnyCompatible, Shape::Element, true},
    {ir::type_oid::AnyCompatibleNonArray, Shape::NonArray, true},
    {ir::type_oid::AnyCompatibleArray, Shape::Array, true},
    {ir::type_oid::AnyCompatibleRange, Shape::Range, true},
    {ir::type_oid::AnyCompatibleMultirange, Shape::Multirange, true},
};

const Placeholder* findPlaceholder(Oid type) {
  for (const Placeholder& placeholder : kPlaceholders) {
    if (placeholder.type == type) return &placeholder;
  }
  return nullptr;
}

/// What the arguments tell of one of the two families.
struct Family {
  std::vector<Oid> elements;
  std::set<Shape> shapes;
  Oid range = 0;
  Oid element = 0;  ///< 0 if every argument is untyped.
};

/// False if the type does not have the shape.
bool observe(ir::Catalog& catalog, Family& family, Shape shape, Oid type) {
  family.shapes.insert(shape);
  if (type == oid::Unknown) return true;
  const ir::TypeInfo& base = catalog.typeInfo(catalog.baseType(type));
  if (shape == Shape::Multirange) {
    return base.kind == Kind::Multirange && observe(catalog, family, Shape::Range, base.underlying);
  }
  if (shape == Shape::Range) {
    if (base.kind != Kind::Range || (family.range && family.range != base.oid)) return false;
    family.range = base.oid;
    type = base.underlying;
  } else if (shape == Shape::Array) {
    if (!base.element) return false;
    type = base.element;
  }
  family.elements.push_back(type);
  return true;
}

std::optional<Family> infer(ir::Catalog& catalog, bool compatible, const std::vector<Oid>& declared,
                            const std::vector<Oid>& given) {
  Family family;
  for (size_t i = 0; i < given.size(); ++i) {
    const Placeholder* placeholder = findPlaceholder(declared[i]);
    if (!placeholder || placeholder->isCompatible != compatible) continue;
    if (!observe(catalog, family, placeholder->shape, given[i])) return std::nullopt;
  }
  if (family.elements.empty())
    return family.shapes.contains(Shape::Enum) ? std::nullopt : std::optional(family);
  family.element = compatible ? usableCommonType(catalog, family.elements) : family.elements.front();
  if (!family.element) return std::nullopt;
  for (const Oid element : family.elements) {
    if (!compatible && element != family.element) return std::nullopt;
  }
  if (family.range && catalog.typeInfo(family.range).underlying != family.element) return std::nullopt;
  if (family.shapes.contains(Shape::NonArray) && elementOf(catalog, family.element)) return std::nullopt;
  if (family.shapes.contains(Shape::Enum) && catalog.typeInfo(family.element).kind != Kind::Enum) {
    return std::nullopt;
  }
  return family;
}

Oid substitute(Context& context, const Placeholder& placeholder, const Family& family) {
  const auto undetermined = [&](const std::string& which) {
    context.refuse("42804",
                   "could not determine polymorphic type " + which + "because input has type unknown",
                   "cast the literal to the type that you mean");
  };
  if (!family.element && !placeholder.isCompatible) undetermined("");
  if (placeholder.shape == Shape::Range || placeholder.shape == Shape::Multirange) {
    if (!family.range) undetermined(context.catalog.displayName(placeholder.type) + " ");
    return placeholder.shape == Shape::Range ? family.range
                                             : context.catalog.typeInfo(family.range).multirange;
  }
  const Oid element = family.element ? family.element : oid::Text;
  return placeholder.shape == Shape::Array ? arrayOf(context, element) : element;
}

}  // namespace

bool isPolymorphic(Oid type) {
  return findPlaceholder(type) != nullptr;
}

bool accepts(ir::Catalog& catalog, const std::vector<Oid>& declared, const std::vector<Oid>& given) {
  for (size_t i = 0; i < given.size(); ++i) {
    if (!isPolymorphic(declared[i]) && !canCast(catalog, given[i], declared[i])) return false;
  }
  return infer(catalog, false, declared, given) && infer(catalog, true, declared, given);
}

Instance instantiate(Context& context, const std::vector<Oid>& declared, Oid result,
                     const std::vector<Oid>& given) {
  const auto concrete = [&](Oid type) {
    const Placeholder* placeholder = findPlaceholder(type);
    if (!placeholder) return type;
    const std::optional<Family> family = infer(context.catalog, placeholder->isCompatible, declared, given);
    return substitute(context, *placeholder, family.value_or(Family{}));
  };
  Instance instance;
  for (const Oid type : declared) instance.arguments.push_back(concrete(type));
  instance.result = concrete(result);
  return instance;
}

}  // namespace domino::frontend::expression
