// The interfaces of Join, Lookup and Pad. A side's stored row has only what the consumers use.
#include "codegen/interfaces/interface.h"
#include "kernel/comparer.h"

namespace domino::codegen {

namespace {

/// A modifier may fix the spelling of one side's values, but not to that of the other side's.
ir::Type withoutModifier(ir::Type type) {
  type.typmod = -1;
  if (type.element) type.element = std::make_shared<const ir::Type>(withoutModifier(*type.element));
  return type;
}

Interface pairs(const delta::Plan& plan, OperatorId leftInput, OperatorId rightInput,
                const std::vector<delta::JoinKey>& keys, const Columns& given) {
  using Match = delta::JoinKey::Match;
  Intake left{.input = leftInput, .row = passedOn(plan, leftInput, given)};
  Intake right{.input = rightInput, .row = passedOn(plan, rightInput, given)};
  for (const delta::JoinKey& key : keys) {
    std::optional<ir::Type> equality = withoutModifier(plan.columns[key.left].type);
    if (key.match == Match::Identical || kernel::isItsOwnKey(*equality)) equality.reset();
    left.key.push_back({key.left, equality, key.match == Match::Equal});
    right.key.push_back({key.right, equality, key.match == Match::Equal});
  }
  return {{left, right}, left.row, right.row};
}

}  // namespace

Interface interfaceOf(const delta::Plan& plan, const delta::Join& join, const Columns& given) {
  Interface result = pairs(plan, join.left, join.right, join.keys, given);
  if (!join.band) return result;
  // Each side's row begins with its values of the Band.
  Columns& points = result.intakes[join.band->isPointLeft ? 0 : 1].row;
  Columns& ranges = result.intakes[join.band->isPointLeft ? 1 : 0].row;
  const Columns bounds = join.band->bounds();
  points.insert(points.begin(), join.band->point);
  ranges.insert(ranges.begin(), bounds.begin(), bounds.end());
  return result;
}

Interface interfaceOf(const delta::Plan& plan, const delta::Lookup& lookup, const Columns& given) {
  Interface result = pairs(plan, lookup.input, lookup.dimension, lookup.keys, given);
  if (lookup.outer || lookup.marks) {
    // Such a row finds nothing, as the dimension leaves its NULLs out.
    for (KeyPart& part : result.intakes.front().key) part.dropsNull = false;
  }
  if (lookup.marks) result.tail.insert(result.tail.end(), {lookup.marks->ordinal, lookup.marks->padded});
  return result;
}

Interface interfaceOf(const delta::Plan&, const delta::Pad& pad, const Columns& given) {
  return {.intakes = {{pad.input, spelledKey({pad.marks.ordinal, pad.marks.padded}), given}}, .tail = given};
}

}  // namespace domino::codegen
