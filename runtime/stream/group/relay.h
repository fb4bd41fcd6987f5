// Hands the changes of one dataflow's result to others, without the WAL.
#pragma once

#include "ir/delta_plan.h"
#include "kernel/batch.h"
#include "runtime/state/net_buffer.h"

namespace domino::stream {

/// Gives the rows of a plan's sink as batches of insertions and deletions, with the sink's columns.
void forEachBatch(const delta::Plan& plan, state::NetBuffer& rows,
                  const std::function<void(const kernel::Batch&)>& take);

/// A view of the columns at these places.
kernel::Batch selectColumns(const kernel::Batch& batch, const std::vector<size_t>& places);

}  // namespace domino::stream
