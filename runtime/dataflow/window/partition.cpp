#include "runtime/dataflow/window/partition.h"

namespace domino::dataflow {

void Partition::seekPast(state::Multiset::Cursor& cursor, const std::optional<std::string>& after) const {
  if (!after) {
    cursor.first(key);
  } else if (cursor.seek(key, *after) && cursor.row() == *after) {
    cursor.next();
  }
}

void Partition::countRows() {
  size = 0;
  state::Multiset::Cursor cursor(*rows);
  for (seekPast(cursor, stretch.after); cursor.valid() && cursor.row() != stretch.until; cursor.next()) {
    size += cursor.copies();
    countStep();
  }
}

std::string_view Reader::at(int64_t position) {
  if (!cursor_.valid()) {
    partition_.seekPast(cursor_, partition_.stretch.after);
    first_ = 0;
  }
  while (position < first_ || position >= endOfCopies()) {
    if (position < first_) {
      cursor_.previous();
      first_ -= cursor_.copies();
    } else {
      first_ = endOfCopies();
      cursor_.next();
    }
    partition_.countStep();
  }
  return cursor_.row();
}

void Peers::close() {
  reader_.close();
  number_ = -1;
  range_ = {};
  discard(row_);
}

Range Peers::moveTo(int64_t number) {
  for (; number_ < number && range_.begin < partition_.size; ++number_) {
    range_.begin = range_.end;
    if (range_.begin == partition_.size) break;
    if (partition_.window.order.empty()) {
      range_.end = partition_.size;
      continue;
    }
    row_ = reader_.at(range_.begin);
    do {
      range_.end = reader_.endOfCopies();
    } while (range_.end < partition_.size && partition_.order.compare(reader_.at(range_.end), row_) == 0);
  }
  return range_;
}

}  // namespace domino::dataflow
