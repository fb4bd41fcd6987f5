// The interfaces of the operators that follow the clock.
#include "codegen/interfaces/interface.h"

namespace domino::codegen {

/// Its stored rows begin with their position.
Interface interfaceOf(const delta::Plan& plan, const delta::Crossing& crossing, const Columns& given) {
  Intake intake{.input = crossing.input, .row = {crossing.position}};
  if (crossing.key) intake.key = spelledKey({*crossing.key});
  addOnce(intake.row, passedOn(plan, crossing.input, given));
  return {{intake}, intake.row, {crossing.result}};
}

Interface interfaceOf(const delta::Plan& plan, const delta::ClockMap& map, const Columns& given) {
  const Columns row = passedOn(plan, map.input, given);
  Columns values;
  for (const ir::Assignment& each : map.assignments) values.push_back(each.column);
  return {{{.input = map.input, .row = row}}, row, values};
}

}  // namespace domino::codegen
