// Which lane a row belongs to.
#pragma once

#include <span>

#include "runtime/dataflow/selection.h"

namespace domino::dataflow {

/// One column of the key by which rows are shared out among lanes.
struct KeyColumn {
  size_t position;
  kernel::Rep rep;
};

/// Marks the rows before `end` that belong to a lane. Stored state lies where this put its rows, so the hash
/// must never change.
void markLane(const kernel::Batch& batch, uint32_t end, std::span<const KeyColumn> key, uint32_t lane,
              uint32_t lanes, Marks& marks);

}  // namespace domino::dataflow
