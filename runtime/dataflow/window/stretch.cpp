// A change alters the rows that see it. Those in turn need the rows that they see, so the search goes out
// twice in each direction. It passes only rows that do not change.
#include "runtime/dataflow/window/stretch.h"

namespace domino::dataflow {

size_t StretchFinder::find(Records changes) {
  findStart(changes.front().row.view());
  const std::optional<std::string>& until = partition_.stretch.until;
  size_t count = 1;
  for (size_t known = 0; known < count;) {
    known = count;
    findEnd(changes[count - 1].row.view());
    while (count < changes.size() &&
           (!until || partition_.order.compare(changes[count].row.view(), *until) <= 0))
      ++count;
  }
  return count;
}

void StretchFinder::findStart(std::string_view first) {
  cursor_.seekBefore(partition_.key, first);
  edge_ = first;
  passPeers(Direction::Back);
  pass(Direction::Back, reaches_.ahead,
       [&](std::string_view row) { return sees(row, Direction::Forward, first); });
  const std::string viewer = edge_;
  partition_.stretch.leading = pass(Direction::Back, reaches_.behind,
                                    [&](std::string_view row) { return sees(viewer, Direction::Back, row); });
  partition_.stretch.after = closeAtRow();
}

void StretchFinder::findEnd(std::string_view last) {
  if (reaches_.runs || reaches_.behind.isUnbounded) {
    partition_.stretch.trailing = 0;
    partition_.stretch.until.reset();
    return;
  }
  cursor_.seek(partition_.key, last);
  edge_ = last;
  passPeers(Direction::Forward);
  pass(Direction::Forward, reaches_.behind,
       [&](std::string_view row) { return sees(row, Direction::Back, last); });
  const std::string viewer = edge_;
  partition_.stretch.trailing = pass(Direction::Forward, reaches_.ahead, [&](std::string_view row) {
    return sees(viewer, Direction::Forward, row);
  });
  partition_.stretch.until = closeAtRow();
}

int64_t StretchFinder::pass(Direction direction, const Reach& reach, const Covers& covers) {
  int64_t rows = 0;
  for (int64_t groups = 0; cursor_.valid(); ++groups) {
    if (!reach.isUnbounded && rows >= reach.rows && groups >= reach.groups && !covers(cursor_.row())) break;
    edge_ = cursor_.row();
    rows += passPeers(direction);
  }
  return rows;
}

// It stops only at a row that has a position.
int64_t StretchFinder::passPeers(Direction direction) {
  int64_t rows = 0;
  while (cursor_.valid() && (cursor_.weight() < 0 || partition_.order.compare(cursor_.row(), edge_) == 0)) {
    rows += cursor_.copies();
    direction == Direction::Forward ? cursor_.next() : cursor_.previous();
    partition_.countStep();
  }
  return rows;
}

bool StretchFinder::sees(std::string_view viewer, Direction direction, std::string_view target) {
  const Reach& reach = direction == Direction::Forward ? reaches_.ahead : reaches_.behind;
  const auto isNear = [&](std::string_view time) {
    if (reaches_.disorder == 0 || isNull(time) || isNull(target)) return false;
    const __int128 distance = __int128{integerOf(time, Rep::Int64)} - integerOf(target, Rep::Int64);
    return std::max(distance, -distance) <= reaches_.disorder;
  };
  if (isNear(viewer)) return true;
  return std::ranges::any_of(reach.limits, [&](ColumnId column) {
    // A RANGE frame has one sort key, so its limit compares as a row does.
    const std::string_view limit = partition_.layout.field(viewer, partition_.layout.positionOf(column));
    if (isNull(limit)) return false;
    const int order = partition_.order.compare(target, limit);
    return (direction == Direction::Forward ? order <= 0 : order >= 0) || isNear(limit);
  });
}

std::optional<std::string> StretchFinder::closeAtRow() {
  auto row = cursor_.valid() ? std::optional<std::string>(cursor_.row()) : std::nullopt;
  cursor_.close();
  return row;
}

}  // namespace domino::dataflow
