// What the kinds of join share.
#pragma once

#include <stdexcept>

#include "runtime/dataflow/operator.h"
#include "runtime/state/multiset/filler.h"

namespace domino::dataflow {

/// The weight of a pair.
inline int64_t product(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result))
    throw std::overflow_error("a join has more rows than a bigint counts");
  return result;
}

/// The stored rows of one side.
inline state::Filler makeSide(Workspace& workspace, OperatorId id, uint32_t index) {
  return {workspace.multiset(id, index), workspace.store.database(),
          [&workspace] { workspace.pollAndEvict(); }};
}

}  // namespace domino::dataflow
