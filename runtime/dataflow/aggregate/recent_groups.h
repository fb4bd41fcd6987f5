// Fills the cache of kernel/recent_groups.h.
#pragma once

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

class RecentGroups {
 public:
  RecentGroups(const Workspace& workspace, const Columns& keys);

  /// The groups are ready for changes, and stay so until clear() or a relief.
  /// While the cache has a group, all of its rows are absorbed, so only generated code moves its state.
  void note(std::span<state::Cell* const> groups);
  kernel::RecentGroups view();
  void clear();

 private:
  void note(state::Cell& group);
  void dropIfRelieved();

  const Workspace& workspace_;
  RowLayout keys_;
  std::vector<int64_t> entries_;
  uint64_t reliefs_ = 0;
  uint64_t rows_ = 0;  ///< That missed, since clear().
};

}  // namespace domino::dataflow
