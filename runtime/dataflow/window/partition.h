// Reads one partition of a Window by position, with cursors, so that it need not fit in memory.
#pragma once

#include <algorithm>
#include <optional>

#include "runtime/dataflow/workspace.h"

namespace domino::dataflow {

/// Whole groups of peers, between two rows that are not among them. Without those, it goes to the ends.
struct Stretch {
  std::optional<std::string> after;
  std::optional<std::string> until;
  /// The rows at each end that are there only for the others to see. Their own results would be wrong.
  int64_t leading = 0;
  int64_t trailing = 0;
};

/// The functions see only its stretch. Each copy of a row there has a position, from zero. A row whose weight
/// is negative has none.
struct Partition {
  /// To the first row past `after`, or the first of all.
  void seekPast(state::Multiset::Cursor& cursor, const std::optional<std::string>& after) const;
  /// Sets `size`.
  void countRows();
  /// For each move of a cursor. Now and then it lets the store shrink.
  void countStep() {
    if (++steps % kernel::kBatchRows == 0) workspace.pollAndEvict();
  }

  Workspace& workspace;
  const delta::Window& window;
  RowLayout layout;
  RowOrder order;
  delta::OperatorId id;
  state::Multiset* rows = &workspace.multiset(id, 0, order.function());
  std::string_view key;
  Stretch stretch;
  int64_t size = 0;
  /// Before the stretch. They are known only where a call runs from the start.
  int64_t rowsBefore = 0;
  int64_t groupsBefore = 0;
  uint32_t steps = 0;
};

/// Positions from `begin` up to `end`.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// A move costs as much as its distance.
class Reader {
 public:
  explicit Reader(Partition& partition) : partition_(partition), cursor_(*partition.rows) {}

  /// Needed before another partition is read.
  void close() { cursor_.close(); }
  /// The position must be in the partition. The row lasts until the next call, or relief.
  std::string_view at(int64_t position);
  /// Just past the last copy of the row that was read.
  int64_t endOfCopies() const { return first_ + cursor_.copies(); }

 private:
  Partition& partition_;
  state::Multiset::Cursor cursor_;
  int64_t first_ = 0;
};

/// Goes forward through the groups of rows that tie.
class Peers {
 public:
  explicit Peers(Partition& partition) : partition_(partition), reader_(partition) {}

  void close();
  /// The group of that number, from zero. Before the first or after the last, it is empty.
  Range moveTo(int64_t number);

 private:
  Partition& partition_;
  Reader reader_;
  int64_t number_ = -1;
  Range range_;
  std::string row_;
};

/// The row that the window functions are computed for.
struct Current {
  int64_t position;
  Range peers;
  int64_t group;
  std::string_view row;
};

}  // namespace domino::dataflow
