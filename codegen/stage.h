// A stage: one generated loop from an operator's output, through Filters and Maps, to another's input.
#pragma once

#include <vector>

#include "codegen/interfaces/interface.h"
#include "codegen/links.h"

namespace domino::codegen {

struct StageCode {
  kernel::StageFunction run = nullptr;
  /// If set, it does the same for plain rows: those that weigh one and have no NULL.
  kernel::StageFunction runPlain = nullptr;
  kernel::StageFunction prefilter = nullptr;  ///< If it has one.
};

struct Stage {
  OperatorId producer;
  std::vector<OperatorId> fused;  ///< In the order in which a row meets them.
  OperatorId consumer;            ///< The sink counts as the operator after the last.
  size_t port;                    ///< Which of the consumer's intakes it fills.
  StageCode code{};
};

/// `interfaces` has each operator's, and then the sink's.
std::vector<Stage> cutIntoStages(const delta::Plan& plan, const std::vector<Interface>& interfaces);

/// Whether a second loop for plain rows repays its compilation: so it does where rows go from a batch
/// straight to their groups.
bool hasPlainLoop(const delta::Plan& plan, const Stage& stage);

void emitStage(Emitter& e, const delta::Plan& plan, const std::vector<Interface>& interfaces,
               const Stage& stage, bool isPlain, std::vector<LinkSpec>& links);

}  // namespace domino::codegen
