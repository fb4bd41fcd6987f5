// The interfaces of the operators that keep nothing.
#include "codegen/interfaces/interface.h"

namespace domino::codegen {

Interface interfaceOf(const delta::Plan&, const delta::Source& source, const Columns&) {
  Interface result;
  for (const ir::TableColumn& column : source.columns) result.tail.push_back(column.id);
  return result;
}

Interface interfaceOf(const delta::Plan&, const delta::Seed&, const Columns&) {
  return {};
}

Interface interfaceOf(const delta::Plan& plan, const delta::ServerCall& call, const Columns& given) {
  const Columns row = passedOn(plan, call.input, given);
  return {{{call.input, spelledKey(call.arguments), row}}, row, {call.result}};
}

Interface interfaceOf(const delta::Plan&, const delta::Union& all, const Columns& given) {
  Interface result{.tail = given};
  for (const delta::Union::Branch& branch : all.branches) {
    result.intakes.push_back({.input = branch.input, .row = branch.columns, .negate = branch.negate});
  }
  return result;
}

Interface interfaceOf(const delta::Plan& plan, const delta::Unnest& unnest, const Columns& given) {
  const Columns row = passedOn(plan, unnest.input, given);
  Columns added{unnest.element};
  if (unnest.ordinality) added.push_back(*unnest.ordinality);
  return {{{unnest.input, {{.column = unnest.value, .dropsNull = true}}, row}}, row, added};
}

}  // namespace domino::codegen
