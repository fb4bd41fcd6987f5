// Picks a Source's columns out of a frame of the TLog.
#pragma once

#include <deque>

#include "runtime/feed/layout.h"
#include "runtime/tlog/log.h"

namespace domino::feed {

class Projection {
 public:
  explicit Projection(const delta::Plan& plan) : plan_(plan) {}

  /// A partition has the columns by the same names, in an order of its own. Throws server::Diverged.
  ///
  /// A plan with history also takes the changes from before a column was widened. Such a batch lasts only
  /// until the next call.
  kernel::Batch of(const delta::Source& table, const Layout& layout, const tlog::Rows& rows);

 private:
  kernel::Column widened(kernel::Column column, kernel::Rep from, kernel::Rep to, uint32_t rows);

  const delta::Plan& plan_;
  std::vector<uint64_t> zeros_;
  std::deque<std::vector<int64_t>> widened_;
};

}  // namespace domino::feed
