// Types as they are written.
#pragma once

#include "frontend/ast.h"
#include "frontend/expression/context.h"

namespace domino::frontend::expression {

ir::Type bindType(Context& context, const ast::TypeName& name);

/// With its schema, if it was written with one.
inline std::string written(const QualifiedName& name) {
  return name.schema.empty() ? name.name : name.schema + "." + name.name;
}

}  // namespace domino::frontend::expression
