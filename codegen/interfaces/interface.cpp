#include "codegen/interfaces/interface.h"

#include <algorithm>

#include "kernel/comparer.h"

namespace domino::codegen {

Interface interfaceOf(const delta::Plan& plan, OperatorId id) {
  const Columns& given = plan.operators[id].columns;
  return std::visit(
      [&]<typename Node>(const Node& node) -> Interface {
        if constexpr (std::is_same_v<Node, delta::Filter> || std::is_same_v<Node, delta::Map>) {
          // These are parts of stages. One with several consumers ends its stage, whose rows it hands on.
          return {.intakes = {{.input = id, .row = given}}, .tail = given};
        } else {
          return interfaceOf(plan, node, given);
        }
      },
      plan.operators[id].node);
}

Interface interfaceOf(const delta::Sink& sink) {
  Columns locator;
  if (sink.unique) {
    for (const size_t position : sink.locator) locator.push_back(sink.columns[position]);
  }
  return {.intakes = {{sink.input, spelledKey(locator), sink.columns}}};
}

Columns passedOn(const delta::Plan& plan, OperatorId input, const Columns& given) {
  Columns result;
  for (const ColumnId column : plan.operators[input].columns) {
    if (std::find(given.begin(), given.end(), column) != given.end()) result.push_back(column);
  }
  return result;
}

void addOnce(Columns& columns, std::span<const ColumnId> more) {
  for (const ColumnId column : more) {
    if (std::find(columns.begin(), columns.end(), column) == columns.end()) columns.push_back(column);
  }
}

std::vector<KeyPart> spelledKey(const Columns& columns) {
  std::vector<KeyPart> key;
  for (const ColumnId column : columns) key.push_back({column});
  return key;
}

std::vector<KeyPart> groupKey(const delta::Plan& plan, const Columns& columns, bool byIdentity) {
  std::vector<KeyPart> key = spelledKey(columns);
  for (KeyPart& part : key) {
    const ir::Type& type = plan.columns[part.column].type;
    if (!byIdentity && !kernel::isItsOwnKey(type)) part.equality = type;
  }
  return key;
}

}  // namespace domino::codegen
