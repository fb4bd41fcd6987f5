// Finds the stretch of a partition that must be computed again for some changed rows.
#pragma once

#include "runtime/dataflow/window/partition.h"
#include "runtime/dataflow/window/reach.h"

namespace domino::dataflow {

class StretchFinder {
 public:
  StretchFinder(Partition& partition, const Reaches& reaches)
      : partition_(partition), reaches_(reaches), cursor_(*partition.rows) {}

  /// `changes` are the partition's, in its order, and not yet applied. Sets the partition's stretch to that
  /// of the first, and gives how many of them lie in it. The stretch is the same once those are applied.
  size_t find(Records changes);

 private:
  enum class Direction { Back, Forward };
  /// Whether the limits take in the row that the cursor has come to.
  using Covers = std::function<bool(std::string_view row)>;

  void findStart(std::string_view first);
  void findEnd(std::string_view last);
  /// Moves past the groups that are within the reach, and gives how many rows they have.
  int64_t pass(Direction direction, const Reach& reach, const Covers& covers);
  int64_t passPeers(Direction direction);
  /// Whether `target` is within one of the viewer's limits, which lie in that direction, allowing for their
  /// disorder.
  bool sees(std::string_view viewer, Direction direction, std::string_view target);
  std::optional<std::string> closeAtRow();

  Partition& partition_;
  const Reaches& reaches_;
  state::Multiset::Cursor cursor_;
  std::string edge_;  ///< A row of the group that was passed last.
};

}  // namespace domino::dataflow
