// Lets threads read a table ahead of the one that computes with its rows.
#pragma once

#include <functional>
#include <vector>

#include "kernel/type.h"
#include "runtime/feed/row_gatherer.h"

namespace domino::feed {

using BatchGiver = std::function<void(kernel::Oid leaf, GatheredBatch)>;
using BatchTaker = std::function<void(kernel::Oid leaf, const kernel::Batch&)>;

/// Runs each reader on a thread of its own, and `take` on this one. Once all have ended, it throws what was
/// thrown first.
void readAhead(const std::vector<std::function<void(const BatchGiver&)>>& readers, const BatchTaker& take);

}  // namespace domino::feed
