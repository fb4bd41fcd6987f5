// Tells whether two relations, or two expressions, are the same but for the ids of their columns.
#pragma once

#include <string>
#include <vector>

#include "ir/relation.h"

namespace domino::ir {

struct Shape {
  std::string text;               ///< Has each column's position in `columns`, in place of its id.
  std::vector<ColumnId> columns;  ///< All that it defines or uses, in order of appearance.
};

Shape shapeOf(const Relation& relation);
Shape shapeOf(const Expression& expression);

}  // namespace domino::ir
