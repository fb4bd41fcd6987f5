// The interfaces of Take and Ledger.
#include "codegen/interfaces/interface.h"

namespace domino::codegen {

Interface interfaceOf(const delta::Plan& plan, const delta::Take& take, const Columns& given) {
  const Columns row = passedOn(plan, take.input, given);
  return {{{take.input, spelledKey(take.identity), row}}, row, {take.ticket}};
}

Interface interfaceOf(const delta::Plan& plan, const delta::Ledger& ledger, const Columns& given) {
  const auto& take = std::get<delta::Take>(plan.operators[ledger.take].node);
  return {.intakes = {{ledger.input, spelledKey({take.ticket}), given}}, .tail = given};
}

}  // namespace domino::codegen
