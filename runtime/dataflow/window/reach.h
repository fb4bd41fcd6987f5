// How far from a row its window functions look. That bounds what a change of one row can alter.
#pragma once

#include "runtime/dataflow/rows.h"

namespace domino::dataflow {

/// In one direction. A row's peers are always within it, and so is a row that any one of these takes in.
struct Reach {
  int64_t rows = 0;
  int64_t groups = 0;            ///< Of peers.
  std::vector<ColumnId> limits;  ///< Those of RANGE frames.
  bool isUnbounded = false;
};

struct Reaches {
  Reach behind;
  Reach ahead;
  /// Some call runs from the partition's start, and needs only a summary of the rows that `behind` leaves
  /// out.
  bool runs = false;
  /// Rows can be taken out of that summary.
  bool subtracts = true;
  /// Adding months or days to times does not keep their order, and a frame's edge never moves back. So an
  /// earlier row may hold the edge. This bounds, in microseconds, how far a limit can fall back, and so also
  /// how much earlier that row can be.
  int64_t disorder = 0;

  bool isWholePartition() const { return (behind.isUnbounded || runs) && ahead.isUnbounded; }
};

Reaches reachesOf(const delta::Plan& plan, const delta::Window& window);

}  // namespace domino::dataflow
