// What anyelement, anycompatible and their relatives stand for in one call.
#pragma once

#include "frontend/expression/context.h"

namespace domino::frontend::expression {

bool isPolymorphic(Oid type);

/// Whether arguments of the types `given` may be passed for those `declared`, with implicit casts.
bool accepts(ir::Catalog& catalog, const std::vector<Oid>& declared, const std::vector<Oid>& given);

struct Instance {
  std::vector<Oid> arguments;
  Oid result;
};

/// Replaces the polymorphic types of a signature that accepts `given`.
Instance instantiate(Context& context, const std::vector<Oid>& declared, Oid result,
                     const std::vector<Oid>& given);

}  // namespace domino::frontend::expression
