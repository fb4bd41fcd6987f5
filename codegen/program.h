// What the compiler gives the driver.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "codegen/llvm/loader.h"
#include "codegen/operators/aggregate.h"
#include "codegen/stage.h"

namespace domino::codegen {

struct CompiledAggregate {
  AggregateLayout layout;
  kernel::StageFunction accumulate = nullptr;
  std::vector<kernel::StageFunction> values;  ///< For each of the layout's sets.
};

class Program {
 public:
  std::shared_ptr<const delta::Plan> plan;
  std::vector<Interface> interfaces;  ///< Each operator's, and then the sink's.
  std::vector<Stage> stages;
  std::map<OperatorId, CompiledAggregate> aggregates;
  std::vector<LinkSpec> links;
  std::unique_ptr<Loader::Lease> code;
};

}  // namespace domino::codegen
