// Which types convert to which, and what type a list of values has in common.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

inline constexpr char kStringCategory = 'S';

struct CastPath {
  enum class Kind { None, Binary, Function, Text, Elements };
  Kind kind = Kind::None;
  Oid function = 0;
};

/// Between the types' bases.
CastPath findCastPath(ir::Catalog& catalog, Oid source, Oid target, CastContext context);
/// Also knows of untyped literals and rows. `target` is not polymorphic.
bool canCast(ir::Catalog& catalog, Oid source, Oid target, CastContext context = CastContext::Implicit);

struct CommonType {
  Oid type;
  Oid rival = 0;  ///< If set, there is none: this type is of another category than `type`.
};

/// The choice for CASE, UNION and the like. The types need not all convert to it.
CommonType chooseCommonType(ir::Catalog& catalog, const std::vector<Oid>& types);
/// That choice if every type converts to it, or else 0.
Oid usableCommonType(ir::Catalog& catalog, const std::vector<Oid>& types);

/// These look through domains. `elementOf` gives 0 for what is no array.
Oid elementOf(ir::Catalog& catalog, Oid type);
bool isComposite(ir::Catalog& catalog, Oid type);
/// The base type, with the modifier that the innermost domain gives it.
std::pair<Oid, int32_t> withoutDomains(ir::Catalog& catalog, Oid type, int32_t typmod);

/// Refuses a type that has no array type.
Oid arrayOf(Context& context, Oid element);

}  // namespace domino::frontend::expression
