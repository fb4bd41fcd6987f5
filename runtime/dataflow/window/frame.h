// Finds the frame of each row of a partition, in order.
#pragma once

#include <array>
#include <optional>

#include "runtime/dataflow/window/partition.h"

namespace domino::dataflow {

/// A frame: what precedes the excluded rows, the current row where only its ties are excluded, and what
/// follows. From one row to the next, no range's begin or end moves back.
using Ranges = std::array<Range, 3>;

class FrameFinder {
 public:
  FrameFinder(Partition& partition, const ir::Frame& frame);

  void close();
  Ranges find(const Current& current);

 private:
  /// One end of the frame.
  class Edge {
   public:
    Edge(Partition& partition, ir::Frame::Unit unit, const ir::Frame::Bound& bound, bool isEnd);

    void close();
    /// The frame's first position, or the one after its last.
    int64_t find(const Current& current);

   private:
    int64_t shifted(int64_t number) const;
    int64_t findByValue(const Current& current);
    /// Whether the row lies before the edge.
    bool precedes(std::string_view row, Datum limit);

    Partition& partition_;
    ir::Frame::Unit unit_;
    const ir::Frame::Bound& bound_;
    bool isEnd_;
    Peers peers_;
    Reader reader_;
    std::optional<kernel::Comparer> comparer_;
    int64_t position_ = 0;
  };

  ir::Frame::Exclusion exclusion_;
  Edge start_;
  Edge end_;
};

}  // namespace domino::dataflow
