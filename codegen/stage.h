// A stage: one generated loop from an operator's output, through Filters and Maps, to another's input.
#pragma once

#include <vector>

#include "codegen/links.h"
#include "codegen/operators/interface.h"

namespace domino::codegen {

struct Stage {
  OperatorId producer;
  std::vector<OperatorId> fused;  ///< In the order in which a row meets them.
  OperatorId consumer;            ///< The sink counts as the operator after the last.
  size_t port;                    ///< Which of the consumer's intakes it fills.
  kernel::StageFunction run = nullptr;
  kernel::StageFunction sieve = nullptr;  ///< If it has one.
};

/// `interfaces` has each operator's, and then the sink's.
std::vector<Stage> cutIntoStages(const delta::Plan& plan, const std::vector<Interface>& interfaces);

void emitStage(Emitter& e, const delta::Plan& plan, const std::vector<Interface>& interfaces,
               const Stage& stage, std::vector<LinkSpec>& links);

}  // namespace domino::codegen
