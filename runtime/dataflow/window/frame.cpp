#include "runtime/dataflow/window/frame.h"

#include <stdexcept>

namespace domino::dataflow {

using Kind = ir::Frame::Bound::Kind;
using Unit = ir::Frame::Unit;
using Exclusion = ir::Frame::Exclusion;

FrameFinder::Edge::Edge(Partition& partition, Unit unit, const ir::Frame::Bound& bound, bool isEnd)
    : partition_(partition),
      unit_(unit),
      bound_(bound),
      isEnd_(isEnd),
      peers_(partition),
      reader_(partition) {
  if (!bound.limit) return;
  const ir::Type& type = partition.workspace.plan.columns[*bound.limit].type;
  if (type.rep() != partition.layout.rep(0))
    throw std::logic_error("a frame's limit is not of its sort key's type");
  comparer_.emplace(partition.workspace.environment, type);
}

void FrameFinder::Edge::close() {
  peers_.close();
  reader_.close();
  position_ = 0;
}

int64_t FrameFinder::Edge::shifted(int64_t number) const {
  const int64_t distance = std::min(bound_.offset, partition_.size);
  return bound_.kind == Kind::Preceding ? number - distance : number + distance;
}

int64_t FrameFinder::Edge::find(const Current& current) {
  if (bound_.kind == Kind::UnboundedPreceding) return 0;
  if (bound_.kind == Kind::UnboundedFollowing) return partition_.size;
  if (unit_ == Unit::Rows) {
    const int64_t position = bound_.kind == Kind::CurrentRow ? current.position : shifted(current.position);
    return std::clamp<int64_t>(position + isEnd_, 0, partition_.size);
  }
  if (bound_.kind == Kind::CurrentRow) return isEnd_ ? current.peers.end : current.peers.begin;
  if (unit_ == Unit::Range) return findByValue(current);
  const Range group = peers_.moveTo(shifted(current.group));
  return isEnd_ ? group.end : group.begin;
}

int64_t FrameFinder::Edge::findByValue(const Current& current) {
  const RowLayout& layout = partition_.layout;
  const std::string_view limit = layout.field(current.row, layout.positionOf(*bound_.limit));
  if (isNull(limit)) return position_ = std::max(position_, isEnd_ ? current.peers.end : current.peers.begin);
  const Datum value = valueOf(limit, layout.rep(0));
  while (position_ < partition_.size && precedes(reader_.at(position_), value))
    position_ = reader_.endOfCopies();
  return position_;
}

bool FrameFinder::Edge::precedes(std::string_view row, Datum limit) {
  const ir::SortKey& key = partition_.window.order.front();
  if (isNull(row)) return key.nullsFirst;
  const int order =
      comparer_->compare(partition_.workspace.context, valueOf(row, partition_.layout.rep(0)), limit);
  return order == 0 ? isEnd_ : (order < 0) != key.descending;
}

FrameFinder::FrameFinder(Partition& partition, const ir::Frame& frame)
    : exclusion_(frame.exclusion),
      start_(partition, frame.unit, frame.start, /*isEnd=*/false),
      end_(partition, frame.unit, frame.end, /*isEnd=*/true) {}

void FrameFinder::close() {
  start_.close();
  end_.close();
}

Ranges FrameFinder::find(const Current& current) {
  const int64_t begin = start_.find(current);
  const int64_t end = std::max(begin, end_.find(current));
  if (exclusion_ == Exclusion::None) return {{{begin, end}}};

  const auto within = [&](int64_t first, int64_t last) {
    return Range{std::clamp(first, begin, end), std::clamp(last, begin, end)};
  };
  const Range itself{current.position, current.position + 1};
  const Range excluded = exclusion_ == Exclusion::CurrentRow ? itself : current.peers;
  return {within(begin, excluded.begin),
          exclusion_ == Exclusion::Ties ? within(itself.begin, itself.end) : Range{},
          within(excluded.end, end)};
}

}  // namespace domino::dataflow
