// The interfaces of TopN, Window and Numbering. Their stored rows begin with the sort keys.
#include "codegen/interfaces/interface.h"

namespace domino::codegen {

namespace {

template <typename Node>
Intake sortedRows(const delta::Plan& plan, const Node& node, const Columns& given) {
  Intake intake{node.input, groupKey(plan, node.partition, node.byIdentity)};
  for (const ir::SortKey& key : node.order) intake.row.push_back(key.column);
  addOnce(intake.row, passedOn(plan, node.input, given));
  return intake;
}

}  // namespace

Interface interfaceOf(const delta::Plan& plan, const delta::TopN& top, const Columns& given) {
  const Intake intake = sortedRows(plan, top, given);
  return {.intakes = {intake}, .tail = intake.row};
}

Interface interfaceOf(const delta::Plan& plan, const delta::Window& window, const Columns& given) {
  Intake intake = sortedRows(plan, window, given);
  Columns results;
  for (const auto& [call, frame] : window.calls) {
    addOnce(intake.row, call.arguments);
    for (const std::optional<ColumnId>& column : {call.filter, frame.start.limit, frame.end.limit}) {
      if (column) addOnce(intake.row, {&*column, 1});
    }
    results.push_back(call.result);
  }
  return {{intake}, intake.row, results};
}

Interface interfaceOf(const delta::Plan& plan, const delta::Numbering& numbering, const Columns& given) {
  const Columns row = passedOn(plan, numbering.input, given);
  return {{{numbering.input, groupKey(plan, numbering.partition, numbering.byIdentity), row}},
          row,
          {numbering.number}};
}

}  // namespace domino::codegen
