// The interfaces of Recursion and WorkingTable. Both give the same rows, whole.

#include "codegen/interfaces/interface.h"

namespace domino::codegen {

Interface interfaceOf(const delta::Plan&, const delta::WorkingTable& working, const Columns&) {
  return {.tail = working.columns};
}

Interface interfaceOf(const delta::Plan& plan, const delta::Recursion& recursion, const Columns&) {
  Interface result{.tail = recursion.columns};
  const std::vector<KeyPart> byEquality = groupKey(plan, recursion.columns, false);
  for (const delta::Union::Branch* branch : {&recursion.base, &recursion.step}) {
    Intake& intake = result.intakes.emplace_back(Intake{.input = branch->input, .row = branch->columns});
    for (size_t i = 1; recursion.compared && i < recursion.columns.size(); ++i)
      intake.key.push_back(
          {branch->columns[i], i <= *recursion.compared ? byEquality[i].equality : std::nullopt});
  }
  return result;
}

}  // namespace domino::codegen
