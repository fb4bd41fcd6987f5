// What a query leaves to the order in which its rows are read, so that two right answers may differ in it.
#pragma once

#include <vector>

#include "ir/relation.h"

namespace domino::ir {

/// How far a value is open. Each kind allows more than those before it.
enum class Openness {
  Fixed,
  Elements,    ///< The elements of its arrays or JSON may come in any order.
  Characters,  ///< So may parts of its text.
  Numbering,   ///< The rows may share the same numbers out in any way.
  Any,
};

struct OpenOrder {
  std::vector<Openness> columns;  ///< One for each of the output's.
  bool decidesRows = false;       ///< It is also open which rows there are.
  bool addsFloats = false;        ///< Their sum depends on their order.
};

/// The query is optimized.
OpenOrder openOrderOf(const Query& query);

}  // namespace domino::ir
