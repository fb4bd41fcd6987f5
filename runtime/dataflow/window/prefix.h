// Sums up the rows before a stretch, for the calls that run from the partition's start.
//
// The summary is kept with the row that it ends at, so the next costs only the rows in between. Every change
// moves that row to before itself first. A partition without a summary has that of no rows.
#pragma once

#include "runtime/dataflow/window/function.h"

namespace domino::dataflow {

class Prefix {
 public:
  Prefix(Partition& partition, const WindowFunctions& functions, bool subtracts)
      : partition_(partition),
        functions_(functions),
        subtracts_(subtracts),
        summaries_(partition.workspace.table(partition.id, 1)),
        states_(functions.size()) {}

  /// Makes it end where the partition's stretch begins, and sets the partition's counts of what is before.
  void moveToStretch();
  /// Has the functions go on from it.
  void resume() const;

 private:
  /// Gives the row that the stored summary ends at.
  std::optional<std::string> load();
  void reset();
  /// Adds the rows past `after` up to and with `last`, or takes them out.
  void pass(const std::optional<std::string>& after, std::string_view last, int64_t sign);
  void store();

  Partition& partition_;
  const WindowFunctions& functions_;
  const bool subtracts_;
  /// By partition: the numbers of rows and of groups, and then the last row and each function's state, each
  /// after its size. All numbers are int64.
  state::Table& summaries_;
  std::vector<std::string> states_;
};

}  // namespace domino::dataflow
