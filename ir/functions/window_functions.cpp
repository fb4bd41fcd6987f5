#include "ir/functions/window_functions.h"

#include <algorithm>

#include "ir/function_table.h"

namespace domino::ir {
namespace {

bool isOneOf(const WindowCall& each, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, each.call.name) > 0;
}

bool isRank(const WindowCall& each) {
  return isOneOf(each, {"rank", "dense_rank", "percent_rank", "cume_dist"});
}

}  // namespace

bool seesOrderOfPeers(const WindowCall& each) {
  return !isRank(each) && (each.frame.unit == Frame::Unit::Rows || findWindowFunction(each.call.name) ||
                           keepsValues(each.call));
}

bool needsPeers(const WindowCall& each) {
  if (isOneOf(each, {"row_number", "ntile", "lag", "lead"})) return false;
  const Frame& frame = each.frame;
  if (isRank(each) || frame.exclusion == Frame::Exclusion::Group || frame.exclusion == Frame::Exclusion::Ties)
    return true;
  if (frame.unit == Frame::Unit::Rows) return false;
  if (frame.start.kind != Frame::Bound::Kind::UnboundedPreceding) return true;
  return frame.end.kind != Frame::Bound::Kind::UnboundedFollowing &&
         (each.call.name != "first_value" || frame.end.kind != Frame::Bound::Kind::CurrentRow ||
          frame.exclusion != Frame::Exclusion::None);
}

}  // namespace domino::ir
