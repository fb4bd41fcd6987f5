// The edges of a delta plan, as ir/walk.h declares them.

#include <algorithm>

#include "ir/one_of.h"
#include "ir/walk.h"

namespace domino::delta {

std::vector<OperatorId> inputs(const Operator& op) {
  using Ids = std::vector<OperatorId>;
  return std::visit(
      ir::Overloaded{
          [](const ir::OneOf<Source, Seed, WorkingTable> auto&) { return Ids{}; },
          [](const Recursion& recursion) { return Ids{recursion.base.input, recursion.step.input}; },
          [](const Join& join) { return Ids{join.left, join.right}; },
          [](const Lookup& lookup) { return Ids{lookup.input, lookup.dimension}; },
          [](const Union& all) {
            Ids ids;
            for (const Union::Branch& branch : all.branches) ids.push_back(branch.input);
            return ids;
          },
          [](const ir::OneOf<Filter, Map, ServerCall, Aggregate, TopN, Window, Unnest, Take, Ledger, Pad,
                             Numbering, Crossing, ClockMap> auto& node) { return Ids{node.input}; }},
      op.node);
}

std::vector<OperatorId> loopOf(const Plan& plan, OperatorId recursion) {
  std::vector<OperatorId> loop{std::get<Recursion>(plan.operators[recursion].node).working};
  const auto isInLoop = [&](OperatorId id) { return std::ranges::binary_search(loop, id); };
  for (OperatorId id = loop.front() + 1; id < recursion; ++id) {
    if (std::ranges::any_of(inputs(plan.operators[id]), isInLoop)) loop.push_back(id);
  }
  return loop;
}

}  // namespace domino::delta
