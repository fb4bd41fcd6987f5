#include "runtime/dataflow/operators/source.h"

#include <algorithm>

#include "kernel/time/calendar.h"

namespace domino::dataflow {
namespace {

namespace time = kernel::time;
using Bound = ir::TimeFunction::Bound;

constexpr Weights kPresent{1, 1, 1, 1};
/// No row is cut off, unless by a NULL.
constexpr int64_t kNoCutoff = INT64_MIN;

Weights weightsOf(ir::Mode mode) {
  switch (mode) {
    case ir::Mode::Insert:
      return {1, 0, 0, 0};
    case ir::Mode::Delete:
      return {0, -1, 0, 0};
    case ir::Mode::Update:
      return {0, 0, 1, -1};
    default:
      return {1, -1, 1, -1};
  }
}

/// The values among which a cutoff is looked for: for a time, the years 1000 to 9000 or so.
std::pair<int64_t, int64_t> rangeOf(kernel::Oid type) {
  if (type == kernel::oid::Int4 || type == kernel::oid::Int8)
    return {0, type == kernel::oid::Int4 ? INT32_MAX : INT64_MAX};
  const int64_t millennium = 365'000 * (type == kernel::oid::Date ? 1 : time::kDay);
  return {-millennium, 7 * millennium};
}

}  // namespace

Source::Source(Workspace& workspace, OperatorId id) : Operator(workspace, id) {
  const auto& source = node<delta::Source>();
  if (!source.horizon) return;
  const auto column = std::ranges::find(source.columns, source.horizon->number, &ir::TableColumn::number);
  horizon_.emplace(Horizon{static_cast<size_t>(column - source.columns.begin()),
                           workspace.plan.columns[column->id].type.rep(),
                           {source.horizon->position, workspace.environment},
                           {source.horizon->threshold, workspace.environment},
                           {source.horizon->position->type, workspace.environment},
                           workspace.table(id)});
}

Weights Source::select(kernel::Oid partition, uint64_t round, Slice& rows, bool present) {
  const std::optional<int64_t> least = cutoff();
  // A Take must see every retraction, for the version that it took may be another.
  for (Take* take : takes) take->expect(partition, round, least);
  if (least && takes.empty()) {
    markKept(rows, *least);
    rows.marks = &kept_;
  }
  return present ? kPresent : weightsOf(node<delta::Source>().mode);
}

int64_t Source::valueAt(const kernel::Column& column, uint32_t row) const {
  return horizon_->rep == Rep::Int32 ? static_cast<const int32_t*>(column.values)[row]
                                     : static_cast<const int64_t*>(column.values)[row];
}

int64_t Source::latestOf(const Slice& rows) const {
  int64_t latest = INT64_MIN;
  if (!horizon_) return latest;
  const kernel::Column& column = rows.batch.columns[horizon_->place];
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    if (column.valid[row / 8] >> row % 8 & 1) latest = std::max(latest, valueAt(column, row));
  }
  return latest;
}

void Source::markKept(const Slice& rows, int64_t cutoff) {
  const kernel::Column& column = rows.batch.columns[horizon_->place];
  kept_.assign(wordsOfMarks(rows.end), 0);
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    const uint64_t isKept = (column.valid[row / 8] >> row % 8 & 1) & (valueAt(column, row) >= cutoff);
    kept_[row / 64] |= isKept << row % 64;
  }
}

std::optional<int64_t> Source::cutoff() {
  const state::Cell* cell = horizon_ ? horizon_->cutoff.find(std::string_view()) : nullptr;
  if (cell == nullptr || load<int64_t>(cell->data) == kNoCutoff) return std::nullopt;
  return load<int64_t>(cell->data);
}

// Without a Take the cutoff stays, for the operators that follow expect the retraction of each row that
// passed.
void Source::moveClock() {
  if (!horizon_ || (takes.empty() && horizon_->cutoff.find(std::string_view()) != nullptr)) return;
  const int64_t least = findCutoff();
  horizon_->cutoff.assign(horizon_->cutoff.lookup(std::string_view()), bytesOf(least));
  for (Take* take : takes) take->expire(least);
}

int64_t Source::findCutoff() {
  const std::string floor = horizon_->threshold.at(workspace_.clock, Bound::Lowest);
  const auto isBeyond = [&](int64_t value) {
    try {
      return horizon_->order.compare(horizon_->position.at(value, Bound::Highest), floor) < 0;
    } catch (const ir::TimeFunction::Failure&) {
      return false;
    }
  };
  const ColumnId column = node<delta::Source>().columns[horizon_->place].id;
  auto [low, high] = rangeOf(workspace_.plan.columns[column].type.base);
  if (!isBeyond(low)) return kNoCutoff;
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (isBeyond(middle) ? low : high) = middle;
  }
  return high;
}

void Source::release() {
  Operator::release();
  discard(kept_);
}

}  // namespace domino::dataflow
